//! Each permission: a kernel that gets it, and the least changes that must cost it.

use crate::examples::*;
use ompforge_abi::{Mode, Observes};
use ompforge_plan::facts::*;
use ompforge_plan::freedom::{self, Combined, Denial};

type Change<'a, T> = &'a dyn Fn(&mut T);

#[track_caller]
fn check<T: Clone>(facts: T, is_granted: impl Fn(&T) -> bool, near_misses: &[Change<T>]) {
    assert!(is_granted(&facts), "refused");
    for (number, change) in near_misses.iter().enumerate() {
        assert!(!is_granted(&with(facts.clone(), change)), "near miss {number} is granted");
    }
}

/// Any one of `seen` must cost the permission, and nothing else that a program can observe.
#[track_caller]
fn check_observations(kernel: Kernel, is_granted: impl Fn(&Kernel) -> bool, seen: Observes) {
    for observes in Observes::all() {
        assert_eq!(
            is_granted(&Kernel { observes, ..kernel.clone() }),
            !seen.contains(observes),
            "{observes:?}"
        );
    }
}

const THREADS: Observes = Observes::from_bits_retain(
    Observes::THREAD_NUMBER.bits()
        | Observes::REGION_SIZE.bits()
        | Observes::THREAD_LIMIT.bits()
        | Observes::HARDWARE.bits(),
);
const TEAMS: Observes = Observes::from_bits_retain(
    Observes::TEAM_NUMBER.bits()
        | Observes::TEAM_COUNT.bits()
        | Observes::BLOCK_MEMORY.bits()
        | Observes::HARDWARE.bits(),
);

fn of_construct<T>(kernel: &Kernel, ask: impl Fn(Combined) -> T) -> T {
    let inner: Vec<_> = kernel.loops.iter().enumerate().filter(|(_, each)| each.within == Some(0)).collect();
    ask(Combined { outer: &kernel.loops[0], inner: &inner })
}

fn fusion(kernel: &Kernel) -> Option<freedom::MayFuse> {
    of_construct(kernel, freedom::to_fuse)
}

#[test]
fn fusion_needs_open_chunks_and_forgetful_threads() {
    check(
        with(combined(), |it| body(it, 1).carried = Carried::Leftovers),
        |it| fusion(it).is_some(),
        &[
            &|it| it.loops[0].schedule = Schedule::Blocks,
            &|it| it.loops[0].schedule = Schedule::Chunks,
            &|it| it.loops[0].body = None,
            &|it| it.loops[1].schedule = Schedule::Chunks,
            &|it| it.loops[1].schedule = Schedule::Dynamic,
            &|it| it.loops[1].has_fixed_width = false,
            &|it| it.loops[1].body = None,
            &|it| it.loops[1].within = None,
            &|it| body(it, 1).carried = Carried::PartialResults,
            &|it| it.loops.push(it.loops[1].clone()),
        ],
    );
}

#[test]
fn one_share_keeps_named_chunks_and_firstprivate_values() {
    let ask = |it: &Kernel| of_construct(it, freedom::to_give_one_share);
    check(
        combined(),
        |it| ask(it).is_ok(),
        &[
            &|it| it.loops[0].schedule = Schedule::Chunks,
            &|it| it.loops[0].schedule = Schedule::Cyclic,
            &|it| it.loops[0].body = None,
            &|it| it.loops[1].within = None,
        ],
    );
    let carrying = with(combined(), |it| body(it, 1).carried = Carried::State);
    assert_eq!(ask(&carrying), Err(Denial::ThreadCarriesState));
    assert!(ask(&with(carrying, |it| it.loops[0].schedule = Schedule::Blocks)).is_ok());
}

#[test]
fn iterations_move_only_where_nobody_looks() {
    let evenly = |it: &Kernel| freedom::to_deal_evenly(it, fusion(it).unwrap()).is_some();
    check_observations(combined(), evenly, THREADS | TEAMS | Observes::CROWDING);
    let reordered = |it: &Kernel| freedom::to_reorder(it, fusion(it).unwrap()).is_some();
    check_observations(combined(), reordered, THREADS | TEAMS | Observes::PROGRESS);
}

#[test]
fn threads_become_teams_only_if_teams_are_anonymous() {
    let is_granted = |it: &Kernel| freedom::to_make_threads_teams(it).is_ok();
    check_observations(sequential(), is_granted, THREADS | TEAMS | Observes::PROGRESS | Observes::CROWDING);
    check(
        sequential(),
        is_granted,
        &[
            &|it| it.configuration.max_teams = -1,
            &|it| it.is_sequential = false,
            &|it| it.loops[0].schedule = Schedule::Chunks,
            &|it| it.loops[0].among = Among::Threads,
            &|it| it.loops.push(it.loops[0].clone()),
            &|it| body(it, 0).is_all_that_teams_do = false,
            &|it| body(it, 0).carried = Carried::PartialResults,
        ],
    );
}

