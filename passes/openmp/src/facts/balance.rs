//! The facts that decide whether threads take a dynamic loop's chunks as they come.

use super::weight::Scale;
use crate::{Handout, Model, Reduction, Workshare};
use ompforge_llvm::{Block, Loop, Op, Value, has_cycle, repeating};
use ompforge_plan::facts::Balance;

pub fn of_loop(model: &Model, it: &Workshare, scale: &mut Scale) -> Option<Balance> {
    let (Handout::Requests(requests), Some(region)) = (&it.handout, it.place.active_region()) else {
        return None;
    };
    let (_, blocks) =
        model.regions.outermost.iter().find(|(each, _)| *each == region).filter(|_| requests.is_dynamic)?;
    // Copies of a request, which only an optimizer makes, might lie anywhere.
    let chunks = match requests.calls[..] {
        [(request, _)] => Loop::at(request.block(), &model.dominators),
        _ => None,
    };
    let is_in_region =
        |reduction: &&Reduction| reduction.across_teams || reduction.place.region == Some(region);
    Some(Balance {
        may_be_uneven: chunks.is_none_or(|chunks| runs_a_loop(model, &chunks, scale)),
        repeats: repeating(blocks).contains(&it.start.block()),
        reduces_inexactly: model
            .reductions
            .iter()
            .filter(is_in_region)
            .any(|each| each.combiner.instructions().into_iter().any(may_round)),
    })
}

/// Beside the loop over one chunk's iterations.
fn runs_a_loop(model: &Model, chunks: &Loop, scale: &mut Scale) -> bool {
    let in_iterations: Vec<Block> = repeating(&chunks.blocks[1..]).into_iter().collect();
    let is_header =
        |block: &Block| in_iterations.iter().all(|&each| model.dominators.block_dominates(*block, each));
    let body: Vec<Block> = in_iterations.iter().copied().filter(|block| !is_header(block)).collect();
    has_cycle(&body)
        || chunks.instructions().into_iter().any(|each| scale.calls_a_loop(each, model.draft.program))
}

/// Even a maximum picks between two zeros by their order, and a user's operator may break other ties so.
fn may_round(instruction: Value) -> bool {
    let is_users = instruction.is_call() && !instruction.callee_starts_with("llvm.");
    instruction.ty().is_float()
        || is_users
        || matches!(instruction.op(), Some(Op::FAdd | Op::FMul | Op::FCmp))
}
