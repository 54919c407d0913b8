//! Warns where every thread of a parallel region plainly writes one shared scalar.
//!
//! That is a data race, which some optimization levels hide. The rule only names what is certain from the
//! code: a store to a fixed address, which no branch steers a thread around and no lock precedes.

use ompforge_llvm::{Block, Dominators, Op, Value, reachable};
use ompforge_openmp::{Draft, Effects, Marker, Region, Runtime, Schedule, Workshare, of_arguments_alone};
use std::collections::HashSet;

const TEXT: &str = "every thread of the parallel region writes this shared variable, which is a data race; \
                    make it private, firstprivate or a reduction, or write it in one thread";

pub fn warn_of_shared_writes(draft: &Draft) {
    let (regions, dominators) = (draft.regions(), Dominators::of(draft.function));
    let shares = Workshare::all(draft).unwrap_or_default();
    let mut reported = HashSet::new();
    for (region, blocks) in regions.outermost.iter().filter(|(region, _)| has_several_threads(draft, *region))
    {
        let inside: HashSet<Block> = blocks.iter().copied().collect();
        let next = |block: Block| block.successors().into_iter().filter(|next| inside.contains(next));
        let leaves = |block: &&Block| next(**block).count() < block.successors().len();
        let [&end] = blocks.iter().filter(leaves).collect::<Vec<_>>()[..] else { continue };
        let instructions: Vec<Value> = blocks.iter().flat_map(|block| block.instructions()).collect();
        // A region that asks for its size may run a loop only when it has one thread.
        let asks = |each: &Value| {
            matches!(Runtime::of(*each), Some(Runtime::NumThreads | Runtime::TeamSize | Runtime::ActiveLevel))
        };
        let shared_out =
            |share: &&Workshare| share.place.crew() == Some(*region) && has_several_chunks(share, &shares);
        let loops = shares.iter().filter(shared_out).filter_map(|share| share.iteration_loop(&dominators));
        let loops: Vec<_> = if instructions.iter().any(asks) { Vec::new() } else { loops.collect() };
        let is_unavoidable = |store: Value| {
            let precedes = |end| dominators.block_dominates(store.block(), end);
            precedes(end) || loops.iter().any(|each| each.shape.defines(store) && precedes(each.shape.latch))
        };
        let locks = instructions.iter().filter(|&&each| may_lock(draft, each)).map(|lock| lock.block());
        let after_locks: HashSet<Block> = reachable(locks, next).into_iter().collect();
        for store in instructions.into_iter().filter(|each| each.has_op(Op::Store) && !each.is_ordered()) {
            let races = is_one_place(store) && is_unavoidable(store) && !after_locks.contains(&store.block());
            if races && reported.insert(store.operand(1)) {
                draft.kernel.warn(store, "OF402", TEXT);
            }
        }
    }
}

fn has_several_threads(draft: &Draft, region: Region) -> bool {
    let request = region.requested_threads().and_then(Value::as_int);
    (Marker::Size.is(region.width()) || request.is_some_and(|threads| threads > 1))
        && draft.configuration.largest_team() > 1
}

/// A loop whose length is unknown is taken to be longer than one iteration.
fn has_several_chunks(share: &Workshare, all: &[Workshare]) -> bool {
    let whole = all.iter().find(|outer| outer.is_combined_with(share)).unwrap_or(share);
    let last = whole.last_iteration().and_then(Value::as_int);
    match share.schedule {
        Schedule::Chunks(size) if !share.has_single_chunks() => {
            size.as_int().zip(last).is_some_and(|(size, last)| size <= last)
        }
        _ => last != Some(0),
    }
}

/// Whether what follows might run in one thread at a time.
fn may_lock(draft: &Draft, instruction: Value) -> bool {
    match Runtime::of(instruction) {
        Some(runtime) if runtime.needs_state() => runtime == Runtime::EnterCritical,
        _ => draft
            .program
            .effects(instruction)
            .intersects(Effects::WATCHES | Effects::OBSERVES | Effects::HARDWARE),
    }
}

/// Whether a store's address is the same in all threads of a team.
fn is_one_place(store: Value) -> bool {
    let (base, _) = store.module().base_and_offset(store.operand(1));
    Draft::is_team_object(base) || of_arguments_alone(base).is_some()
}
