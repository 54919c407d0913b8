//! What may change about a kernel, because no legal program can tell.
//!
//! A program sees its teams and threads in four ways: it asks the runtime, it does something once in each
//! of them, it [carries](Carried) a value between iterations, or it watches others run through atomics.
//!
//! Each answer is a permission that only this file can make:
//!
//! ```compile_fail,E0423
//! let forged = ompforge_plan::freedom::MayDropTeams(());
//! ```

use crate::facts::{
    Among, Body, Carried, Copies, Kernel, Local, Locals, Loop, Region, Schedule, Stretch, Totals,
};
use ompforge_abi::{Configuration, Observes};

macro_rules! permissions {
    ($($(#[$meaning:meta])* $name:ident($subject:ty);)*) => {$(
        $(#[$meaning])*
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub struct $name($subject);
    )*};
}

permissions! {
    /// A combined construct becomes one loop over the threads of all teams. Holds its inner loop.
    MayFuse(usize);
    /// A team takes its part of a combined construct in one piece, in a region that opens once.
    MayGiveOneShare(());
    /// Some threads of a team get no iterations although the loop has enough.
    MayDealEvenly(());
    /// The iterations of a fused loop are numbered in another order, or overlap within a thread.
    MayReorder(());
    /// Threads take a loop's chunks from a counter. Holds whether they first wait for each other, to reset it.
    MayBalance(bool);
    /// A warp takes the place of a thread in this loop, and its lanes share the row in the body.
    MayShareRows(usize);
    /// Every thread acts as a team of its own.
    MayMakeThreadsTeams(());
    /// Every warp acts as a team of its own. Holds the loop among teams.
    MayMakeWarpsTeams(usize);
    /// Fewer teams run than were launched.
    MayDropTeams(());
    /// The host launches other teams than libomptarget would.
    MayAddTeams(());
    /// The block has another size than clang gave it.
    MayResizeBlock(());
    /// The host launches larger blocks when it has few teams.
    MayWidenTeams(());
    /// A team has only as many threads as its regions ask for.
    MayDropIdleThreads(());
    /// The first thread alone takes the branches of a stretch.
    MayGuardWhole(());
    /// An array's private copies give way to atomic updates.
    MayUseAtomics(());
    /// Those updates reach the outer copy before the region ends.
    MayUpdateEarly(());
    /// Blocks that are no team fill this array's copies before any team starts, and fold them after the last.
    MayLeaveToHelpers(usize);
    /// The parameters that take a total stay in host memory.
    MayUseMailbox(Totals);
    /// A local lies on a thread's own stack.
    MayUseStack(());
    /// This local takes over another's memory.
    MayOverlay(usize);
}

impl MayFuse {
    pub fn inner(self) -> usize {
        self.0
    }
}

impl MayBalance {
    pub fn resets(self) -> bool {
        self.0
    }
}

impl MayMakeWarpsTeams {
    pub fn outer(self) -> usize {
        self.0
    }
}

impl MayShareRows {
    pub fn outer(self) -> usize {
        self.0
    }
}

impl MayLeaveToHelpers {
    pub fn array(self) -> usize {
        self.0
    }
}

impl MayUseMailbox {
    pub fn parameters(self) -> u64 {
        self.0.parameters
    }

    pub fn reduction(self) -> usize {
        self.0.reduction
    }
}

impl MayOverlay {
    pub fn local(self) -> usize {
        self.0
    }
}

/// Why a permission is withheld.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Denial {
    /// The kernel has another shape, or its clauses have decided.
    Inapplicable,
    TeamsAreDistinct,
    ThreadCarriesState,
}

const THREADS: Observes = Observes::THREAD_NUMBER
    .union(Observes::REGION_SIZE)
    .union(Observes::THREAD_LIMIT)
    .union(Observes::HARDWARE);
const TEAMS: Observes =
    Observes::TEAM_NUMBER.union(Observes::TEAM_COUNT).union(Observes::BLOCK_MEMORY).union(Observes::HARDWARE);

fn is_blind_to(kernel: &Kernel, these: Observes) -> bool {
    !kernel.observes.intersects(these)
}

/// Whether more threads at once could exhaust the heap, or wait longer for the runtime's locks.
pub fn launch_must_stay(kernel: &Kernel) -> bool {
    kernel.observes.contains(Observes::CROWDING)
}

// Loops

/// A loop among teams with the loops that share out its chunks, of which a combined construct has one.
#[derive(Clone, Copy)]
pub struct Combined<'a> {
    pub outer: &'a Loop,
    pub inner: &'a [(usize, &'a Loop)],
}

