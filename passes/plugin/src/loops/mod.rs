//! `omp-loops`: worksharing loops without the runtime.
//!
//! ```text
//! for (chunk of this team)                      for (i = team * threads + thread; i <= last;
//!   parallel for (i in chunk) body(i);    =>         i += teams * threads) body(i);
//! ```
//!
//! The two loops of a combined construct fuse when the program names no `dist_schedule`, the region's width
//! is the same in every team, and a thread carries nothing between its iterations. A loop whose shape is not clang's usual one keeps that
//! shape and only has its bounds computed inline.

mod bounds;
mod carried;
mod dealing;
mod division;
mod freedom;
mod geometry;
mod host;
mod interchange;
mod quotient;
mod strided;
mod strides;
mod team_size;
mod weight;

pub use host::set_geometry;
pub use strided::settle_unrolling;
pub use weight::calls_only_light_functions;

use crate::reduce;
use crate::team::Rewrite;
use carried::Carried;
use dealing::{Dealing, spread};
use ompforge_llvm::{Builder, Dominators, Expression, Loop};
use ompforge_openmp::{Dispatch, IterationLoop, Marker, Refusal, Runtime, Schedule, Workshare};
use ompforge_options::Pass;

enum Strategy {
    /// clang's own loops, on bounds computed inline.
    AsWritten,
    /// One contiguous share for each team, in a region that opens once.
    OneShare,
    /// Hands the whole range to the inner loop, whose region has this width.
    FusedOuter(Expression, Dealing),
    /// Strides over the threads of all teams.
    FusedInner(Dealing),
    /// Strides over the threads of one region.
    Strided,
    /// A `distribute` with no parallel region that strides over threads, each acting as a team.
    Spread,
}

struct Plan {
    share: Workshare,
    iterations: Option<IterationLoop>,
    strategy: Strategy,
}

pub fn lower(rewrite: &mut Rewrite) -> Result<(), Refusal> {
    team_size::fit_team_to_observers(rewrite);
    let dispatches = Dispatch::all(&rewrite.draft)?;
    let mut plans = plan(rewrite, &dispatches)?;
    if rewrite.options.enabled(Pass::Loops) {
        if !rewrite.observed.crowding {
            geometry::spread_over_threads(rewrite, &mut plans);
            geometry::choose(rewrite, &plans);
        } else if let Some(first) = plans.first() {
            let text = "the launch keeps its stock size, because more threads at once could exhaust the heap or \
                        wait longer for the runtime's locks; use local arrays and atomics instead";
            rewrite.missed("OF117", first.share.call, text);
        }
    }
    let may_reorder = !rewrite.observed.any() && !rewrite.observed.progress;
    // Control flow changes last, since the plans hold lists of blocks.
    plans.iter().for_each(|plan| apply(rewrite, plan, may_reorder));
    plans.iter().filter_map(loop_over_chunks).for_each(strided::run_once);
    plans.iter().for_each(|plan| plan.share.call.erase());
    for dispatch in &dispatches {
        rewrite.made("OF112", dispatch.start, "chunks are dealt to threads in turn, with no runtime or heap");
        bounds::dispatch(dispatch);
    }

    Ok(())
}

fn plan(rewrite: &mut Rewrite, dispatches: &[Dispatch]) -> Result<Vec<Plan>, Refusal> {
    let dominators = Dominators::of(rewrite.draft.function);
    let tuned = rewrite.options.enabled(Pass::Loops);
    let single = |share: Workshare| {
        let iterations = share.iteration_loop(&dominators).filter(|_| tuned);
        let strided = !share.distribute && share.has_single_chunks() && iterations.is_some();
        Plan { share, iterations, strategy: if strided { Strategy::Strided } else { Strategy::AsWritten } }
    };
    let mut plans: Vec<Plan> = Workshare::all(&rewrite.draft)?.into_iter().map(single).collect();
    // Neighbouring iterations tend to update the same element, which a thread can then keep in a register.
    let wants_neighbours = reduce::has_long_arrays(&rewrite.draft);
    let asks_for_team = rewrite.draft.runtime_calls().iter().any(|&(_, each)| each == Runtime::TeamNum);
    for outer in (0..plans.len()).filter(|&index| plans[index].share.distribute).collect::<Vec<_>>() {
        let share = &plans[outer].share;
        let inner =
            plans.iter().position(|inner| !inner.share.distribute && share.is_combined_with(&inner.share));
        let combined =
            inner.is_some() || dispatches.iter().any(|inner| share.is_combined_with_dispatch(inner));
        let ours_to_choose = share.has_default_chunks();
        if !combined
            || plans[outer].iterations.is_none()
            || !(ours_to_choose || share.schedule == Schedule::Blocks)
        {
            continue;
        }
        let inner_loop = inner.and_then(|inner| plans[inner].iterations.as_ref());
        let carried = inner_loop.map_or(Carried::Nothing, |each| Carried::by_thread(&rewrite.draft, &[each]));
        let may_fuse = ours_to_choose && !wants_neighbours;
        let fusion = inner
            .filter(|_| may_fuse && carried <= Carried::Leftovers)
            .and_then(|i| Some((i, fused_width(&plans[i])?)));
        let in_blocks = |inner: usize| plans[inner].share.schedule == Schedule::Blocks;
        match fusion {
            Some((inner, width)) => {
                let is_long = |each: &IterationLoop| weight::runs_a_loop(&each.shape, rewrite.draft.program);
                let evenly = !rewrite.observed.any()
                    && !rewrite.observed.crowding
                    && plans[inner].iterations.as_ref().is_some_and(is_long);
                let dealing = if evenly { Dealing::Evenly } else { Dealing::OneForEachThread };
                plans[outer].strategy = Strategy::FusedOuter(width, dealing);
                plans[inner].strategy = Strategy::FusedInner(dealing);
            }
            None if ours_to_choose && carried == Carried::State => {
                let text = "the loops are not fused, because a thread carries a firstprivate value from one \
                            iteration to the next; declare the variable inside the loop";
                rewrite.missed("OF116", share.call, text);
            }
            // A program that looks at team numbers gets the chunks that it is used to.
            None if may_fuse && asks_for_team => {}
            // In a long share, `schedule(static)` would put neighbouring threads far apart.
            None if may_fuse && carried == Carried::PartialResults && inner.is_some_and(in_blocks) => {}
            None => plans[outer].strategy = Strategy::OneShare,
        }
    }
    Ok(plans)
}

