//! What a loop's body is limited by.

use crate::Card;
use crate::facts::{Body, Kernel, Stride};

/// Whether code of this weight is a little arithmetic on what it loads, so that only memory limits it.
pub fn is_light(weight: Option<usize>, card: &Card) -> bool {
    weight.is_some_and(|weight| weight <= card.loops.light_weight)
}

/// Whether the body would be light but for its divisions and calls of the math library.
pub fn is_moderate(body: &Body, card: &Card) -> bool {
    !body.has_inner_loop && is_light(body.weight_without_math, card)
}

/// Up to how many iterations a kernel takes about as long as waking a helper thread.
pub fn brief_iterations(kernel: &Kernel, card: &Card) -> u32 {
    let [outer, inner] = &kernel.loops[..] else { return 0 };
    let is_combined =
        inner.within.is_some() && outer.body.as_ref().is_some_and(|body| body.is_all_that_teams_do);
    match inner.body.as_ref().filter(|body| is_combined && !body.runs_a_loop) {
        Some(body) if is_light(body.weight, card) => card.loops.brief_light_iterations,
        Some(_) => card.loops.brief_iterations,
        None => 0,
    }
}

/// Whether it has too few loads in flight unless iterations overlap, and no store that would keep them apart.
pub fn gains_from_unrolling(body: &Body, card: &Card) -> bool {
    body.instructions <= card.loops.small_body && body.stores_only_to_locals
}

/// How many iterations of a body should start their loads together, if more than one.
pub fn iterations_in_flight(loaded_bytes: u64, instructions: usize, card: &Card) -> Option<u32> {
    let tuning = &card.loops;
    let most = tuning.bytes_in_flight.checked_div(loaded_bytes)?.min(tuning.most_iterations_in_flight.into());
    let most = most.min((tuning.most_interleaved_instructions / instructions) as u64) as u32;
    (most > 1).then(|| 1 << most.ilog2())
}

/// Whether the lanes of a warp that lie so far apart share most of their memory transactions.
pub fn is_near(stride: Stride, card: &Card) -> bool {
    matches!(stride, Stride::Exactly(bytes) if bytes.unsigned_abs() <= card.loops.near_bytes)
}

/// The index of a collapsed nest that should run fastest instead of the last, so that a warp touches
/// neighbouring elements.
pub fn fastest_index(body: &Body, card: &Card) -> Option<usize> {
    let moves = |stride: &&Stride| **stride != Stride::Exactly(0);
    let is_near = |stride: &&Stride| is_near(**stride, card);
    let (as_written, others) = body.strides.split_last()?;
    let far = as_written.iter().filter(|each| !is_near(each) && **each != Stride::Unknown).count();
    // One bad access in an inner loop would outweigh many good ones outside it.
    let tolerated = if body.has_inner_loop { 0 } else { far / card.loops.mended_for_each_scattered };
    let is_better = |strides: &Vec<Stride>| {
        let (near, scattered): (Vec<&Stride>, Vec<&Stride>) = strides.iter().filter(moves).partition(is_near);
        !near.is_empty() && scattered.len() <= tolerated
    };
    others.iter().position(is_better).filter(|_| far > 0)
}
