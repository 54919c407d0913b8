//! What holds of a draft's markers and runtime calls after each step, beyond what LLVM's verifier checks.

use crate::runtime::{self, STAND_IN};
use crate::{Marker, Regions};
use ompforge_abi::Lowering;
use ompforge_llvm::{Block, Function, Op, Value, reachable};

/// The last step that a draft has been through.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Progress {
    Flattened,
    LoopsLowered,
    ReductionsLowered,
    Guarded,
    Bound,
}

/// `slots` is the number of slots in team memory. Fails with the first broken rule and where it is broken.
pub fn verify(function: Function, progress: Progress, slots: usize) -> Result<(), String> {
    let regions = Regions::of(function);
    let calls =
        function.calls().into_iter().filter_map(|call| Some((fault_of_call(call, progress, slots)?, call)));
    let blocks = reachable([function.entry()], Block::successors).into_iter();
    let exits = blocks.filter_map(|block| Some((fault_of_exit(block, &regions)?, block.terminator())));
    calls.chain(exits).next().map_or(Ok(()), |(rule, at)| Err(format!("{rule}: {at:?}")))
}

fn fault_of_call(call: Value, progress: Progress, slots: usize) -> Option<&'static str> {
    if call.callee_starts_with(STAND_IN) {
        let is_due = runtime::lowering(call).and_then(lowered_by).is_none_or(|step| step <= progress);
        return is_due.then_some("a runtime call was not lowered");
    }
    let is_slot = |number: i64| usize::try_from(number).is_ok_and(|number| number < slots);
    Some(match Marker::of(call)? {
        _ if progress == Progress::Bound => "a marker was not bound",
        Marker::Enter if call.next() != Some(call.block().terminator()) => "a region starts within a block",
        Marker::Leave if call.block().first_after_phis() != call => "a region ends within a block",
        Marker::Leave if call.block() == call.function().entry() => "a region ends that never started",
        Marker::Memory if !call.operand(0).as_int().is_some_and(is_slot) => "team memory has no such slot",
        Marker::Pin => "an object is still pinned",
        _ => return None,
    })
}

fn lowered_by(lowering: Lowering) -> Option<Progress> {
    match lowering {
        Lowering::Loop(_) | Lowering::Construct(_) => Some(Progress::LoopsLowered),
        Lowering::Reduce { .. } => Some(Progress::ReductionsLowered),
        _ => None,
    }
}

fn fault_of_exit(block: Block, regions: &Regions) -> Option<&'static str> {
    let place = regions.place_of_block(block).at_end_of(block);
    if block.terminator().has_op(Op::Return) && place.level > 0 {
        return Some("the kernel returns within a region");
    }
    // Paths that never run may meet anywhere.
    let mut successors = block.successors().into_iter().filter(|next| !next.first().has_op(Op::Unreachable));
    successors.find_map(|next| match place.level {
        0 if Marker::Leave.is(next.first_after_phis()) => Some("a region ends that never started"),
        _ => (place.at_start_of(next) != regions.place_of_block(next))
            .then_some("paths from different regions meet"),
    })
}
