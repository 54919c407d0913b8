//! Runs the blocks of a launch, a few at a time, in an order that the seed chooses.
//!
//! A GPU starts blocks in roughly rising order, and reductions rely on it: a block may spin until lower
//! blocks have finished. So blocks are shuffled only within a batch, and a whole batch can be resident.

use std::collections::HashSet;
use std::rc::Rc;

use crate::block::Block;
use crate::launch::Launch;

const BATCH_BLOCKS: u64 = 16;
const USUAL_RESIDENT_BLOCKS: u32 = 3;
const MAX_RESIDENT_THREADS: usize = 16 * 1024;
const STALE_POLLS_PER_EXTRA_BLOCK: u32 = 64;
const STALE_POLLS_PER_PROGRESS_CHECK: u32 = 1 << 18;

pub fn run(launch: Launch) {
    let launch = Rc::new(launch);
    let mut pending = block_order(&launch).map(|index| Block::new(&launch, index));
    let usual = 2 + launch.random_below(USUAL_RESIDENT_BLOCKS - 1) as usize;
    let most = MAX_RESIDENT_THREADS / launch.geometry.threads_per_block() as usize;
    let (mut resident, mut seen_states) = (Vec::new(), HashSet::new());
    loop {
        let stale_polls = launch.stale_polls.get();
        let wanted = most.min(usual + (stale_polls / STALE_POLLS_PER_EXTRA_BLOCK) as usize);
        resident.extend(pending.by_ref().take(wanted.saturating_sub(resident.len())));
        if resident.is_empty() {
            return;
        }
        let chosen = launch.random_below(resident.len() as u32) as usize;
        if stale_polls > STALE_POLLS_PER_PROGRESS_CHECK {
            check_progress(&resident, &mut seen_states);
            launch.stale_polls.set(0);
        }
        resident[chosen].take_turn();
        if resident[chosen].finished() {
            resident.remove(chosen);
        }
    }
}

/// A thread that reads one value over and over may still be working through a loop. Then its locals change.
fn check_progress(resident: &[Block], seen_states: &mut HashSet<u64>) {
    let known = seen_states.len();
    seen_states.extend(resident.iter().flat_map(Block::thread_states));
    if seen_states.len() == known {
        resident[0].report_deadlock();
    }
}

fn block_order(launch: &Launch) -> impl Iterator<Item = u64> {
    let count = launch.geometry.block_count();
    (0..count).step_by(BATCH_BLOCKS as usize).flat_map(move |first| {
        let mut batch: Vec<_> = (first..count.min(first + BATCH_BLOCKS)).collect();
        fastrand::Rng::with_seed(launch.garbage()).shuffle(&mut batch);
        batch
    })
}