#[test]
fn named_teams_all_run_unless_they_are_promised_nothing() {
    let dropped = |it: &Kernel| freedom::to_drop_teams(it).is_some();
    check_observations(combined(), dropped, Observes::HARDWARE);
    check(combined(), dropped, &[&|it| it.configuration.max_teams = 7]);

    let (named, idle) = (with(combined(), |it| it.configuration.max_teams = 7), |it: &Kernel| {
        freedom::to_leave_teams_idle(it, &it.loops[0]).is_some()
    });
    check_observations(named.clone(), idle, TEAMS);
    check(
        named,
        idle,
        &[
            &|it| it.loops[0].schedule = Schedule::Blocks,
            &|it| it.configuration.mode = Mode::Generic,
            &|it| body(it, 0).is_all_that_teams_do = false,
        ],
    );
}

#[test]
fn a_combined_launch_grows_only_if_threads_cannot_be_counted() {
    let resized = |it: &Kernel| freedom::to_resize_combined(it).is_some();
    check_observations(combined(), resized, THREADS | Observes::CROWDING);
    check(
        with(combined(), |it| body(it, 1).carried = Carried::PartialResults),
        resized,
        &[&|it| it.has_stock_size = false, &|it| it.configuration.max_teams = 1, &|it| {
            body(it, 1).carried = Carried::State
        }],
    );
    let more_teams = |it: &Kernel| freedom::to_add_combined_teams(it).is_some();
    check_observations(combined(), more_teams, THREADS | TEAMS | Observes::CROWDING);
    check(combined(), more_teams, &[&|it| body(it, 1).carried = Carried::State]);
}

#[test]
fn teams_widen_only_if_threads_are_anonymous() {
    let is_granted = |it: &Kernel| freedom::to_widen_teams(it).is_some();
    check_observations(nested(), is_granted, THREADS | Observes::CROWDING);
    check(
        nested(),
        is_granted,
        &[
            &|it| it.has_stock_size = false,
            &|it| it.regions = vec![requested(0, Quantity::Constant(64))],
            &|it| it.carried_by_threads = None,
            &|it| it.carried_by_threads = Some(Carried::PartialResults),
        ],
    );
}

#[test]
fn warps_become_teams_only_if_neither_can_be_told_apart() {
    let is_granted = |it: &Kernel| freedom::to_make_warps_teams(it).is_some();
    check_observations(nested(), is_granted, THREADS | TEAMS | Observes::PROGRESS | Observes::CROWDING);
    check(
        nested(),
        is_granted,
        &[
            &|it| it.configuration.mode = Mode::Spmd,
            &|it| it.loops.push(it.loops[0].clone()),
            &|it| body(it, 0).holds_every_region = false,
            &|it| body(it, 0).is_all_that_teams_do = false,
            &|it| body(it, 0).carried = Carried::State,
        ],
    );
    let named = with(nested(), |it| {
        (it.regions[0], it.configuration.max_teams) = (requested(0, Quantity::Argument), 9)
    });
    check_observations(named.clone(), is_granted, THREADS | TEAMS | Observes::PROGRESS | Observes::CROWDING);
    check(
        named,
        is_granted,
        &[
            &|it| it.carried_by_threads = Some(Carried::Leftovers),
            &|it| it.regions[0] = requested(0, Quantity::Geometric),
            &|it| it.regions[0] = Region::Conditional,
            &|it| body(it, 0).is_all_that_teams_do = false,
        ],
    );
}

#[test]
fn a_block_follows_only_constant_requests() {
    let kernel = with(nested(), |it| {
        it.regions = vec![requested(0, Quantity::Constant(64)), requested(1, Quantity::Constant(512))]
    });
    assert_eq!(freedom::to_follow_requests(&kernel).map(|(_, threads)| threads), Some(512));
    check(
        kernel,
        |it| freedom::to_follow_requests(it).is_some(),
        &[
            &|it| it.regions.push(Region::WholeTeam),
            &|it| it.regions.push(requested(2, Quantity::Argument)),
            &|it| it.has_stock_size = false,
            &|it| it.observes = Observes::CROWDING,
        ],
    );
}

