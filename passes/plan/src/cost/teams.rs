//! Sizes the teams of a kernel whose parallel regions stand apart from any `distribute` loop.
//!
//! Many teams with short inner loops become one warp each, so that they need no block barriers. Few teams
//! become wider, so that they keep the GPU busy. No region gets more threads than it asks for.

use super::bodies;
use crate::Card;
use crate::facts::{Among, Kernel, Loop, Reduction};
use crate::freedom::{self, MayResizeBlock};
use crate::plan::{Busy, Launch, WarpTeams};
use ompforge_abi::{Grid, LaunchShape, MAX_BLOCK_SIZE};

pub fn size(kernel: &Kernel, card: &Card, so_far: Launch) -> Launch {
    let warp_teams = warp_teams(kernel, card);
    let reshaped =
        warp_teams.as_ref().and_then(|teams| freedom::to_reshape_for_warps(kernel, teams.permission));
    let block_size = card.launch.block_size;
    let grid = Grid {
        threads: 0,
        iterations_per_team: card.teams.warp_team_iterations * block_size / card.warp_size,
        most_teams: card.teams.warp_team_blocks,
    };
    let busy = Busy { processors: card.processors, threads_on_each: card.launch.busy_threads };
    Launch {
        warp_teams,
        block: block_for_requests(kernel, card).or(reshaped.map(|(permission, _)| (permission, block_size))),
        grid: reshaped.map(|(_, permission)| (permission, LaunchShape::Grid(grid))),
        widened: freedom::to_widen_teams(kernel).zip(fits_largest_block(kernel, card).then_some(busy)),
        // Its barriers are then the hardware's.
        drops_idle_threads: freedom::to_drop_idle_threads(kernel),
        ..so_far
    }
}

pub fn block_for_requests(kernel: &Kernel, card: &Card) -> Option<(MayResizeBlock, u32)> {
    let (permission, most) = freedom::to_follow_requests(kernel)?;
    Some((permission, most.clamp(card.warp_size, MAX_BLOCK_SIZE)))
}

fn among_threads(kernel: &Kernel) -> impl Iterator<Item = (usize, &Loop)> {
    kernel.static_loops().filter(|(_, each)| each.among == Among::Threads)
}

/// Whether a thread needs so few registers, and so little team memory, that the most of them cost nothing.
fn fits_largest_block(kernel: &Kernel, card: &Card) -> bool {
    let is_moderate =
        |(_, each): (_, &Loop)| each.body.as_ref().is_some_and(|body| bodies::is_moderate(body, card));
    let bytes = |reduction: &Reduction| reduction.items.iter().map(|item| item.bytes).sum::<Option<u64>>();
    let are_small = |records: Vec<u64>| {
        records.iter().all(|&each| each <= card.launch.light_record_bytes)
            && records.iter().sum::<u64>() <= card.teams.all_records_bytes
    };
    kernel.is_optimized
        && !kernel.has_globalized_thread_locals
        && among_threads(kernel).all(is_moderate)
        && kernel.reductions.iter().map(bytes).collect::<Option<_>>().is_some_and(are_small)
}

fn warp_teams(kernel: &Kernel, card: &Card) -> Option<WarpTeams> {
    let permission =
        freedom::to_make_warps_teams(kernel).filter(|it| kernel.loops[it.outer()].last.is_uniform())?;
    let (known, unknown): (Vec<_>, Vec<_>) =
        among_threads(kernel).partition(|(_, each)| each.last.is_uniform());
    let has_barriers = !kernel.reductions.is_empty() || kernel.regions.len() > 1;
    let tuning = &card.teams;
    let (fewest_iterations, longest) = match (unknown.is_empty(), has_barriers) {
        (true, true) => (tuning.fewest_warp_teams, tuning.short_loop),
        (true, false) => (tuning.fewest_warp_teams, tuning.short_lone_loop),
        (false, _) => (tuning.warp_teams_that_fill, tuning.short_loop),
    };
    let short_loops = known.into_iter().map(|(index, _)| index).collect();
    Some(WarpTeams { permission, fewest_iterations, short_loops, longest })
}