impl Combined<'_> {
    pub fn carried_by_thread(self) -> Carried {
        let bodies = self.inner.iter().filter_map(|(_, each)| each.body.as_ref());
        bodies.map(|body| body.carried).max().unwrap_or_default()
    }
}

/// With a chunk as wide as the region, both `static` and `static, 1` give each thread one iteration of it.
/// A `firstprivate` value starts anew with each chunk.
pub fn to_fuse(construct: Combined) -> Option<MayFuse> {
    let &[(index, inner)] = construct.inner else { return None };
    let is_ours_to_deal = construct.outer.schedule == Schedule::Open && construct.outer.body.is_some();
    let one_each = matches!(inner.schedule, Schedule::Cyclic | Schedule::Blocks) && inner.has_fixed_width;
    let forgets = inner.body.as_ref()?.carried <= Carried::Leftovers;
    (is_ours_to_deal && one_each && forgets).then_some(MayFuse(index))
}

pub fn to_give_one_share(construct: Combined) -> Result<MayGiveOneShare, Denial> {
    match construct.outer.schedule {
        _ if construct.inner.is_empty() || construct.outer.body.is_none() => Err(Denial::Inapplicable),
        Schedule::Open if construct.carried_by_thread() == Carried::State => Err(Denial::ThreadCarriesState),
        Schedule::Open | Schedule::Blocks => Ok(MayGiveOneShare(())),
        _ => Err(Denial::Inapplicable),
    }
}

pub fn to_deal_evenly(kernel: &Kernel, _: MayFuse) -> Option<MayDealEvenly> {
    (is_blind_to(kernel, THREADS | TEAMS) && !launch_must_stay(kernel)).then_some(MayDealEvenly(()))
}

/// No program may count on which of several teams gets an iteration, unless it can see that.
pub fn to_reorder(kernel: &Kernel, _: MayFuse) -> Option<MayReorder> {
    is_blind_to(kernel, THREADS | TEAMS | Observes::PROGRESS).then_some(MayReorder(()))
}

/// A reduction must give the same bits on every run. A barrier that the program has not written could hold up a
/// thread for which another is waiting.
pub fn to_balance(kernel: &Kernel, it: &Loop) -> Option<MayBalance> {
    let balance = it.balance.filter(|balance| !balance.reduces_inexactly)?;
    (!balance.repeats || is_blind_to(kernel, Observes::PROGRESS | Observes::HARDWARE))
        .then_some(MayBalance(balance.repeats))
}

/// A loop whose iterations are ours to deal to single threads.
#[derive(Clone, Copy)]
pub enum Dealt {
    Fused(MayFuse),
    Spread(MayMakeThreadsTeams, usize),
}

/// The other lanes then only repeat what the first one does, and help with the row.
pub fn to_share_rows(kernel: &Kernel, dealt: Dealt) -> Option<MayShareRows> {
    let index = match dealt {
        Dealt::Fused(fusion) => fusion.inner(),
        Dealt::Spread(_, index) => index,
    };
    kernel.loops[index].body.as_ref()?.row.as_ref()?;
    is_blind_to(kernel, THREADS | TEAMS | Observes::PROGRESS).then_some(MayShareRows(index))
}

// Teams

/// Whether a kernel that is this one loop may have more teams than its launch, in spite of `OMP_NUM_TEAMS`,
/// and may deal its iterations to them in any way.
fn teams_are_anonymous(kernel: &Kernel, body: &Body) -> bool {
    body.is_all_that_teams_do
        && body.carried <= Carried::Leftovers
        && is_blind_to(kernel, TEAMS | Observes::PROGRESS)
}

/// For a kernel that is one `distribute` loop with no parallel region.
pub fn to_make_threads_teams(kernel: &Kernel) -> Result<MayMakeThreadsTeams, Denial> {
    let [(_, only)] = kernel.static_loops().collect::<Vec<_>>()[..] else { return Err(Denial::Inapplicable) };
    let is_open = only.among == Among::Teams
        && matches!(only.schedule, Schedule::Open | Schedule::Blocks)
        && !kernel.configuration.names_teams()
        && !launch_must_stay(kernel);
    let is_simple = kernel.is_sequential && is_blind_to(kernel, THREADS | TEAMS);
    let body = only.body.as_ref().filter(|_| is_open && is_simple).ok_or(Denial::Inapplicable)?;
    teams_are_anonymous(kernel, body).then_some(MayMakeThreadsTeams(())).ok_or(Denial::TeamsAreDistinct)
}

