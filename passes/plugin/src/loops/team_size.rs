//! Sizes the teams of a kernel whose parallel regions stand apart from any `distribute` loop.
//!
//! Many teams with short inner loops become one warp each, so that they need no block barriers. Few teams
//! become wider, so that they keep the GPU busy. No region gets more threads than it asks for.

use super::geometry::{BLOCK_SIZE, has_stock_size, more_teams, set_block_size};
use super::{Carried, Plan, freedom, weight};
use crate::team::{FEWEST_WARP_TEAMS, Rewrite, regions_with_observers};
use ompforge_gpu::MAX_BLOCK_SIZE;
use ompforge_llvm::{Expression, Op, Value};
use ompforge_openmp::{Advice, Draft, Globalized, Marker, Reduction, Region, Runtime, of_arguments_alone};

/// Longer inner loops keep a whole block busy, and its data stays in the cache between them.
const SHORT_LOOP: u32 = 1024;
/// The same for a lone loop with no reduction, which has no barriers to save.
const SHORT_LONE_LOOP: u32 = 256;
/// With this many, a warp each is enough however long their loops turn out.
const TEAMS_THAT_FILL_A_GPU: u32 = 8192;
/// Iterations for each team of one warp, and the blocks beyond which starting them is the larger cost.
const WARP_TEAM_ITERATIONS: u32 = 4;
const WARP_TEAM_BLOCKS: u32 = 16384;
/// With this much in registers for its reductions, a thread still fits the largest block.
const LIGHT_RECORD_BYTES: u64 = 32;
/// Every warp has a place in shared memory for each reduction.
const ALL_RECORDS_BYTES: u64 = 128;

pub fn choose(rewrite: &mut Rewrite, plans: &[Plan]) {
    if rewrite.is_sequential() {
        return;
    }
    let regions = users_regions(&rewrite.draft);
    let block_is_open = !follow_constant_requests(rewrite) && has_stock_size(rewrite);
    let names_threads = !block_is_open || !regions.iter().all(|region| region.has_whole_team());
    let carried = freedom::carried_by_anonymous_threads(rewrite, plans);
    let may_grow = carried.is_some_and(|carried| carried <= Carried::Leftovers);
    let may_shrink = match names_threads {
        true => carried == Some(Carried::Nothing) && !rewrite.observed.progress,
        false => !rewrite.observed.threads,
    };
    let small = may_shrink && prefer_small_teams(rewrite, plans, &regions).is_some();
    if small && block_is_open && !rewrite.draft.configuration.names_teams() {
        set_block_size(rewrite, BLOCK_SIZE);
        let iterations = WARP_TEAM_ITERATIONS * BLOCK_SIZE / rewrite.target.warp_size;
        rewrite.advice.push(Advice::Grid(more_teams(iterations, WARP_TEAM_BLOCKS)));
    }
    if may_grow && block_is_open && fits_largest_block(&rewrite.draft, plans) {
        let usual_threads = rewrite.draft.configuration.usual_team();
        set_block_size(rewrite, usual_threads);
        rewrite.draft.configuration.max_threads = MAX_BLOCK_SIZE.into();
        rewrite.advice.push(Advice::Widen { usual_threads, most_threads: MAX_BLOCK_SIZE });
    }
    let sees_team = rewrite.observed.hardware
        || rewrite.draft.runtime_calls().iter().any(|&(_, runtime)| runtime == Runtime::MaxThreads);
    if rewrite.was_generic() && !sees_team {
        drop_idle_threads(rewrite, &regions);
    }
}

/// Makes the region of an SPMD kernel a whole team if it has an unknown callee, so that one fork serves it.
pub fn fit_team_to_observers(rewrite: &Rewrite) {
    let draft = &rewrite.draft;
    if rewrite.observed.hardware
        && !rewrite.was_generic()
        && !regions_with_observers(draft, draft.function).is_empty()
    {
        drop_idle_threads(rewrite, &users_regions(draft));
    }
}

/// The outermost regions, other than that of a reduction across teams.
fn users_regions(draft: &Draft) -> Vec<Region> {
    let reductions = Reduction::all(draft).unwrap_or_default();
    let ours: Vec<Region> =
        reductions.iter().filter(|each| each.across_teams).filter_map(|each| each.place.region).collect();
    draft
        .regions()
        .outermost
        .into_iter()
        .map(|(region, _)| region)
        .filter(|each| !ours.contains(each))
        .collect()
}

