//! Every thread of a team runs the sequential parts, and one of them acts.
//!
//! ```text
//! scale = 1 / total;            scale = 1 / total;                  // repeated in every thread
//! ticket = next(&count);   =>   if (thread == 0) slot = next(&count);
//! parallel { use(ticket); }     barrier; ticket = slot; use(ticket);
//! ```
//!
//! All threads thus hold the same values outside parallel regions and take the same branches, so a
//! barrier may stand anywhere there. This rests on the program being free of data races, and on team
//! objects having left the stack unless every thread can keep an equal copy.

use super::barriers::{self, Access};
use super::kinds::{Classifier, Kind};
use super::stretches::{self, Stretch};
use crate::team::Rewrite;
use ompforge_llvm::{Block, Builder, Expression, Value};
use ompforge_openmp::{Draft, Marker, Regions};
use ompforge_plan::facts::Slot;
use std::collections::{HashMap, HashSet};

pub fn guard_sequential_parts(rewrite: &mut Rewrite, draft: &Draft) {
    if draft.fork.is_none() {
        return;
    }
    let function = draft.function;
    let mut accesses: HashMap<Value, Access> = HashMap::new();
    let (mut guards, mut in_stretches) = (0, HashSet::new());
    for stretch in stretches::worth_one_guard(draft) {
        in_stretches.extend(guard_stretch(rewrite, &stretch, &mut accesses));
        guards += 1;
    }

    let (regions, classifier) = (Regions::of(function), Classifier::new(draft.program, function));
    for (region, blocks) in &regions.outermost {
        let writes = blocks
            .iter()
            .flat_map(|block| block.instructions())
            .any(|each| classifier.kind(each) == Kind::Effect);
        accesses.insert(region.enter, if writes { Access::AllWrite } else { Access::AllRead });
    }

    for block in regions.sequential_blocks(function).filter(|block| !in_stretches.contains(block)) {
        let runs = runs(&classifier, block);
        let guarded: HashSet<Value> = runs.iter().flatten().copied().collect();
        let reads =
            |each: &Value| matches!(classifier.kind(*each), Kind::Read | Kind::EveryThread { reads: true });
        let unguarded = block.instructions().into_iter().filter(|each| !guarded.contains(each));
        accesses.extend(unguarded.filter(reads).map(|read| (read, Access::AllRead)));
        guards += runs.len();
        runs.iter().for_each(|run| guard(rewrite, run, &mut accesses));
    }
    let barriers = barriers::insert(function, &accesses);
    if draft.kernel.configuration.is_generic() {
        let text = format!("generic kernel converted to SPMD; guards: {guards}, barriers: {barriers}");
        rewrite.made("OF101", draft.kernel.function.value(), text);
    }
}

/// Groups a block's effects into runs of neighbouring instructions, each for one guard.
/// It moves what all threads can compute out of the way, which is harmless if the draft is dropped.
fn runs(classifier: &Classifier, block: Block) -> Vec<Vec<Value>> {
    let mut runs: Vec<Vec<Value>> = Vec::new();
    let mut open: Vec<Value> = Vec::new();
    let mut members: HashSet<Value> = HashSet::new();
    for instruction in block.instructions() {
        let kind = classifier.kind(instruction);
        let independent = || !instruction.operands().iter().any(|operand| members.contains(operand));
        let movable = || !instruction.may_read() && instruction.is_speculatable() && independent();
        match kind {
            Kind::Pure | Kind::EveryThread { .. } if !open.is_empty() && movable() => {
                instruction.move_before(open[0])
            }
            Kind::EveryThread { .. } => {
                runs.extend(trimmed(classifier, std::mem::take(&mut open)));
                members.clear();
            }
            Kind::Pure if open.is_empty() => {}
            _ => {
                open.push(instruction);
                members.insert(instruction);
            }
        }
    }
    runs
}

/// Cuts a run down to its effects and, in front of them, the reads that only they need.
fn trimmed(classifier: &Classifier, mut run: Vec<Value>) -> Option<Vec<Value>> {
    let is_effect = |each: &Value| classifier.kind(*each) == Kind::Effect;
    run.truncate(run.iter().rposition(is_effect)? + 1);
    let members: HashSet<Value> = run.iter().copied().collect();
    let needed_outside = |each: &Value| each.users().iter().any(|user| !members.contains(user));
    let leading = &run[..run.iter().position(is_effect)?];
    Some(run.split_off(leading.iter().rposition(needed_outside).map_or(0, |last| last + 1)))
}

/// Lets only the first thread run `run`, and hands its results to the others.
fn guard(rewrite: &mut Rewrite, run: &[Value], accesses: &mut HashMap<Value, Access>) {
    let members: HashSet<Value> = run.iter().copied().collect();
    let (before, after) = (Builder::before(run[0]), Builder::after(run[run.len() - 1]));
    let mut stores = Vec::new();
    for &result in run {
        let users: Vec<Value> = result.users().into_iter().filter(|user| !members.contains(user)).collect();
        if !users.is_empty() {
            let address = broadcast_slot(rewrite, &before, result);
            let copy = after.load(result.ty(), address);
            users.into_iter().for_each(|user| user.replace_operand(result, copy));
            accesses.insert(copy, Access::AllRead);
            stores.push((result, address));
        }
    }
    let mut last = run[run.len() - 1];
    for (result, address) in stores {
        last = Builder::after(last).store(result, address);
    }
    let is_first = before.is_zero(Marker::Thread.get(&before));
    run[0].guard_through(last, is_first);
    accesses.insert(is_first, Access::FirstWrites);
}

/// The same for a stretch. Returns the blocks under the guard.
fn guard_stretch(
    rewrite: &mut Rewrite,
    stretch: &Stretch,
    accesses: &mut HashMap<Value, Access>,
) -> Vec<Block> {
    let (head, tail) = (stretch.start.block(), stretch.tail());
    let first = stretch.start.split_before();
    let rest = tail.first_after_phis().split_before();
    let before = Builder::before(head.terminator());
    let (last, after) = (Builder::before(tail.terminator()), Builder::before(rest.first()));

    let blocks: Vec<Block> = std::iter::once(first).chain(stretch.blocks.iter().copied()).collect();
    let members: HashSet<Block> = blocks.iter().copied().collect();
    let is_inside = |value: Value| members.contains(&value.block());
    let mut copies = HashMap::new();
    for &value in &stretch.broadcast {
        let address = broadcast_slot(rewrite, &before, value);
        last.store(value, address);
        copies.insert(value, after.load(value.ty(), address));
    }
    for &result in &stretch.results {
        let again = Expression::of(result, |input| !is_inside(input) || copies.contains_key(&input));
        let copy = again.expect("what cannot be computed again is broadcast").build_from(&after, &mut copies);
        let users = result.users().into_iter().filter(|&user| !is_inside(user));
        users.for_each(|user| user.replace_operand(result, copy));
    }
    head.skip_unless(before.is_zero(Marker::Thread.get(&before)), rest);
    accesses.insert(head.terminator(), Access::FirstWrites);
    blocks
}

fn broadcast_slot(rewrite: &mut Rewrite, b: &Builder, value: Value) -> Value {
    let (module, ty) = (b.module(), value.ty());
    let slot = Slot { alignment: module.alignment_of(ty), ..Slot::shared(module.size_of(ty)) };
    rewrite.frame.allocate(b, "broadcast", slot)
}
