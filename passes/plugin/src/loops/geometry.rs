//! Tunes the launch where the program names no geometry and cannot observe it.

use super::{Plan, Strategy, strided, weight};
use crate::reduce;
use crate::team::Rewrite;
use ompforge_gpu::{MAX_BLOCK_SIZE, threads_with_registers};
use ompforge_llvm::{Expression, Loop, Value};
use ompforge_openmp::{Advice, Draft, Effects, Marker, Runtime};

const BLOCK_SIZE: u32 = 256;
/// About those of a large GPU.
const PROCESSORS: u32 = 128;
const MOST_LIGHT_TEAMS: u32 = 2048;
/// With fewer iterations than this, teams of one warp would leave a large GPU partly idle.
const MANY_ITERATIONS: u32 = 8192;
/// Longer inner loops keep a whole block busy, and its data stays in the cache between them.
const SHORT_INNER_LOOP: u32 = 1024;
/// Iterations for each thread of a light loop, over which its set-up is spread.
const LIGHT_ITERATIONS: u32 = 8;
/// Iterations for each team of one warp, and the blocks beyond which starting them is the larger cost.
const WARP_TEAM_ITERATIONS: u32 = 4;
const WARP_TEAM_BLOCKS: u32 = 16384;

pub fn choose(rewrite: &mut Rewrite, plans: &[Plan]) {
    let opens_once =
        plans.iter().any(|plan| matches!(plan.strategy, Strategy::FusedOuter(_) | Strategy::OneShare));
    // Such a kernel is that one loop, so its teams differ only in which iterations they run.
    rewrite.may_drop_teams |= opens_once && !rewrite.was_generic() && !rewrite.observed.teams;

    let inner = plans.iter().find(|plan| !plan.share.distribute).filter(|_| opens_once && plans.len() == 2);
    let record_bytes = reduce::bytes_across_teams(&rewrite.draft);
    let shape = inner.and_then(|plan| Some(&plan.iterations.as_ref()?.shape));
    let optimized = !rewrite.draft.kernel.function.has_flag("optnone");
    rewrite.registers = shape
        .filter(|_| optimized)
        .and_then(|shape| enough_registers(&rewrite.draft, shape, record_bytes.unwrap_or(0)));
    let light = rewrite.registers.is_some();
    if light && record_bytes.is_some() {
        rewrite.limit_teams(MOST_LIGHT_TEAMS);
    }

    // A thread_limit of the same value reaches the launch from the host, and still holds.
    let stock_size = rewrite.draft.configuration.max_threads == rewrite.target.stock_block_size().into();
    if !stock_size || rewrite.observed.threads {
        return;
    }
    let more_teams = |iterations_per_team, most_teams| Advice { threads: 0, iterations_per_team, most_teams };
    let advice = match record_bytes {
        _ if !opens_once && prefer_small_teams(rewrite, plans).is_none() => return,
        _ if !opens_once => {
            Some(more_teams(WARP_TEAM_ITERATIONS * BLOCK_SIZE / rewrite.target.warp_size, WARP_TEAM_BLOCKS))
        }
        Some(bytes) => rewrite.registers.map(|registers| one_full_load(bytes, registers)),
        None => Some(more_teams(
            BLOCK_SIZE * if light { LIGHT_ITERATIONS } else { 1 },
            i32::MAX as u32 / BLOCK_SIZE,
        )),
    };
    let size = advice.map_or(0, |advice| advice.threads).max(BLOCK_SIZE).into();
    (rewrite.draft.configuration.min_threads, rewrite.draft.configuration.max_threads) = (size, size);
    rewrite.advice = advice.filter(|_| !rewrite.observed.teams);
}

/// For a loop that only memory limits, the fewest registers that keep its loads in flight.
fn enough_registers(draft: &Draft, shape: &Loop, record_bytes: u64) -> Option<u32> {
    match record_bytes {
        _ if !weight::is_light(shape) => None,
        ..=32 if strided::gains_from_unrolling(shape) && !reduce::has_long_arrays(draft) => Some(40),
        ..=32 => Some(32),
        ..=64 => Some(64),
        _ => None,
    }
}

/// As many threads as the GPU runs at once, in few enough teams that none waits to hand in its result.
fn one_full_load(record_bytes: u64, registers: u32) -> Advice {
    let (most_teams, on_each) =
        (reduce::places_without_waiting(record_bytes), threads_with_registers(registers));
    let sizes = (BLOCK_SIZE..=MAX_BLOCK_SIZE).step_by(BLOCK_SIZE as usize).filter(|size| on_each % size == 0);
    let threads = sizes.clone().find(|size| PROCESSORS * on_each / size <= most_teams).or(sizes.max());
    let threads = threads.expect("the smallest size divides it");
    Advice { threads, iterations_per_team: threads, most_teams }
}

/// Records when teams of one warp suit a kernel that is one `distribute` loop around parallel regions.
fn prefer_small_teams(rewrite: &Rewrite, plans: &[Plan]) -> Option<()> {
    let (outer, inner): (Vec<&Plan>, Vec<&Plan>) = plans.iter().partition(|plan| plan.share.distribute);
    let [outer] = outer[..] else { return None };
    let free =
        !rewrite.draft.configuration.names_teams() && !rewrite.observed.teams && !rewrite.is_sequential();
    if !(free && rewrite.was_generic() && only_loop_has_effects(rewrite, &outer.iterations.as_ref()?.shape)) {
        return None;
    }
    let last = |plan: &Plan| Expression::of_arguments(plan.share.last_iteration()?);
    let b = rewrite.draft.function.prologue();
    let below = |last: Expression, limit| b.ult(b.widen(b.freeze(last.build(&b))), b.widen(b.i32(limit)));
    let mut suits = b.not(below(last(outer)?, MANY_ITERATIONS));
    for known in inner.iter().filter_map(|plan| last(plan)) {
        suits = b.and(suits, below(known, SHORT_INNER_LOOP));
    }
    Marker::PreferSmallTeams.call(&b, &[suits]);
    Some(())
}

/// Whether nothing happens once for each team, and every region takes whatever threads the team has.
fn only_loop_has_effects(rewrite: &Rewrite, shape: &Loop) -> bool {
    let draft = &rewrite.draft;
    let harmless = |each: &Value| {
        let starts_loop = matches!(Runtime::of(*each), Some(Runtime::StaticLoop { .. }));
        shape.defines(*each) || starts_loop || !draft.program.effects(*each).contains(Effects::WRITES)
    };
    let regions = draft.regions().outermost;
    regions.iter().all(|(region, _)| shape.defines(region.enter) && region.has_whole_team())
        && draft.function.instructions().iter().all(harmless)
}
