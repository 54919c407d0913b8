//! What holds of every plan, on seeded random facts. A failure names its seed.

use crate::examples::{DEFAULTS, body, with};
use crate::random;
use fastrand::Rng;
use ompforge_abi::{LaunchShape, MAX_BLOCK_SIZE, Observes};
use ompforge_plan::facts::*;
use ompforge_plan::plan::{Dealing, Launch, Plan, Reductions, Settings, Shape, Strategy};
use ompforge_plan::{Card, cost};
use std::collections::BTreeSet;

const SEEDS: u64 = 5000;

fn cases() -> impl Iterator<Item = (u64, Rng, Kernel, Card)> {
    (0..SEEDS).map(|seed| {
        let mut random = Rng::with_seed(seed);
        let (kernel, card) = (random::kernel(&mut random), random::card(&mut random));
        (seed, random, kernel, card)
    })
}

/// The names of the liberties that a plan takes with teams, threads and the order of iterations.
fn liberties(Plan { loops, launch, .. }: &Plan) -> BTreeSet<&'static str> {
    let has = |is_it: fn(&Strategy) -> bool| loops.iter().any(is_it);
    let all = [
        ("fusion", has(|each| matches!(each, Strategy::FusedOuter(..)))),
        ("evenly", has(|each| matches!(each, Strategy::FusedOuter(_, Dealing::Evenly(..))))),
        ("reordered", has(|each| matches!(each, Strategy::FusedInner { fastest: Some(_), .. }))),
        ("threads as teams", launch.threads_as_teams.is_some()),
        ("warp teams", launch.warp_teams.is_some()),
        ("block", launch.block.is_some()),
        ("grid", launch.grid.is_some()),
        ("spread out", launch.spread_out.is_some()),
        ("widened", launch.widened.is_some()),
        ("idle threads", launch.drops_idle_threads.is_some()),
        ("fewer teams", launch.may_drop_teams.is_some()),
    ];
    all.into_iter().filter(|&(_, is_taken)| is_taken).map(|(name, _)| name).collect()
}

fn taken(kernel: &Kernel, card: &Card) -> BTreeSet<&'static str> {
    liberties(&cost::plan_kernel(kernel, card, DEFAULTS))
}

#[test]
fn the_random_kernels_take_every_liberty() {
    assert_eq!(
        cases().flat_map(|(_, _, kernel, card)| taken(&kernel, &card)).collect::<BTreeSet<_>>().len(),
        11
    );
}

#[test]
fn a_program_that_sees_more_never_gets_more() {
    let is_combined = |plan: &Plan| matches!(plan.loops[0], Strategy::FusedOuter(..) | Strategy::OneShare(_));
    for (seed, _, kernel, card) in cases() {
        let observing = Observes::all().iter().map(|more| with(kernel.clone(), |it| it.observes |= more));
        let editable = (0..kernel.loops.len()).filter(|&index| kernel.loops[index].body.is_some());
        let carrying =
            editable.map(|index| with(kernel.clone(), |it| body(it, index).carried = Carried::State));
        let before = cost::plan_kernel(&kernel, &card, DEFAULTS);
        for after in observing.chain(carrying).map(|each| cost::plan_kernel(&each, &card, DEFAULTS)) {
            // Loops that stay apart are sized by other permissions.
            let is_comparable = is_combined(&after) == is_combined(&before);
            assert!(
                !is_comparable || liberties(&after).is_subset(&liberties(&before)),
                "seed {seed}: {after:?}"
            );
        }
    }
}

#[test]
fn a_program_that_sees_the_hardware_gets_its_launch() {
    for (seed, _, kernel, card) in cases() {
        let kernel = with(kernel, |it| it.observes |= Observes::HARDWARE);
        let launch = cost::plan_kernel(&kernel, &card, DEFAULTS).launch;
        assert!(
            launch.advice(kernel.configuration).is_empty() && launch.may_drop_teams.is_none(),
            "seed {seed}"
        );
        let follows_clause = kernel.regions.iter().all(|each| each.request().is_some());
        assert!(
            follows_clause || launch.configure(kernel.configuration) == kernel.configuration,
            "seed {seed}"
        );
    }
}

#[test]
fn a_named_thread_limit_stands_and_no_block_is_too_large() {
    for (seed, _, kernel, card) in cases() {
        let launch = cost::plan_kernel(&kernel, &card, DEFAULTS).launch;
        let configuration = launch.configure(kernel.configuration);
        assert!(configuration.max_threads <= MAX_BLOCK_SIZE.into(), "seed {seed}");
        // No team has more than one thread then.
        let is_free = kernel.has_stock_size || launch.threads_as_teams.is_some();
        assert!(is_free || configuration == kernel.configuration, "seed {seed}");
        assert!(
            launch.grid.is_none_or(|(_, shape)| match shape {
                LaunchShape::Grid(grid) => grid.threads <= configuration.largest_team(),
                LaunchShape::Fill { threads, .. } => threads == configuration.largest_team(),
                _ => false,
            }),
            "seed {seed}"
        );
    }
}

