//! The launch of a kernel that holds a combined construct.

use super::{bodies, records, teams};
use crate::Card;
use crate::facts::{Body, Kernel};
use crate::freedom;
use crate::plan::{Dealing, Launch, Strategy};
use ompforge_abi::{Grid, MAX_BLOCK_SIZE};

pub fn of_combined_construct(
    kernel: &Kernel,
    card: &Card,
    loops: &[Strategy],
    outer: usize,
    so_far: Launch,
) -> Launch {
    let (tuning, body) = (&card.launch, freedom::only_inner_body(kernel));
    let record_bytes = records::bytes_across_teams(kernel, card);
    let registers = body
        .filter(|_| kernel.is_optimized)
        .and_then(|body| enough_registers(kernel, card, body, record_bytes.unwrap_or(0)));
    let launch = Launch {
        may_drop_teams: so_far.may_drop_teams.or(freedom::to_leave_teams_idle(kernel, &kernel.loops[outer])),
        useful_teams: registers.and(record_bytes).map(|_| tuning.most_light_teams),
        registers,
        ..so_far
    };
    if let Some(block) = teams::block_for_requests(kernel, card) {
        return Launch { block: Some(block), ..launch };
    }

    let spreads = loops.iter().any(|each| matches!(each, Strategy::FusedOuter(_, Dealing::Evenly(..))));
    let iterations_per_thread =
        if spreads || body.is_none_or(|body| body.has_inner_loop) { 1 } else { tuning.short_iterations };
    let grid = match record_bytes {
        Some(bytes) => registers.map(|registers| one_full_load(card, bytes, registers)),
        None => Some(Grid {
            threads: 0,
            iterations_per_team: tuning.block_size * iterations_per_thread,
            most_teams: i32::MAX as u32 / tuning.block_size,
        }),
    };
    let size = grid.map_or(0, |grid| grid.threads).max(tuning.block_size);
    let (block, more_teams) = (freedom::to_resize_combined(kernel), freedom::to_add_combined_teams(kernel));
    Launch {
        block: block.map(|permission| (permission, size)),
        // A grid is made for its block size.
        grid: block.and(more_teams).zip(grid),
        spread_out: more_teams.zip(spreads.then_some(card.processors)),
        ..launch
    }
}

/// For a loop that only memory limits, the fewest registers that keep its loads in flight.
fn enough_registers(kernel: &Kernel, card: &Card, body: &Body, record_bytes: u64) -> Option<u32> {
    let tuning = &card.launch;
    if !bodies::is_light(body.weight, card) {
        None
    } else if record_bytes > tuning.light_record_bytes {
        (record_bytes <= tuning.heavy_record_bytes).then_some(tuning.heavy_record_registers)
    } else if body.has_inner_loop {
        // It is unrolled, and then runs faster the more registers it has.
        None
    } else if bodies::gains_from_unrolling(body, card) && !records::has_long_arrays(kernel, card) {
        Some(tuning.unrolled_registers)
    } else {
        Some(tuning.light_registers)
    }
}

/// As many threads as the GPU runs at once, in few enough teams that none waits to hand in its result.
fn one_full_load(card: &Card, record_bytes: u64, registers: u32) -> Grid {
    let (most_teams, on_each) = (records::places(record_bytes, card), card.threads_with_registers(registers));
    let step = card.launch.block_size;
    let sizes = (step..=MAX_BLOCK_SIZE).step_by(step as usize).filter(|size| on_each % size == 0);
    let threads = sizes.clone().find(|size| card.processors * on_each / size <= most_teams).or(sizes.max());
    let threads = threads.expect("the smallest size divides it");
    Grid { threads, iterations_per_team: threads, most_teams }
}
