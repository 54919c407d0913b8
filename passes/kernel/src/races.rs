//! Warns where every thread of a parallel region plainly writes one shared scalar.
//!
//! That is a data race, which some optimization levels hide. The rule only names what is certain from the
//! code: a store to a fixed address, which no branch steers a thread around and no lock precedes.

use ompforge_abi::{Construct, Lowering, Observes};
use ompforge_llvm::{Block, Op, Value, reachable};
use ompforge_openmp::{
    Draft, Effects, Model, Region, Workshare, is_team_object, of_arguments_alone, runtime,
};
use std::collections::HashSet;

const TEXT: &str = "every thread of the parallel region writes this shared variable, which is a data race; \
                    make it private, firstprivate or a reduction, or write it in one thread";

pub fn warn_of_shared_writes(model: &Model) {
    let (draft, dominators) = (model.draft, &model.dominators);
    let shared_out = model
        .loops
        .iter()
        .filter(|each| each.place.active_region().is_some() && has_several_chunks(model, each));
    let in_every_iteration: HashSet<Block> = (shared_out.filter_map(|each| each.body.as_ref()))
        .flat_map(|body| {
            body.shape
                .blocks
                .iter()
                .copied()
                .filter(|&block| dominators.block_dominates(block, body.shape.latch))
        })
        .collect();
    let mut reported = HashSet::new();
    for (_, blocks) in
        model.regions.outermost.iter().filter(|(region, _)| has_several_threads(draft, *region))
    {
        let inside: HashSet<Block> = blocks.iter().copied().collect();
        let next = |block: Block| block.successors().into_iter().filter(|next| inside.contains(next));
        let leaves = |block: &&Block| next(**block).count() < block.successors().len();
        let [&end] = blocks.iter().filter(leaves).collect::<Vec<_>>()[..] else { continue };
        let instructions: Vec<Value> = blocks.iter().flat_map(|block| block.instructions()).collect();
        // A region that asks for its size may run a loop only when it has one thread.
        let size = Observes::REGION_SIZE | Observes::ACTIVITY;
        let asks = instructions.iter().any(|&each| runtime::observes(each).intersects(size));
        let is_unavoidable = |store: Value| {
            dominators.block_dominates(store.block(), end)
                || (!asks && in_every_iteration.contains(&store.block()))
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
    (region.has_whole_team() || request.is_some_and(|threads| threads > 1))
        && draft.kernel.configuration.largest_team() > 1
}

/// A loop whose length is unknown is taken to be longer than one iteration.
fn has_several_chunks(model: &Model, it: &Workshare) -> bool {
    let last = it.within.map_or(it, |outer| &model.loops[outer]).last.and_then(Value::as_int);
    match it.schedule.chunk_size().map(Value::as_int) {
        None | Some(Some(1)) => last != Some(0),
        Some(size) => size.zip(last).is_some_and(|(size, last)| size <= last),
    }
}

/// Whether what follows might run in one thread at a time.
fn may_lock(draft: &Draft, instruction: Value) -> bool {
    match runtime::lowering(instruction) {
        Some(lowering) if lowering.needs_state() => lowering == Lowering::Construct(Construct::EnterCritical),
        _ => draft
            .program
            .effects(instruction)
            .intersects(Effects::WATCHES | Effects::OBSERVES | Effects::HARDWARE),
    }
}

/// Whether a store's address is the same in all threads of a team.
fn is_one_place(store: Value) -> bool {
    let (base, _) = store.module().base_and_offset(store.operand(1));
    is_team_object(base) || of_arguments_alone(base).is_some()
}
