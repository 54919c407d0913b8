//! Warns where every thread of a parallel region plainly writes one shared scalar.
//!
//! That is a data race, which some optimization levels hide. The rule only names what is certain from the
//! code: a store to a fixed address, which no branch steers a thread around and no lock precedes.

use ompforge_llvm::{Block, Dominators, Op, Value, reachable};
use ompforge_openmp::{Draft, Effects, Marker, Region, Runtime, Workshare, of_arguments_alone};
use std::collections::HashSet;

const TEXT: &str = "every thread of the parallel region writes this shared variable, which is a data race; \
                    make it private, firstprivate or a reduction, or write it in one thread";

pub fn warn_of_shared_writes(draft: &Draft) {
    let (regions, dominators) = (draft.regions(), Dominators::of(draft.function));
    let shares = Workshare::all(draft).unwrap_or_default();
    let mut reported = HashSet::new();
    for (region, blocks) in regions.outermost.iter().filter(|(region, _)| has_several_threads(draft, *region))
    {
        // The ends of paths that all threads take: through the region, and through each loop's iteration.
        let inside: HashSet<Block> = blocks.iter().copied().collect();
        let leaves = |block: &&Block| block.successors().iter().any(|next| !inside.contains(next));
        let [&end] = blocks.iter().filter(leaves).collect::<Vec<_>>()[..] else { continue };
        let own =
            shares.iter().filter(|share| share.place.crew() == Some(*region) && !has_one_iteration(share));
        let loops = own.filter_map(|share| share.iteration_loop(&dominators)).map(|each| each.shape);
        let loops: Vec<_> = loops.collect();
        let is_unavoidable = |store: Value| {
            let precedes = |end| dominators.block_dominates(store.block(), end);
            precedes(end) || loops.iter().any(|shape| shape.defines(store) && precedes(shape.latch))
        };
        let instructions: Vec<Value> = blocks.iter().flat_map(|block| block.instructions()).collect();
        let locks: Vec<Value> = instructions.iter().copied().filter(|&each| may_lock(draft, each)).collect();
        let after_locks: HashSet<Block> = reachable(locks.iter().map(|lock| lock.block()), |block| {
            block.successors().into_iter().filter(|next| inside.contains(next))
        })
        .into_iter()
        .collect();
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

fn has_one_iteration(share: &Workshare) -> bool {
    share.last_iteration().is_some_and(Value::is_zero)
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