/// Makes the block as large as the kernel's regions ask, if each has a constant `num_threads`. clang does
/// that only when the region is all that the kernel holds. Returns whether they have.
pub fn follow_constant_requests(rewrite: &mut Rewrite) -> bool {
    let constant = |region: Region| u32::try_from(region.requested_threads()?.as_int()?).ok();
    let requests: Option<Vec<u32>> = users_regions(&rewrite.draft).into_iter().map(constant).collect();
    let largest = requests.and_then(|all| all.into_iter().max());
    let size = largest.filter(|_| has_stock_size(rewrite) && rewrite.was_generic());
    size.inspect(|&size| set_block_size(rewrite, size.clamp(rewrite.target.warp_size, MAX_BLOCK_SIZE)))
        .is_some()
}

/// If all regions ask for the same number of threads, a team needs no others. Its barriers are then the
/// hardware's.
fn drop_idle_threads(rewrite: &Rewrite, regions: &[Region]) -> Option<()> {
    let request = regions.first()?.requested_threads()?;
    let shared = regions.iter().all(|region| region.requested_threads() == Some(request));
    let request = of_arguments_alone(request).filter(|_| shared)?;
    let b = rewrite.draft.function.prologue();
    Marker::MostThreads.call(&b, &[b.freeze(request.build(&b))]);
    let size = Marker::Size.get(&b);
    regions.iter().for_each(|region| region.set_width(size));
    Some(())
}

/// Whether a thread needs so few registers, and so little team memory, that 1,024 of them cost nothing.
fn fits_largest_block(draft: &Draft, plans: &[Plan]) -> bool {
    let shapes = plans.iter().filter(|plan| !plan.share.distribute).map(|plan| plan.iterations.as_ref());
    let light = shapes.into_iter().all(|each| each.is_some_and(|each| weight::is_moderate(&each.shape)));
    let is_threads_own = |object: &Value| object.has_tag(Globalized::TAG) && !Draft::is_team_object(*object);
    let bytes = |reduction: &Reduction| reduction.items.iter().map(|item| item.bytes).sum::<Option<u64>>();
    let records: Option<Vec<u64>> =
        Reduction::all(draft).ok().and_then(|all| all.iter().map(bytes).collect());
    let small = |all: Vec<u64>| {
        all.iter().all(|&each| each <= LIGHT_RECORD_BYTES) && all.iter().sum::<u64>() <= ALL_RECORDS_BYTES
    };
    light
        && !draft.kernel.function.has_flag("optnone")
        && !draft.function.with_op(Op::Alloca).iter().any(is_threads_own)
        && records.is_some_and(small)
}

/// Records when teams of one warp suit a kernel that is one `distribute` loop around parallel regions.
fn prefer_small_teams(rewrite: &Rewrite, plans: &[Plan], regions: &[Region]) -> Option<()> {
    let (outer, inner): (Vec<&Plan>, Vec<&Plan>) = plans.iter().partition(|plan| plan.share.distribute);
    let [outer] = outer[..] else { return None };
    let shape = &outer.iterations.as_ref()?.shape;
    let in_loop = rewrite.draft.regions().outermost.iter().all(|(region, _)| shape.defines(region.enter));
    // Under `num_teams`, exactly that many warps are teams.
    let may_regroup = match rewrite.draft.configuration.names_teams() {
        true => !rewrite.observed.teams && freedom::only_loop_has_effects(&rewrite.draft, shape),
        false => freedom::teams_are_anonymous(rewrite, outer),
    };
    if !(in_loop && rewrite.was_generic() && may_regroup) {
        return None;
    }
    let narrow = regions.iter().filter(|region| !region.has_whole_team());
    let requests: Vec<Expression> =
        narrow.map(|region| of_arguments_alone(region.requested_threads()?)).collect::<Option<_>>()?;
    let last = |plan: &Plan| of_arguments_alone(plan.share.last_iteration()?);
    let rows = last(outer)?;

    let b = rewrite.draft.function.prologue();
    let at_most = |last: Expression, count| b.ult(b.widen(b.freeze(last.build(&b))), b.widen(b.i32(count)));
    let known: Vec<Expression> = inner.iter().filter_map(|plan| last(plan)).collect();
    let reduces =
        rewrite.draft.runtime_calls().iter().any(|(_, each)| matches!(each, Runtime::Reduce { .. }));
    let (fewest, longest) = match (known.len() == inner.len(), reduces || regions.len() > 1) {
        (true, true) => (FEWEST_WARP_TEAMS, SHORT_LOOP),
        (true, false) => (FEWEST_WARP_TEAMS, SHORT_LONE_LOOP),
        (false, _) => (TEAMS_THAT_FILL_A_GPU, SHORT_LOOP),
    };
    let mut suits = b.not(at_most(rows, fewest - 1));
    for last in known {
        suits = b.and(suits, at_most(last, longest));
    }
    // Iterations that a static schedule gives to one thread then still go to one thread.
    for request in requests {
        suits = b.and(suits, b.is_zero(b.urem(b.freeze(request.build(&b)), b.i32(rewrite.target.warp_size))));
    }
    Marker::PreferSmallTeams.call(&b, &[suits]);
    Some(())
}
