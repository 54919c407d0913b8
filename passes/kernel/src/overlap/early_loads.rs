//! Moves loads to the top of their loop's body, above the stores and branches that would hold them back.
//!
//! ```text
//! u[i] += a * p[i];        =>     x = u[i]; y = p[i]; z = r[i];
//! s += r[i];                      u[i] = x + a * y; s += z;
//! ```
//!
//! Only what every iteration runs is moved, so nothing runs that would not have.

use super::shapes::{is_plain, loops};
use ompforge_llvm::{Aliases, Block, Dominators, Function, Loop, Op, Value, components};
use ompforge_openmp::is_programs_data;
use ompforge_plan::Card;
use std::collections::{HashMap, HashSet};

/// A longer body is left alone, since each load is checked against each store before it.
const MOST_INSTRUCTIONS: usize = 4000;

/// Returns how many loads have passed a store.
pub fn move_up_in_all_loops(function: Function, card: &Card) -> usize {
    let (dominators, aliases) = (Dominators::of(function), Aliases::default());
    let move_up = |it: &Loop| {
        let found = EarlyLoads::of(it, &dominators, card, |store, load| aliases.may_change(store, load));
        // Without a store in the way, the back end knows better what its registers allow.
        if found.past_stores > 0 {
            found.move_up();
        }
        found.past_stores
    };
    loops(function).iter().filter(|it| is_plain(it)).map(move_up).sum()
}

#[derive(Default)]
pub struct EarlyLoads {
    /// The first instruction that no load passes by itself.
    top: Option<Value>,
    /// The loads and what computes their addresses, in order.
    moved: Vec<Value>,
    pub bytes: u64,
    past_stores: usize,
}

impl EarlyLoads {
    /// `may_change` says whether a store that comes before a load in the body may change what that reads.
    pub fn of(
        it: &Loop,
        dominators: &Dominators,
        card: &Card,
        may_change: impl Fn(Value, Value) -> bool,
    ) -> EarlyLoads {
        let inner: Vec<Block> = it.blocks.iter().copied().filter(|&block| block != it.header).collect();
        let blocks = std::iter::once(it.header).chain(components(&inner).into_iter().flatten());
        let body: Vec<Value> = blocks.flat_map(Block::instructions).collect();
        let mut found = EarlyLoads::default();
        if body.len() > MOST_INSTRUCTIONS {
            return found;
        }
        let position: HashMap<Value, usize> = body.iter().copied().zip(0..).collect();
        let (mut stores, mut is_early) = (Vec::new(), HashSet::new());
        for &each in body.iter().take_while(|&&each| !stops_loads(each)) {
            if found.top.is_none() && (each.may_write() && !is_hint(each) || each == it.header.terminator()) {
                found.top = Some(each);
            }
            if each.has_op(Op::Store) {
                stores.push(each);
            }
            let is_wanted = each.has_op(Op::Load)
                && is_programs_data(each.operand(0))
                && dominators.block_dominates(each.block(), it.latch);
            let bytes = if is_wanted { each.module().size_of(each.ty()).max(4) } else { 0 };
            let steps = match found.top {
                None => Some(vec![each]),
                Some(_) if !is_wanted || found.bytes + bytes > card.loops.bytes_in_flight => None,
                Some(_) if stores.iter().any(|&store| may_change(store, each)) => None,
                Some(_) => with_address(each, |input| !it.defines(input) || is_early.contains(&input)),
            };
            let Some(steps) = steps else { continue };
            found.bytes += bytes;
            found.past_stores += usize::from(!stores.is_empty());
            found.moved.extend(steps.iter().filter(|_| found.top.is_some()));
            is_early.extend(steps);
        }
        found.moved.sort_by_key(|each| position[each]);
        found
    }

    pub fn move_up(&self) {
        self.moved.iter().for_each(|each| each.move_before(self.top.expect("they lie below it")));
    }
}

/// What orders memory, or may never return.
pub fn stops_loads(instruction: Value) -> bool {
    let is_pure = || instruction.callee_starts_with("llvm.") && !instruction.may_write();
    instruction.is_ordered() || (instruction.is_call() && !is_pure() && !is_hint(instruction))
}

fn is_hint(call: Value) -> bool {
    ["llvm.assume", "llvm.lifetime.", "llvm.experimental.noalias."]
        .iter()
        .any(|name| call.callee_starts_with(name))
}

/// The load and the arithmetic that its address needs. `None` if that waits for anything else.
fn with_address(load: Value, is_early: impl Fn(Value) -> bool) -> Option<Vec<Value>> {
    let late_inputs = |each: Value| each.operands().into_iter().filter(|&input| !is_early(input));
    let is_arithmetic = |each: Value| !each.has_op(Op::Phi) && !each.may_read() && !each.has_op(Op::Alloca);
    let steps = ompforge_llvm::reachable([load], |each| {
        late_inputs(each).filter(move |_| each == load || is_arithmetic(each))
    });
    steps[1..].iter().copied().all(is_arithmetic).then_some(steps)
}
