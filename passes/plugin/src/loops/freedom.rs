//! What may change about a loop's teams and threads, because no legal program can tell.
//!
//! A program sees them in four ways: it asks the runtime, it does something once in each of them, it
//! [carries](super::carried) a value between iterations, or it watches others run through atomics.

use super::Plan;
use super::carried::Carried;
use crate::team::Rewrite;
use ompforge_llvm::{Block, Loop, Value};
use ompforge_openmp::{Draft, Effects, IterationLoop, Reduction, Runtime};
use std::collections::HashSet;

/// Whether a kernel that is this one `distribute` loop may have more teams than its launch, in spite of
/// `OMP_NUM_TEAMS`, and may deal its iterations to them in any way.
pub fn teams_are_anonymous(rewrite: &Rewrite, distribute: &Plan) -> bool {
    let (draft, observed) = (&rewrite.draft, rewrite.observed);
    let leaves_no_trace = distribute.iterations.as_ref().is_some_and(|iterations| {
        only_loop_has_effects(draft, &iterations.shape)
            && Carried::by_team(draft, iterations) <= Carried::Leftovers
    });
    leaves_no_trace && !observed.teams && !observed.progress
}

/// Whether some teams of a combined construct may do nothing at all, in spite of `num_teams`.
pub fn teams_may_idle(rewrite: &Rewrite, distribute: &Plan) -> bool {
    let is_all = |iterations: &IterationLoop| only_loop_has_effects(&rewrite.draft, &iterations.shape);
    // `dist_schedule(static)` promises each team its part. With no clause, one team might get everything.
    distribute.share.has_default_chunks()
        && !rewrite.observed.teams
        && distribute.iterations.as_ref().is_some_and(is_all)
}

/// Whether a combined construct could find more threads in a team than `omp_get_max_threads` gave elsewhere.
pub fn may_count_threads(rewrite: &Rewrite, inner: Option<&Plan>) -> bool {
    let iterations = inner.and_then(|plan| plan.iterations.as_ref());
    rewrite.observed.threads
        || match iterations.map(|each| Carried::by_thread(&rewrite.draft, &[each])) {
            Some(Carried::State) => true,
            // A total over an unknown number of teams says nothing about one of them.
            Some(Carried::PartialResults) => rewrite.draft.configuration.names_teams(),
            _ => false,
        }
}

/// Whether nothing happens once for each team, other than a reduction across them.
pub fn only_loop_has_effects(draft: &Draft, shape: &Loop) -> bool {
    let regions = draft.regions();
    draft.function.instructions().into_iter().all(|each| {
        let starts_loop =
            matches!(Runtime::of(each), Some(Runtime::StaticLoop { .. } | Runtime::HardwareThreads));
        let writes = draft.program.effects(each).contains(Effects::WRITES);
        shape.defines(each) || starts_loop || !writes || !regions.is_sequential(each)
    })
}

/// What threads carry through their worksharing loops. `None` if they also act outside those, or ask
/// the runtime about each other.
pub fn carried_by_anonymous_threads(rewrite: &Rewrite, plans: &[Plan]) -> Option<Carried> {
    let draft = &rewrite.draft;
    let inner = plans.iter().filter(|plan| plan.share.place.crew().is_some());
    let loops: Vec<_> = inner.map(|plan| plan.iterations.as_ref()).collect::<Option<_>>()?;
    let reductions = Reduction::all(draft).ok()?;
    let in_loops = loops.iter().flat_map(|each| &each.shape.blocks);
    let shared_out: HashSet<Block> =
        in_loops.chain(reductions.iter().flat_map(|each| &each.combination)).copied().collect();

    let leaves_no_trace = |each: Value| match Runtime::of(each) {
        Some(runtime) => {
            matches!(runtime, Runtime::StaticLoop { .. } | Runtime::Reduce { .. } | Runtime::Barrier)
        }
        None => !draft.program.effects(each).contains(Effects::WRITES),
    };
    let blocks = draft.regions().outermost.into_iter().flat_map(|(_, blocks)| blocks);
    let mut in_each_thread = blocks.filter(|block| !shared_out.contains(block)).flat_map(Block::instructions);
    let anonymous = !loops.is_empty() && !rewrite.observed.threads && in_each_thread.all(leaves_no_trace);
    anonymous.then(|| Carried::by_thread(draft, &loops))
}
