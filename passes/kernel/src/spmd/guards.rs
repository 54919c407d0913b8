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
use crate::team::Rewrite;
use ompforge_llvm::{Block, Builder, Function, Op, Uses, Value};
use ompforge_openmp::{Draft, Effects, Marker, Program, Regions};
use ompforge_plan::facts::Slot;
use std::collections::{HashMap, HashSet};

/// What an instruction in a sequential part does.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Pure,
    /// Reads memory that threads share.
    Read,
    /// Must happen once for the team.
    Effect,
    /// Must happen in every thread. It may also read shared memory.
    EveryThread {
        reads: bool,
    },
}

struct Classifier<'a> {
    program: &'a Program,
    /// Pointers that may lead into a thread's own stack.
    private: HashSet<Value>,
    /// Those of them that lead nowhere else.
    only_private: HashSet<Value>,
}

pub fn guard_sequential_parts(rewrite: &mut Rewrite, draft: &Draft) {
    let (function, regions) = (draft.function, Regions::of(draft.function));
    if draft.fork.is_none() {
        return;
    }
    let classifier = Classifier::new(draft.program, function);
    let mut accesses: HashMap<Value, Access> = HashMap::new();
    for (region, blocks) in &regions.outermost {
        let writes = blocks
            .iter()
            .flat_map(|block| block.instructions())
            .any(|each| classifier.kind(each) == Kind::Effect);
        accesses.insert(region.enter, if writes { Access::AllWrite } else { Access::AllRead });
    }

    let mut guards = 0;
    for block in function.blocks().into_iter().filter(|&block| regions.place_of_block(block).level == 0) {
        let runs = classifier.runs(block);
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

impl<'a> Classifier<'a> {
    fn new(program: &'a Program, function: Function) -> Self {
        let objects: Vec<Uses> = function.with_op(Op::Alloca).into_iter().map(Uses::of).collect();
        let private = objects.iter().flat_map(|uses| &uses.derived).copied().collect();
        let only_private =
            objects.iter().filter(|uses| !uses.mixed).flat_map(|uses| &uses.derived).copied().collect();
        Classifier { program, private, only_private }
    }

    fn kind(&self, instruction: Value) -> Kind {
        let effects = self.program.effects(instruction);
        let reads = effects.contains(Effects::READS);
        let never_returns = instruction.next().is_some_and(|next| next.has_op(Op::Unreachable));
        let written = instruction
            .address()
            .or_else(|| instruction.is_memory_intrinsic().then(|| instruction.operand(0)));
        let is_own = |pointer: Value| {
            self.only_private.contains(&pointer) || pointer.underlying_object().has_op(Op::Alloca)
        };
        let writes_own_stack = instruction.may_write() && written.is_some_and(is_own);
        let derives_private = instruction.ty().is_pointer() && self.private.contains(&instruction);
        if never_returns {
            // Threads that skipped the call would run into undefined behaviour.
            Kind::EveryThread { reads: true }
        } else if effects.contains(Effects::WRITES) && !writes_own_stack {
            Kind::Effect
        } else if writes_own_stack || derives_private || is_structural(instruction) {
            Kind::EveryThread { reads }
        } else if reads {
            Kind::Read
        } else {
            Kind::Pure
        }
    }

    /// Groups a block's effects into runs of neighbouring instructions, each for one guard.
    /// It moves what all threads can compute out of the way, which is harmless if the draft is dropped.
    fn runs(&self, block: Block) -> Vec<Vec<Value>> {
        let mut runs: Vec<Vec<Value>> = Vec::new();
        let mut open: Vec<Value> = Vec::new();
        let mut members: HashSet<Value> = HashSet::new();
        for instruction in block.instructions() {
            let kind = self.kind(instruction);
            let independent = || !instruction.operands().iter().any(|operand| members.contains(operand));
            let movable = || !instruction.may_read() && instruction.is_speculatable() && independent();
            match kind {
                Kind::Pure | Kind::EveryThread { .. } if !open.is_empty() && movable() => {
                    instruction.move_before(open[0])
                }
                Kind::EveryThread { .. } => {
                    runs.extend(self.trimmed(std::mem::take(&mut open)));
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
    fn trimmed(&self, mut run: Vec<Value>) -> Option<Vec<Value>> {
        let is_effect = |each: &Value| self.kind(*each) == Kind::Effect;
        run.truncate(run.iter().rposition(is_effect)? + 1);
        let members: HashSet<Value> = run.iter().copied().collect();
        let needed_outside = |each: &Value| each.users().iter().any(|user| !members.contains(user));
        let leading = &run[..run.iter().position(is_effect)?];
        Some(run.split_off(leading.iter().rposition(needed_outside).map_or(0, |last| last + 1)))
    }
}

fn is_structural(instruction: Value) -> bool {
    let is_note = instruction.callee().is_some_and(|callee| callee.is_intrinsic()) && instruction.may_write();
    instruction.has_op(Op::Phi)
        || instruction.next().is_none()
        || is_note
        || Marker::of(instruction).is_some()
}

/// Lets only the first thread run `run`, and hands its results to the others.
fn guard(rewrite: &mut Rewrite, run: &[Value], accesses: &mut HashMap<Value, Access>) {
    let members: HashSet<Value> = run.iter().copied().collect();
    let (before, after) = (Builder::before(run[0]), Builder::after(run[run.len() - 1]));
    let mut stores = Vec::new();
    for &result in run {
        let users: Vec<Value> = result.users().into_iter().filter(|user| !members.contains(user)).collect();
        if !users.is_empty() {
            let (module, ty) = (before.module(), result.ty());
            let slot = Slot { alignment: module.alignment_of(ty), ..Slot::shared(module.size_of(ty)) };
            let address = rewrite.frame.allocate(&before, "broadcast", slot);
            let copy = after.load(ty, address);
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
