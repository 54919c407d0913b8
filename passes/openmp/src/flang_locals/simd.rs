//! For `do simd` with a reduction, flang adds a copy for the lanes, which it folds into the thread's after the loop.
//! The loop would seem to carry an ordinary variable, so the thread's copy takes that one's place.
//!
//! ```text
//! mine = 0; lanes = 0; loop(&lanes); mine = mine + lanes;   =>   mine = 0; loop(&mine);
//! ```

use crate::{Update, runtime};
use ompforge_abi::{LoopCall, Lowering};
use ompforge_llvm::{Expression, Function, Op, Uses, Value, reachable};

/// Call this while a function's loops are still calls.
pub fn merge_lane_copies(function: Function) {
    for (call, lowering) in runtime::calls_in(function) {
        if !matches!(lowering, Lowering::Loop(LoopCall::Callback(_))) {
            continue;
        }
        let mut later: Vec<Value> = std::iter::successors(call.next(), |each| each.next()).collect();
        let is_reduction = |each: &Value| matches!(runtime::lowering(*each), Some(Lowering::Reduce { .. }));
        let Some(end) = later.iter().position(is_reduction) else { continue };
        later.truncate(end);
        // Nothing but the folds may touch a copy that has been handed to the loop.
        let is_plain = |each: &Value| match each.address() {
            Some(address) => address.underlying_object().has_op(Op::Alloca) && !each.is_ordered(),
            None => !each.may_read() && !each.may_write(),
        };
        if later.iter().all(is_plain) {
            let folds: Vec<Fold> = later.iter().filter_map(|&each| Fold::at(each, call, &later)).collect();
            let is_apart = |fold: &&Fold| folds.iter().filter(|other| other.lanes == fold.lanes).count() == 1;
            folds.iter().filter(is_apart).for_each(Fold::merge);
        }
    }
}

struct Fold {
    store: Value,
    /// The load of the thread's copy, and the store of what it holds until then.
    old: Value,
    start: Value,
    lanes: Value,
}

impl Fold {
    /// `between` is what lies between the loop's call and the reduction's.
    fn at(store: Value, call: Value, between: &[Value]) -> Option<Fold> {
        let value = store.has_op(Op::Store).then(|| store.operand(0))?;
        let steps = Expression::of(value, |input| input.has_op(Op::Load))?;
        let inputs =
            steps.steps().iter().flat_map(|step| step.operands()).filter(|each| each.has_op(Op::Load));
        let (old, other): (Vec<_>, Vec<_>) =
            reachable(inputs, |_| None).into_iter().partition(|load| load.operand(0) == store.operand(1));
        let (&[old], &[other]) = (&old[..], &other[..]) else { return None };
        let [mine, lanes] = [old, other].map(|load| load.operand(0).strip(&[Op::AddrSpaceCast]));
        let is_whole = |copy: Value| {
            copy.has_op(Op::Alloca)
                && copy.allocated_type() == old.ty()
                && copy.operand(0).as_int() == Some(1)
        };
        if !(is_whole(mine) && is_whole(lanes) && between.contains(&old) && between.contains(&other)) {
            return None;
        }

        let before: Vec<Value> = std::iter::successors(call.previous(), |each| each.previous()).collect();
        let (of_mine, of_lanes) = (Uses::of(mine), Uses::of(lanes));
        let [start] = of_mine.writes.iter().copied().filter(|&each| each != store).collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let is_idle = start.has_op(Op::Store)
            && before.contains(&start)
            && start.operand(0).is_constant()
            && start.operand(0).ty() == old.ty()
            && of_mine.calls.is_empty()
            && of_mine.escapes.iter().all(|each| between.contains(each))
            && of_mine.reads.iter().all(|each| *each == old || each.block() != call.block());
        let is_for_loop = of_lanes.reads == [other]
            && of_lanes.calls.is_empty()
            && of_lanes.writes.iter().chain(&of_lanes.escapes).all(|each| before.contains(each))
            && of_lanes.escapes.iter().all(|each| {
                each.has_op(Op::Store)
                    && each.operand(1).underlying_object() == call.operand(2).underlying_object()
            });
        // An earlier block could read the thread's copy only before it has a value, unless control comes round.
        let runs_once =
            !reachable(call.block().successors(), |block| block.successors()).contains(&call.block());
        (is_idle && is_for_loop && runs_once).then_some(Fold { store, old, start, lanes })
    }

    fn merge(&self) {
        let (first, value) = (self.start.operand(0), self.store.operand(0));
        let adds_nothing = value.operands().iter().filter(|each| each.has_op(Op::Load)).count() == 2
            && Update::at(self.old).is_some_and(|update| update.operator.has_identity(first))
            && !matches!(value.op(), Some(Op::Sub | Op::FSub))
            && !value.callee_starts_with("llvm.fmuladd");
        let mine = self.store.operand(1).strip(&[Op::AddrSpaceCast]);
        self.old.replace_uses(first);
        self.start.erase();
        if adds_nothing {
            self.store.erase();
        }
        mine.move_before(self.lanes.function().entry().first());
        self.lanes.replace_uses(mine);
    }
}
