//! The launch of a kernel that holds a combined construct.

use super::{bodies, records, teams};
use crate::Card;
use crate::facts::{Body, Kernel};
use crate::freedom;
use crate::plan::{Dealing, Launch, Registers, Strategy};
use ompforge_abi::{Grid, LaunchShape, MAX_BLOCK_SIZE};

pub fn of_combined_construct(
    kernel: &Kernel,
    card: &Card,
    loops: &[Strategy],
    outer: usize,
    so_far: Launch,
) -> Launch {
    let (tuning, body) = (&card.launch, freedom::only_inner_body(kernel));
    let record_bytes = records::bytes_across_teams(kernel, card);
    let optimized = body.filter(|_| kernel.is_optimized);
    let overlaps = loops.iter().any(|each| matches!(each, Strategy::FusedInner { interleave: Some(_), .. }));
    let registers = optimized.and_then(|body| enough_registers(kernel, card, body, record_bytes, overlaps));
    let unlimited =
        if optimized.is_some_and(|body| !body.runs_a_loop) { Registers::Few } else { Registers::Many };
    let launch = Launch {
        may_drop_teams: so_far.may_drop_teams.or(freedom::to_leave_teams_idle(kernel, &kernel.loops[outer])),
        useful_teams: registers.and(record_bytes).map(|_| tuning.most_light_teams),
        registers: registers.map_or(unlimited, Registers::AtMost),
        ..so_far
    };
    if let Some(block) = teams::block_for_requests(kernel, card) {
        return Launch { block: Some(block), ..launch };
    }

    let spreads = loops.iter().any(|each| matches!(each, Strategy::FusedOuter(_, Dealing::Evenly(..))));
    let processors = card.processors;
    let full_load =
        record_bytes.zip(registers).map(|(bytes, registers)| one_full_load(card, bytes, registers));
    let (block, more_teams) = (freedom::to_resize_combined(kernel), freedom::to_add_combined_teams(kernel));
    let fill = |rounds: u32, iterations: u32| LaunchShape::Fill {
        processors,
        threads: if block.is_some() { tuning.block_size } else { kernel.configuration.largest_team() },
        threads_on_each: card.threads_per_processor * rounds,
        iterations,
    };
    let grid = match (record_bytes, body.filter(|body| !spreads && !body.has_inner_loop)) {
        // A grid is made for its block size.
        (Some(_), _) => full_load.filter(|_| block.is_some()).map(LaunchShape::Grid),
        (None, Some(short)) => {
            let is_light = bodies::is_light(short.weight_without_math, card);
            Some(fill(if is_light { 1 } else { tuning.heavy_rounds }, iterations_of_thread(short, card)))
        }
        (None, None) => block.map(|_| fill(tuning.rounds_with_loops, u16::MAX.into())),
    };
    let size = full_load.map_or(0, |grid| grid.threads).max(tuning.block_size);
    Launch {
        block: block.map(|permission| (permission, size)),
        grid: more_teams.zip(grid),
        spread_out: more_teams.zip(spreads.then_some(processors)),
        ..launch
    }
}

/// More than one pays only if they overlap, or share the divisions of a collapsed nest.
fn iterations_of_thread(body: &Body, card: &Card) -> u32 {
    let gains = 2 * body.loaded_bytes <= card.loops.bytes_in_flight || !body.strides.is_empty();
    if gains { card.launch.short_iterations } else { 1 }
}

/// For a loop that only memory limits, the fewest registers that keep its loads in flight.
fn enough_registers(
    kernel: &Kernel,
    card: &Card,
    body: &Body,
    record: Option<u64>,
    overlaps: bool,
) -> Option<u32> {
    let (tuning, record_bytes) = (&card.launch, record.unwrap_or(0));
    if !bodies::is_light(body.weight, card) {
        None
    } else if record_bytes > tuning.light_record_bytes {
        (record_bytes <= tuning.heavy_record_bytes).then_some(tuning.heavy_record_registers)
    } else if body.has_inner_loop {
        // It is unrolled, and then runs faster the more registers it has.
        None
    } else if body.loaded_bytes > tuning.light_loaded_bytes
        || (overlaps && !records::has_long_arrays(kernel, card))
    {
        // Fewer would spill. Only a reduction needs to know how many threads run at once.
        record.map(|_| tuning.heavy_record_registers)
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