/// With a chunk as wide as the region, both `static` and `static, 1` give each thread one iteration of it.
fn fused_width(inner: &Plan) -> Option<Expression> {
    inner.iterations.as_ref()?;
    let one_each = inner.share.has_single_chunks() || inner.share.schedule == Schedule::Blocks;
    Expression::of_arguments(inner.share.place.crew().filter(|_| one_each)?.width())
}

fn apply(rewrite: &mut Rewrite, plan: &Plan, may_reorder: bool) {
    let (share, b) = (&plan.share, Builder::before(plan.share.call));
    let range = bounds::Range::load(&b, share);
    let (team, teams) = (Marker::Team.get(&b), Marker::Teams.get(&b));
    let warp = rewrite.target.warp_size;
    let (thread, width) = share.place.thread_and_width(&b);
    let (member, members) = if share.distribute { (team, teams) } else { (thread, width) };
    match (&plan.strategy, share.schedule, &plan.iterations) {
        (Strategy::FusedOuter(width, dealing), ..) => bounds::whole_range(
            &b,
            share,
            &range,
            dealing.lanes(&b, &range, width.build(&b), warp),
            team,
            teams,
        ),
        (Strategy::FusedInner(dealing), _, Some(iterations)) => {
            let progression = dealing.progression(&b, &range, [thread, width], warp);
            let unroll = strided::gains_from_unrolling(&iterations.shape);
            if may_reorder && interchange::for_coalescing(iterations, &range, share.signed) {
                rewrite.made(
                    "OF115",
                    share.call,
                    "loop order changed, so that neighbouring threads touch neighbouring elements",
                );
            }
            strided::stride(&b, share, iterations, &range, progression, unroll);
            rewrite.made("OF110", share.call, "distribute and parallel for fused into one grid-stride loop");
        }
        (Strategy::Strided, _, Some(iterations)) => {
            // A trip count that differs from row to row is usually too short for unrolling to pay.
            let uniform = share.last_iteration().and_then(Expression::of_arguments).is_some();
            let unroll =
                (uniform || !rewrite.was_generic()) && strided::gains_from_unrolling(&iterations.shape);
            strided::stride(&b, share, iterations, &range, [b.widen(thread), b.widen(width)], unroll);
        }
        (Strategy::Spread, _, Some(iterations)) => {
            strided::stride(&b, share, iterations, &range, spread(&b, &range), false);
            rewrite.made(
                "OF114",
                share.call,
                "every thread acts as a team, since the loop opens no parallel region",
            );
        }
        (Strategy::AsWritten, Schedule::Chunks(size), iterations) => {
            let stride = bounds::chunks(&b, share, &range, size, member, members);
            let chunk_loop = iterations.as_ref().and_then(|iterations| iterations.chunk_loop.as_ref());
            chunk_loop.inspect(|shape| bounds::stop_at_end(share, &range, stride, shape));
        }
        _ => bounds::blocks(&b, share, &range, member, members),
    }
    if plan
        .iterations
        .as_ref()
        .is_some_and(|iterations| division::replace(&iterations.shape, iterations.counter, share.signed))
    {
        rewrite.made("OF111", share.call, "divisions of the loop counter moved out of the loop");
    }
}

/// The loop of clang's that a strategy leaves with only one round.
fn loop_over_chunks(plan: &Plan) -> Option<&Loop> {
    let iterations = plan.iterations.as_ref()?;
    match plan.strategy {
        Strategy::FusedOuter(..) | Strategy::OneShare => Some(&iterations.shape),
        Strategy::FusedInner(_) | Strategy::Strided | Strategy::Spread => iterations.chunk_loop.as_ref(),
        Strategy::AsWritten => None,
    }
}