/// Without `num_teams`, any number of teams is right.
pub fn to_drop_teams(kernel: &Kernel) -> Option<MayDropTeams> {
    (is_blind_to(kernel, Observes::HARDWARE) && !kernel.configuration.names_teams())
        .then_some(MayDropTeams(()))
}

/// In spite of `num_teams`, for an SPMD kernel, which is this one combined construct.
pub fn to_leave_teams_idle(kernel: &Kernel, outer: &Loop) -> Option<MayDropTeams> {
    // `dist_schedule(static)` promises each team its part. With no clause, one team might get everything.
    let is_promised = outer.schedule != Schedule::Open;
    let leaves_no_trace = outer.body.as_ref()?.is_all_that_teams_do && is_blind_to(kernel, TEAMS);
    (!kernel.is_generic() && !is_promised && leaves_no_trace).then_some(MayDropTeams(()))
}

// The launch of a combined construct

/// The body of a combined construct that is the kernel's only pair of loops.
pub fn only_inner_body(kernel: &Kernel) -> Option<&Body> {
    let loops: Vec<&Loop> = kernel.static_loops().map(|(_, each)| each).collect();
    loops.iter().find(|each| each.among == Among::Threads).filter(|_| loops.len() == 2)?.body.as_ref()
}

/// Whether the program could find more threads in a team than `omp_get_max_threads` gave elsewhere.
fn may_count_threads(kernel: &Kernel) -> bool {
    !is_blind_to(kernel, THREADS)
        || match only_inner_body(kernel).map(|body| body.carried) {
            Some(Carried::State) => true,
            // A total over an unknown number of teams says nothing about one of them.
            Some(Carried::PartialResults) => kernel.configuration.names_teams(),
            _ => false,
        }
}

/// A `thread_limit` of the stock size reaches the launch from the host, and still holds.
fn block_is_open(kernel: &Kernel) -> bool {
    kernel.has_stock_size && !launch_must_stay(kernel) && to_follow_requests(kernel).is_none()
}

pub fn to_resize_combined(kernel: &Kernel) -> Option<MayResizeBlock> {
    (block_is_open(kernel) && !may_count_threads(kernel)).then_some(MayResizeBlock(()))
}

pub fn to_add_combined_teams(kernel: &Kernel) -> Option<MayAddTeams> {
    (!launch_must_stay(kernel) && !may_count_threads(kernel) && is_blind_to(kernel, TEAMS))
        .then_some(MayAddTeams(()))
}

// The size of a team whose regions stand apart

/// Returns the most threads that a region asks for, if each has a constant `num_threads`. clang sizes the
/// block by that only when the region is all that the kernel holds.
pub fn to_follow_requests(kernel: &Kernel) -> Option<(MayResizeBlock, u32)> {
    let constant = |region: &Region| u32::try_from(region.request()?.value.constant()?).ok();
    let most = kernel.regions.iter().map(constant).collect::<Option<Vec<_>>>()?.into_iter().max()?;
    (kernel.has_stock_size && kernel.is_generic() && !launch_must_stay(kernel))
        .then_some((MayResizeBlock(()), most))
}

fn carried_by_anonymous_threads(kernel: &Kernel) -> Option<Carried> {
    kernel.carried_by_threads.filter(|_| is_blind_to(kernel, THREADS))
}

pub fn to_widen_teams(kernel: &Kernel) -> Option<MayWidenTeams> {
    (block_is_open(kernel) && carried_by_anonymous_threads(kernel)? <= Carried::Leftovers)
        .then_some(MayWidenTeams(()))
}

/// For a generic kernel that is one `distribute` loop around parallel regions. The launch must also find
/// each `num_threads` to be whole warps, so that the iterations of one thread stay in one thread.
pub fn to_make_warps_teams(kernel: &Kernel) -> Option<MayMakeWarpsTeams> {
    let among_teams = kernel.static_loops().filter(|(_, each)| each.among == Among::Teams);
    let [(index, outer)] = among_teams.collect::<Vec<_>>()[..] else { return None };
    let body = outer.body.as_ref().filter(|body| body.holds_every_region)?;

    let mut narrow = kernel.regions.iter().filter(|&&region| region != Region::WholeTeam);
    let names_threads = !block_is_open(kernel) || narrow.clone().next().is_some();
    let may_shrink = match names_threads {
        true => {
            carried_by_anonymous_threads(kernel) == Some(Carried::Nothing)
                && is_blind_to(kernel, Observes::PROGRESS)
        }
        false => is_blind_to(kernel, THREADS),
    };
    // Under `num_teams`, exactly that many warps are teams.
    let may_regroup = match kernel.configuration.names_teams() {
        true => body.is_all_that_teams_do && is_blind_to(kernel, TEAMS),
        false => teams_are_anonymous(kernel, body),
    };
    let can_check = narrow.all(|region| region.request().is_some_and(|request| request.value.is_uniform()));
    let is_open = kernel.is_generic() && !kernel.is_sequential && !launch_must_stay(kernel);
    (is_open && may_shrink && may_regroup && can_check).then_some(MayMakeWarpsTeams(index))
}

