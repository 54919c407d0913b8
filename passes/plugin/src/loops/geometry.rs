//! Tunes the launch where the program names no geometry and cannot observe it.

use super::{Plan, Strategy, strided, weight};
use crate::reduce;
use crate::team::Rewrite;
use ompforge_gpu::{MAX_BLOCK_SIZE, threads_with_registers};
use ompforge_llvm::{Expression, Function, Loop, Value};
use ompforge_openmp::{Advice, Draft, Effects, Marker, Reduction, Region, Runtime, Schedule};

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

/// Blocks for a loop whose threads act as teams: small, since a short loop uses one thread of each.
const SPREAD: Advice =
    Advice { threads: 128, iterations_per_team: 1, most_teams: 4096, whatever_thread_limit: true };

/// clang gives `distribute simd`, and any `teams loop` that calls a function, one thread for each team.
pub fn spread_over_threads(rewrite: &mut Rewrite, plans: &mut [Plan]) {
    let ([plan], draft) = (plans, &rewrite.draft) else { return };
    let Some(iterations) = &plan.iterations else { return };
    let unnamed = plan.share.distribute
        && (plan.share.schedule == Schedule::Blocks || plan.share.has_default_chunks())
        && !draft.configuration.names_teams();
    // Lanes in lockstep could wait for each other's lock for ever.
    let locks = |each: Function| {
        each.calls()
            .into_iter()
            .any(|call| matches!(Runtime::of(call), Some(Runtime::Lock | Runtime::EnterCritical)))
    };
    let callees = draft
        .function
        .calls()
        .into_iter()
        .filter_map(Value::callee)
        .filter(|callee| Runtime::of_function(*callee).is_none());
    let independent =
        !locks(draft.function) && !callees.flat_map(|callee| draft.program.reached_from(callee)).any(locks);
    let simple = rewrite.is_sequential()
        && !rewrite.observed.teams
        && !rewrite.observed.threads
        && !reduce::has_long_arrays(draft);
    if unnamed && simple && independent && only_loop_has_effects(draft, &iterations.shape) {
        plan.strategy = Strategy::Spread;
        (rewrite.threads_are_teams, rewrite.advice) = (true, Some(SPREAD));
        set_block_size(rewrite, SPREAD.threads);
    }
}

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
    let brief = light && !shape.is_some_and(weight::has_inner_loop);
    if light && record_bytes.is_some() {
        rewrite.limit_teams(MOST_LIGHT_TEAMS);
    }

    // A thread_limit of the same value reaches the launch from the host, and still holds.
    let stock_size = rewrite.draft.configuration.max_threads == rewrite.target.stock_block_size().into();
    if let Some(size) = requested_block_size(rewrite).filter(|_| stock_size && rewrite.was_generic()) {
        return set_block_size(rewrite, size);
    }
    if !stock_size || rewrite.observed.threads {
        return;
    }
    let more_teams = |iterations_per_team, most_teams| Advice {
        threads: 0,
        iterations_per_team,
        most_teams,
        whatever_thread_limit: false,
    };
    let advice = match record_bytes {
        _ if !opens_once && prefer_small_teams(rewrite, plans).is_none() => return,
        _ if !opens_once => {
            Some(more_teams(WARP_TEAM_ITERATIONS * BLOCK_SIZE / rewrite.target.warp_size, WARP_TEAM_BLOCKS))
        }
        Some(bytes) => rewrite.registers.map(|registers| one_full_load(bytes, registers)),
        None => Some(more_teams(
            BLOCK_SIZE * if brief { LIGHT_ITERATIONS } else { 1 },
            i32::MAX as u32 / BLOCK_SIZE,
        )),
    };
    set_block_size(rewrite, advice.map_or(0, |advice| advice.threads).max(BLOCK_SIZE));
    rewrite.advice = advice.filter(|_| !rewrite.observed.teams);
}

fn set_block_size(rewrite: &mut Rewrite, size: u32) {
    let configuration = &mut rewrite.draft.configuration;
    (configuration.min_threads, configuration.max_threads) = (size.into(), size.into());
}

/// What the kernel's regions ask for, if each has a constant `num_threads`. clang sizes the block for
/// such a clause only when the region is all that the kernel holds.
fn requested_block_size(rewrite: &Rewrite) -> Option<u32> {
    let regions = rewrite.draft.regions().outermost.into_iter().map(|(region, _)| region);
    let reductions = Reduction::all(&rewrite.draft).ok()?;
    let is_users = |region: &Region| {
        !reductions.iter().any(|each| each.across_teams && each.place.region == Some(*region))
    };
    let requests: Vec<u32> =
        regions.filter(is_users).map(Region::requested_threads).collect::<Option<_>>()?;
    Some(requests.into_iter().max()?.clamp(rewrite.target.warp_size, MAX_BLOCK_SIZE))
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
fn one_full_load(record_bytes: u64, registers: u32) -> Advice {
    let (most_teams, on_each) =
        (reduce::places_without_waiting(record_bytes), threads_with_registers(registers));
    let sizes = (BLOCK_SIZE..=MAX_BLOCK_SIZE).step_by(BLOCK_SIZE as usize).filter(|size| on_each % size == 0);
    let threads = sizes.clone().find(|size| PROCESSORS * on_each / size <= most_teams).or(sizes.max());
    let threads = threads.expect("the smallest size divides it");
    Advice { threads, iterations_per_team: threads, most_teams, whatever_thread_limit: false }
}

/// Records when teams of one warp suit a kernel that is one `distribute` loop around parallel regions.
fn prefer_small_teams(rewrite: &Rewrite, plans: &[Plan]) -> Option<()> {
    let (outer, inner): (Vec<&Plan>, Vec<&Plan>) = plans.iter().partition(|plan| plan.share.distribute);
    let [outer] = outer[..] else { return None };
    let free =
        !rewrite.draft.configuration.names_teams() && !rewrite.observed.teams && !rewrite.is_sequential();
    let shape = &outer.iterations.as_ref()?.shape;
    let regions = rewrite.draft.regions().outermost;
    let any_width = regions.iter().all(|(region, _)| shape.defines(region.enter) && region.has_whole_team());
    if !(free && any_width && rewrite.was_generic() && only_loop_has_effects(&rewrite.draft, shape)) {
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

/// Whether nothing happens once for each team, other than a reduction across them.
fn only_loop_has_effects(draft: &Draft, shape: &Loop) -> bool {
    let regions = draft.regions();
    draft.function.instructions().into_iter().all(|each| {
        let starts_loop =
            matches!(Runtime::of(each), Some(Runtime::StaticLoop { .. } | Runtime::HardwareThreads));
        let writes = draft.program.effects(each).contains(Effects::WRITES);
        shape.defines(each) || starts_loop || !writes || !regions.is_sequential(each)
    })
}
