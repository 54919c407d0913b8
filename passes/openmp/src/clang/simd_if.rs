//! For `simd` with an `if` clause, clang emits a worksharing loop twice: with a hint for the vectorizer, and without.
//!
//! The second is right whatever the condition is, and no GPU loop is vectorized. Keeping only that one gives the
//! loop its usual shape.

use super::loops::is_as_emitted;
use crate::runtime;
use ompforge_abi::{LoopCall, Lowering, STATIC_LOOP_ENDS};
use ompforge_llvm::{Block, Builder, Dominators, Function, Value, reachable};

const HINT: &str = "llvm.loop.vectorize.enable";

/// The two versions end in one call of the runtime, which no two loops of the program do until LLVM merges calls.
pub fn keep_scalar_versions(function: Function) {
    let calls = runtime::calls_in(function);
    let is_end = |call: &Value| STATIC_LOOP_ENDS.contains(&runtime::real_callee(*call).name().as_str());
    let joins: Vec<Block> =
        calls.iter().map(|&(call, _)| call).filter(is_end).filter_map(join_before).collect();
    let mut starts =
        calls.iter().filter(|(_, lowering)| matches!(lowering, Lowering::Loop(LoopCall::Static { .. })));
    if joins.is_empty() || !starts.all(|&(start, _)| is_as_emitted(start)) {
        return;
    }
    let dominators = Dominators::of(function);
    let choice = |join: Block| {
        let branch = dominators.parent(join)?.terminator();
        let [hinted, scalar] = branch.condition().map(|_| branch.block().successors())?[..] else {
            return None;
        };
        let has_hint = |arm: Block, wanted: bool| {
            let blocks =
                reachable([arm], |block| if block == join { Vec::new() } else { block.successors() });
            blocks
                .into_iter()
                .any(|block| block != join && block.terminator().loop_flag(HINT) == Some(wanted))
        };
        (has_hint(hinted, true) && has_hint(scalar, false)).then_some(branch)
    };
    let branches: Vec<_> = joins.into_iter().filter_map(choice).collect();
    branches.iter().for_each(|&branch| branch.set_condition(Builder::before(branch).bool(false)));
    if !branches.is_empty() {
        function.remove_unreachable_blocks();
    }
}

/// Where two ways meet that then lead straight to `call`.
fn join_before(call: Value) -> Option<Block> {
    let only_way_in = |block: &Block| match block.predecessors()[..] {
        [from] if from.successors().len() == 1 => Some(from),
        _ => None,
    };
    reachable([call.block()], |block| only_way_in(&block))
        .into_iter()
        .find(|block| block.predecessors().len() == 2)
}