#[test]
fn idle_threads_go_only_if_every_region_leaves_them_out() {
    let kernel = with(nested(), |it| it.regions = vec![requested(0, Quantity::Argument); 2]);
    let is_granted = |it: &Kernel| freedom::to_drop_idle_threads(it).is_some();
    check_observations(kernel.clone(), is_granted, Observes::HARDWARE | Observes::THREAD_LIMIT);
    check(
        kernel,
        is_granted,
        &[
            &|it| it.regions[1] = requested(1, Quantity::Argument),
            &|it| it.regions[1] = Region::WholeTeam,
            &|it| it.regions = vec![requested(0, Quantity::Varying)],
        ],
    );
}

#[test]
fn atomics_need_plain_updates_and_leave_to_round() {
    check(
        histogram(),
        |it| freedom::to_use_atomics(it, 0, true).is_some(),
        &[&|it| it.arrays[0].updates = None],
    );
    let integers =
        with(histogram(), |it| it.arrays[0].updates = Some(Updates { round: false, synchronize: true }));
    assert!(freedom::to_use_atomics(&histogram(), 0, false).is_none());
    assert!(freedom::to_use_atomics(&integers, 0, false).is_some());

    assert!(freedom::to_update_early(&histogram(), 0, None).is_some());
    assert!(freedom::to_update_early(&integers, 0, None).is_none());
    assert!(freedom::to_update_early(&integers, 0, freedom::to_use_atomics(&integers, 1, true)).is_some());
}

#[test]
fn a_mailbox_is_written_once_for_each_launch() {
    let totals = Totals { reduction: 0, repeats: false, parameters: 2 };
    let one_team = with(combined().configuration, |it| it.max_teams = 1);
    let facts = (with(histogram(), |it| it.totals = Some(totals)), one_team);
    check(
        facts,
        |(copies, configuration)| freedom::to_use_mailbox(copies, configuration).is_some(),
        &[&|it| it.1.max_teams = 0, &|it| it.0.totals = Some(Totals { repeats: true, ..totals }), &|it| {
            it.0.totals = Some(Totals { parameters: 0, ..totals })
        }],
    );
}

#[test]
fn the_stack_takes_only_what_one_thread_uses() {
    let local = Local {
        bytes: Some(4),
        is_teams: true,
        is_replicable: true,
        is_globalized: true,
        ..Local::default()
    };
    let locals = Locals { stack_takes_variable_lengths: true, ..Locals::default() };
    check(
        local,
        |it| freedom::to_use_stack(&nested(), &locals, it).is_some(),
        &[
            &|it| it.is_replicable = false,
            &|it| it.has_atomics = true,
            &|it| it.is_shown_to_others = true,
            &|it| it.bytes = None,
        ],
    );
}

#[test]
fn memory_passes_on_only_after_a_step() {
    let living = |first, last| Local { lifetime: Some((first, last)), ..Local::default() };
    let locals = Locals { all: vec![living(0, 2), living(3, 4)], ..Locals::default() };
    check(
        locals,
        |it| freedom::to_overlay(it, 0, 1).is_some(),
        &[&|it| it.all[1] = living(2, 4), &|it| it.all[0].lifetime = None, &|it| it.all.reverse()],
    );
}

#[test]
fn one_thread_runs_a_stretch_only_if_its_values_suit_all() {
    let stretch = Stretch { guards: 1, broadcast_bytes: 8, broadcasts_own_values: false };
    check(stretch, |it| freedom::to_guard_whole(it).is_some(), &[&|it| it.broadcasts_own_values = true]);
}

#[test]
fn chunks_are_drawn_only_if_no_result_shows_it_and_no_reset_holds_up_a_thread() {
    let balanced = |it: &Kernel| freedom::to_balance(it, &it.loops[1]).is_some();
    let with_balance = |repeats, reduces_inexactly| {
        with(nested(), |it| {
            it.loops[1].balance = Some(Balance { may_be_uneven: true, repeats, reduces_inexactly })
        })
    };
    assert!(!balanced(&nested()) && !balanced(&with_balance(false, true)));
    check_observations(with_balance(false, false), balanced, Observes::empty());
    check_observations(with_balance(true, false), balanced, Observes::PROGRESS | Observes::HARDWARE);
}

#[test]
fn helpers_take_a_threads_copy_only_along_with_its_teams() {
    let drop = freedom::to_drop_teams(&combined()).expect("it names no teams");
    check(
        histogram(),
        |it| freedom::to_leave_to_helpers(it, 0, drop).is_some(),
        &[
            &|it| it.arrays[0].stands_alone = false,
            &|it| it.arrays[1].stands_alone = false,
            &|it| it.arrays[0].folds_into = None,
            &|it| it.reductions[1].across_teams = false,
        ],
    );
}
