//! Tunes the launch where the program names no geometry and cannot observe it.

use super::{Plan, Strategy, weight};
use crate::reduce;
use crate::team::Rewrite;
use ompforge_gpu::MAX_BLOCK_SIZE;
use ompforge_llvm::{Expression, Loop, Value};
use ompforge_openmp::{Effects, Marker, Runtime};

const BLOCK_SIZE: u32 = 256;
/// About as many threads as a large GPU runs at once.
const FULL_LOAD: u32 = 1 << 18;
/// Reduction variables up to this size leave a light loop enough registers at full occupancy.
const LIGHT_RECORD_BYTES: u64 = 32;
/// With fewer iterations than this, teams of one warp would leave a large GPU partly idle.
const MANY_ITERATIONS: u32 = 8192;
/// Longer inner loops keep a whole block busy, and its data stays in the cache between them.
const SHORT_INNER_LOOP: u32 = 1024;

pub fn choose(rewrite: &mut Rewrite, plans: &[Plan]) {
    let opens_once =
        plans.iter().any(|plan| matches!(plan.strategy, Strategy::FusedOuter(_) | Strategy::OneShare));
    // Such a kernel is that one loop, so its teams differ only in which iterations they run.
    let anonymous_teams = opens_once && !rewrite.was_generic() && !rewrite.observed.teams;
    rewrite.may_drop_teams |= anonymous_teams;

    let mut inner_loops =
        plans.iter().filter(|plan| !plan.share.distribute).map(|plan| plan.iterations.as_ref());
    let only_loop = inner_loops.next().flatten().filter(|_| opens_once && plans.len() == 2);
    let light = only_loop.is_some_and(|it| weight::is_light(&it.shape))
        && !rewrite.draft.kernel.function.has_flag("optnone");
    let record_bytes = reduce::bytes_across_teams(&rewrite.draft);
    rewrite.wants_full_occupancy = light && record_bytes <= LIGHT_RECORD_BYTES && crate::knob("CAP", 1) == 1;

    // A thread_limit of the same value reaches the launch from the host, and still holds.
    let stock_size = rewrite.draft.configuration.max_threads == rewrite.target.stock_block_size().into();
    let free = stock_size && !rewrite.observed.threads;
    let mut size = BLOCK_SIZE;
    if light && record_bytes > 0 {
        // One full load of the GPU, in few enough teams that none has to wait to hand in its result.
        let places = reduce::places_without_waiting(record_bytes);
        let teams = 1 << places.min(FULL_LOAD / BLOCK_SIZE).ilog2();
        let widen = free && record_bytes <= 2 * LIGHT_RECORD_BYTES;
        size = if widen { (FULL_LOAD / teams).min(MAX_BLOCK_SIZE) } else { BLOCK_SIZE };
        rewrite.limit_teams(crate::knob("TEAMS", if widen { teams } else { FULL_LOAD / BLOCK_SIZE }));
    }
    if free && (opens_once || prefer_small_teams(rewrite, plans).is_some()) {
        let size = crate::knob("BLOCK", size).into();
        (rewrite.draft.configuration.min_threads, rewrite.draft.configuration.max_threads) = (size, size);
    }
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
        suits = b.and(
            suits,
            below(known, crate::knob(if inner.len() > 1 { "SHORTM" } else { "SHORT" }, SHORT_INNER_LOOP)),
        );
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
