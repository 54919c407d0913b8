//! Tunes the launch of a kernel that is one loop, where the program cannot tell the difference.

use super::{Dealing, Plan, Strategy, freedom, strided, team_size, weight};
use crate::reduce;
use crate::team::Rewrite;
use ompforge_gpu::{MAX_BLOCK_SIZE, threads_with_registers};
use ompforge_llvm::Loop;
use ompforge_openmp::{Advice, Draft, Grid, Schedule};

pub const BLOCK_SIZE: u32 = 256;
/// About those of a large GPU.
pub const PROCESSORS: u32 = 128;
const MOST_LIGHT_TEAMS: u32 = 2048;
/// Iterations for each thread if they hold no loop, over which its set-up is spread.
const SHORT_ITERATIONS: u32 = 8;

/// Blocks for a loop whose threads act as teams: small, since a short loop uses one thread of each.
const SPREAD: Grid = Grid { threads: 128, iterations_per_team: 1, most_teams: 4096 };

/// clang gives `distribute simd`, and any `teams loop` that calls a function, one thread for each team.
pub fn spread_over_threads(rewrite: &mut Rewrite, plans: &mut [Plan]) {
    let ([plan], draft) = (plans, &rewrite.draft) else { return };
    let unnamed = plan.share.distribute
        && (plan.share.schedule == Schedule::Blocks || plan.share.has_default_chunks())
        && !draft.configuration.names_teams();
    let simple = rewrite.is_sequential() && !rewrite.observed.any() && !reduce::has_long_arrays(draft);
    if !(unnamed && simple && plan.iterations.is_some()) {
        return;
    }
    if !freedom::teams_are_anonymous(rewrite, plan) {
        let text = "each team keeps one thread, because the program could tell teams apart: they act outside \
                    the loop, carry a value between iterations, or watch each other through atomics or locks";
        rewrite.missed("OF116", plan.share.call, text);
    } else {
        plan.strategy = Strategy::Spread;
        rewrite.threads_are_teams = true;
        rewrite.advice.push(Advice::GridOfLoneThreads(SPREAD));
        set_block_size(rewrite, SPREAD.threads);
    }
}

pub fn choose(rewrite: &mut Rewrite, plans: &[Plan]) {
    let is_combined = |plan: &&Plan| matches!(plan.strategy, Strategy::FusedOuter(..) | Strategy::OneShare);
    let Some(outer) = plans.iter().find(is_combined) else { return team_size::choose(rewrite, plans) };
    // An SPMD kernel is that one loop.
    rewrite.may_drop_teams |= !rewrite.was_generic() && freedom::teams_may_idle(rewrite, outer);

    let inner = plans.iter().find(|plan| !plan.share.distribute).filter(|_| plans.len() == 2);
    let record_bytes = reduce::bytes_across_teams(&rewrite.draft);
    let shape = inner.and_then(|plan| Some(&plan.iterations.as_ref()?.shape));
    let optimized = !rewrite.draft.kernel.function.has_flag("optnone");
    rewrite.registers = shape
        .filter(|_| optimized)
        .and_then(|shape| enough_registers(&rewrite.draft, shape, record_bytes.unwrap_or(0)));
    if rewrite.registers.is_some() && record_bytes.is_some() {
        rewrite.limit_teams(MOST_LIGHT_TEAMS);
    }
    if team_size::follow_constant_requests(rewrite) || freedom::may_count_threads(rewrite, inner) {
        return;
    }

    let spreads = plans.iter().any(|plan| matches!(plan.strategy, Strategy::FusedOuter(_, Dealing::Evenly)));
    let iterations_per_thread =
        if spreads || shape.is_none_or(weight::has_inner_loop) { 1 } else { SHORT_ITERATIONS };
    let grid = match record_bytes {
        Some(bytes) => rewrite.registers.map(|registers| one_full_load(bytes, registers)),
        None => Some(more_teams(BLOCK_SIZE * iterations_per_thread, i32::MAX as u32 / BLOCK_SIZE)),
    };
    let grid = has_stock_size(rewrite).then(|| {
        set_block_size(rewrite, grid.map_or(0, |grid| grid.threads).max(BLOCK_SIZE));
        grid
    });
    if !rewrite.observed.teams {
        rewrite.advice.extend(grid.flatten().map(Advice::Grid));
        rewrite.advice.extend(spreads.then_some(Advice::SpreadOut { teams: PROCESSORS }));
    }
}

/// A `thread_limit` of the same value reaches the launch from the host, and still holds.
pub fn has_stock_size(rewrite: &Rewrite) -> bool {
    rewrite.draft.kernel.configuration.max_threads == rewrite.target.stock_block_size().into()
}

pub fn more_teams(iterations_per_team: u32, most_teams: u32) -> Grid {
    Grid { threads: 0, iterations_per_team, most_teams }
}

pub fn set_block_size(rewrite: &mut Rewrite, size: u32) {
    let configuration = &mut rewrite.draft.configuration;
    (configuration.min_threads, configuration.max_threads) = (size.into(), size.into());
}

/// For a loop that only memory limits, the fewest registers that keep its loads in flight.
fn enough_registers(draft: &Draft, shape: &Loop, record_bytes: u64) -> Option<u32> {
    match record_bytes {
        _ if !weight::is_light(shape) => None,
        // An inner loop is unrolled, and then runs faster the more registers it has.
        ..=32 if weight::has_inner_loop(shape) => None,
        ..=32 if strided::gains_from_unrolling(shape) && !reduce::has_long_arrays(draft) => Some(40),
        ..=32 => Some(32),
        33..=64 => Some(64),
        _ => None,
    }
}

/// As many threads as the GPU runs at once, in few enough teams that none waits to hand in its result.
fn one_full_load(record_bytes: u64, registers: u32) -> Grid {
    let (most_teams, on_each) =
        (reduce::places_without_waiting(record_bytes), threads_with_registers(registers));
    let sizes = (BLOCK_SIZE..=MAX_BLOCK_SIZE).step_by(BLOCK_SIZE as usize).filter(|size| on_each % size == 0);
    let threads = sizes.clone().find(|size| PROCESSORS * on_each / size <= most_teams).or(sizes.max());
    let threads = threads.expect("the smallest size divides it");
    Grid { threads, iterations_per_team: threads, most_teams }
}
