//! Whether a kernel's results depend on how many threads its parallel regions have.
//!
//! A program can count threads without asking the runtime: by anything that each does once, outside a
//! worksharing loop, or by a value that it carries from one of its iterations to the next.

use super::Plan;
use ompforge_llvm::{Block, Op, Uses, Value};
use ompforge_openmp::{Draft, Effects, Reduction, Runtime};
use std::collections::HashSet;

/// Whether threads act only inside worksharing loops, and carry nothing but reductions through them.
pub fn threads_only_share_loops(draft: &Draft, plans: &[Plan]) -> bool {
    let inner = plans.iter().filter(|plan| plan.share.place.crew().is_some());
    let loops: Option<Vec<_>> = inner.map(|plan| plan.iterations.as_ref()).collect();
    let (Some(loops), Ok(reductions)) = (loops.filter(|all| !all.is_empty()), Reduction::all(draft)) else {
        return false;
    };
    let in_loops: HashSet<Block> = loops.iter().flat_map(|each| &each.shape.blocks).copied().collect();
    let once: HashSet<Block> = reductions.iter().flat_map(|each| &each.combination).copied().collect();
    let items: HashSet<Value> =
        reductions.iter().flat_map(|each| &each.items).map(|item| item.object).collect();

    let leaves_no_trace = |each: Value| match (Runtime::of(each), written_local(each)) {
        (Some(runtime), _) => {
            matches!(runtime, Runtime::StaticLoop { .. } | Runtime::Reduce { .. } | Runtime::Barrier)
        }
        (_, Some(local)) if items.contains(&local) => each.has_op(Op::Store) && each.operand(0).is_constant(),
        (_, Some(local)) => {
            let uses = Uses::of(local);
            uses.writes.iter().chain(&uses.calls).all(|write| !in_loops.contains(&write.block()))
        }
        _ => !draft.program.effects(each).contains(Effects::WRITES),
    };
    let blocks = draft.regions().outermost.into_iter().flat_map(|(_, blocks)| blocks);
    let in_each_thread = blocks.filter(|block| !in_loops.contains(block) && !once.contains(block));
    let carries_nothing = loops.iter().all(|each| {
        each.shape.header.phis() == [each.counter]
            && each.chunk_loop.iter().all(|outer| outer.header.phis().is_empty())
    });
    carries_nothing && in_each_thread.flat_map(Block::instructions).all(leaves_no_trace)
}

fn written_local(instruction: Value) -> Option<Value> {
    let target = match instruction.op()? {
        Op::Store if !instruction.is_ordered() => instruction.operand(1),
        _ => instruction.is_memory_intrinsic().then(|| instruction.operand(0))?,
    };
    Some(target.underlying_object()).filter(|object| object.has_op(Op::Alloca))
}