#[test]
fn fused_loops_come_in_pairs_and_only_editable_loops_are_edited() {
    for (seed, _, kernel, card) in cases() {
        let plan = cost::plan_kernel(&kernel, &card, DEFAULTS);
        for (each, strategy) in kernel.loops.iter().zip(&plan.loops) {
            assert_eq!(each.body.is_none(), *strategy == Strategy::Untouched, "seed {seed}");
            let outer = each.within.map(|outer| plan.loops[outer]);
            match *strategy {
                Strategy::FusedInner { dealing, .. } => assert!(
                    matches!(outer, Some(Strategy::FusedOuter(_, same)) if same == dealing),
                    "seed {seed}"
                ),
                _ => assert!(!matches!(outer, Some(Strategy::FusedOuter(..))), "seed {seed}"),
            }
        }
    }
}

#[test]
fn without_tuning_nothing_is_tuned() {
    for (seed, _, kernel, card) in cases() {
        let plan = cost::plan_kernel(&kernel, &card, Settings { tunes_loops: false, ..DEFAULTS });
        assert!(plan.loops.iter().all(|&each| each == Strategy::Untouched), "seed {seed}");
        assert_eq!(Launch { may_drop_teams: None, ..plan.launch }, Launch::default(), "seed {seed}");
    }
}

#[test]
fn every_local_has_one_home_that_suits_it() {
    for (seed, mut random, kernel, card) in cases() {
        let locals = random::locals(&mut random);
        let placement = cost::place_locals(&kernel, &locals, &card);
        let on_stack = || placement.on_stack.iter().map(|&(_, index)| index);
        let of_team = || placement.of_team.iter().flat_map(|overlay| overlay.members());
        let mut all: Vec<usize> =
            on_stack().chain(of_team()).chain(placement.of_threads.iter().copied()).collect();
        all.sort();
        assert!(all.into_iter().eq(0..locals.all.len()), "seed {seed}");

        for (index, local) in locals.all.iter().enumerate() {
            let is_teams = local.is_teams && !kernel.is_sequential;
            let is_shared = of_team().any(|each| each == index);
            assert!(if is_shared { is_teams } else { !is_teams || local.is_replicable }, "seed {seed}");
        }
        let globalized = on_stack().map(|index| locals.all[index]).filter(|local| local.is_globalized);
        let budget = if locals.reaches_recursion { 0 } else { card.memory.kernel_stack_bytes };
        assert!(globalized.map(|local| local.bytes.unwrap()).sum::<u64>() <= budget, "seed {seed}");
        for overlay in &placement.of_team {
            let lifetimes: Vec<_> = overlay.members().map(|index| locals.all[index].lifetime).collect();
            assert!(lifetimes.windows(2).all(|pair| pair[0].unwrap().1 < pair[1].unwrap().0), "seed {seed}");
        }
    }
}

#[test]
fn a_block_fits_shared_memory_and_scratch_parts_do_not_overlap() {
    for (seed, mut random, kernel, card) in cases() {
        let (frame, launch) =
            (random::frame(&mut random), cost::plan_kernel(&kernel, &card, DEFAULTS).launch);
        let reductions = Reductions { scratch_bytes: random.u64(..2) * 8190, ..Reductions::default() };
        let Ok(binding) = cost::bind(&kernel, &launch, &reductions, &frame, &card) else { continue };
        let bytes = |slot: &Slot| match slot.home {
            Home::Shared => slot.team_bytes(binding.threads).unwrap() * u64::from(binding.teams_in_block),
            Home::BetweenWarps => slot.team_bytes(binding.threads).unwrap(),
            Home::Scratch => 0,
            Home::Either => panic!("seed {seed}: a slot has no home"),
        };
        assert!(
            frame.declared_bytes + binding.slots.iter().map(bytes).sum::<u64>() <= card.shared_bytes,
            "seed {seed}"
        );
        assert_eq!(
            binding.teams_in_block > 1,
            matches!(binding.expected, Some(Shape::Warp(..))),
            "seed {seed}"
        );
        if let Some(scratch) = binding.scratch {
            assert!(scratch.offset >= reductions.scratch_bytes && binding.expected.is_none(), "seed {seed}");
            assert_eq!(binding.configuration.scratch_bytes, scratch.offset + scratch.capacity, "seed {seed}");
            assert!(scratch.may_drop_teams.is_some() || binding.counts_finished_teams, "seed {seed}");
        }
    }
}