pub fn to_reshape_for_warps(kernel: &Kernel, _: MayMakeWarpsTeams) -> Option<(MayResizeBlock, MayAddTeams)> {
    (block_is_open(kernel) && !kernel.configuration.names_teams())
        .then_some((MayResizeBlock(()), MayAddTeams(())))
}

/// If all regions ask for the same number of threads, only a sequential part could see the others.
pub fn to_drop_idle_threads(kernel: &Kernel) -> Option<MayDropIdleThreads> {
    let request = kernel.regions.first()?.request().filter(|request| request.value.is_uniform())?;
    let all_agree = kernel.regions.iter().all(|region| region.request() == Some(request));
    // The runtime's fork tells an SPMD kernel's unknown callees the region's width.
    let is_unseen = match kernel.is_generic() {
        true => is_blind_to(kernel, Observes::HARDWARE | Observes::THREAD_LIMIT),
        false => kernel.has_observers,
    };
    (all_agree && is_unseen).then_some(MayDropIdleThreads(()))
}

// Sequential parts

/// The other threads ran a stretch only for its values.
pub fn to_guard_whole(stretch: &Stretch) -> Option<MayGuardWhole> {
    (!stretch.broadcasts_own_values).then_some(MayGuardWhole(()))
}

// Reductions

/// An update may as well start from the operator's identity and be merged in later.
pub fn to_use_atomics(copies: &Copies, array: usize, may_round: bool) -> Option<MayUseAtomics> {
    let updates = copies.arrays[array].updates?;
    (may_round || !updates.round).then_some(MayUseAtomics(()))
}

/// Nothing can read an outer copy that has itself given way to atomics.
pub fn to_update_early(
    copies: &Copies,
    array: usize,
    outer: Option<MayUseAtomics>,
) -> Option<MayUpdateEarly> {
    (outer.is_some() || !copies.arrays[array].updates?.synchronize).then_some(MayUpdateEarly(()))
}

/// Nobody knows how many copies a reduction has, so one that no thread came to use does no harm. Only the end of
/// `teams` promises a total, so a thread's copy can wait only if its team's does.
pub fn to_leave_to_helpers(copies: &Copies, array: usize, _: MayDropTeams) -> Option<MayLeaveToHelpers> {
    let it = copies.arrays[array];
    let is_teams = |array: usize| copies.reductions[copies.arrays[array].reduction].across_teams;
    let outer_waits = |outer: usize| is_teams(outer) && copies.arrays[outer].stands_alone;
    (it.stands_alone && (is_teams(array) || it.folds_into.is_some_and(outer_waits)))
        .then_some(MayLeaveToHelpers(array))
}

/// The parameters must be touched once for each launch.
pub fn to_use_mailbox(copies: &Copies, configuration: &Configuration) -> Option<MayUseMailbox> {
    let totals = copies.totals.filter(|totals| totals.parameters != 0)?;
    let is_once =
        copies.reductions[totals.reduction].across_teams || (configuration.max_teams == 1 && !totals.repeats);
    is_once.then_some(MayUseMailbox(totals))
}

// Locals

/// Whether a local must exist once for all the threads of a team.
pub fn must_be_shared(kernel: &Kernel, local: &Local) -> bool {
    local.is_teams && !kernel.is_sequential && !local.is_replicable
}

/// GPUs have no atomics on the stack, and no thread can reach another's.
pub fn to_use_stack(kernel: &Kernel, locals: &Locals, local: &Local) -> Option<MayUseStack> {
    let is_possible = match local.bytes {
        Some(_) => !local.has_atomics && !local.is_shown_to_others,
        None => !local.is_globalized && locals.stack_takes_variable_lengths,
    };
    (is_possible && !must_be_shared(kernel, local)).then_some(MayUseStack(()))
}

pub fn to_overlay(locals: &Locals, earlier: usize, later: usize) -> Option<MayOverlay> {
    let ((_, last), (first, _)) = (locals.all[earlier].lifetime?, locals.all[later].lifetime?);
    (last < first).then_some(MayOverlay(later))
}
