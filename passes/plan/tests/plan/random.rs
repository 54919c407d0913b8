//! Seeded random facts.

use crate::examples::*;
use fastrand::Rng;
use ompforge_abi::{Architecture, Observes, Vendor};
use ompforge_plan::Card;
use ompforge_plan::facts::*;

fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

/// True once in `times`.
fn rarely(random: &mut Rng, times: u32) -> bool {
    random.u32(..times) == 0
}

pub fn card(random: &mut Rng) -> Card {
    let (vendor, processor) =
        pick(random, &[(Vendor::Nvidia, "sm_75"), (Vendor::Nvidia, "sm_90"), (Vendor::Amd, "gfx90a")]);
    Card::of(&Architecture::new(vendor, processor, ""))
}

fn carried(random: &mut Rng) -> Carried {
    use Carried::*;
    pick(random, &[Nothing, Nothing, Nothing, Leftovers, PartialResults, State])
}

fn quantity(random: &mut Rng) -> Quantity {
    let constant = Quantity::Constant(random.i64(1..2000));
    pick(random, &[constant, Quantity::Argument, Quantity::Argument, Quantity::Geometric, Quantity::Varying])
}

/// One of the examples with a few facts changed, so that most permissions are often granted.
pub fn kernel(random: &mut Rng) -> Kernel {
    let mut kernel = pick(random, &[combined, nested, sequential])();
    kernel.observes = Observes::all().iter().filter(|_| rarely(random, 20)).collect();
    kernel.configuration.max_teams = pick(random, &[0, 0, 0, -1, 1, 5000]);
    if rarely(random, 4) {
        (kernel.has_stock_size, kernel.configuration.max_threads) = (false, pick(random, &[-1, 1, 48, 512]));
    }
    kernel.carried_by_threads =
        kernel.carried_by_threads.filter(|_| !rarely(random, 5)).map(|_| carried(random));
    for region in &mut kernel.regions {
        let request = requested(0, quantity(random));
        *region = pick(random, &[Region::WholeTeam, Region::WholeTeam, request, Region::Conditional]);
    }
    for each in &mut kernel.loops {
        each.last = quantity(random);
        each.schedule =
            pick(random, &[each.schedule, each.schedule, each.schedule, Schedule::Blocks, Schedule::Chunks]);
        each.body = each.body.take().filter(|_| !rarely(random, 12)).map(|body| Body {
            carried: carried(random),
            is_all_that_teams_do: !rarely(random, 6),
            stores_only_to_locals: random.bool(),
            loaded_bytes: random.u64(..200),
            weight: Some(random.usize(..150)),
            runs_a_loop: random.bool(),
            strides: vec![vec![Stride::Exactly(8)], vec![pick(random, &[Stride::Rows, Stride::Exactly(8)])]],
            ..body
        });
    }
    let items = vec![DOUBLE; random.usize(1..12)];
    kernel.reductions.extend(random.bool().then_some(Reduction { across_teams: true, items }));
    kernel
}

fn bytes(random: &mut Rng) -> Option<u64> {
    let most = pick(random, &[16, 600, 40_000]);
    (!rarely(random, 12)).then(|| random.u64(1..most))
}

pub fn locals(random: &mut Rng) -> Locals {
    let mut local = |_| {
        let first = random.usize(..10);
        Local {
            bytes: bytes(random),
            is_teams: random.bool(),
            is_replicable: random.bool(),
            is_globalized: !rarely(random, 4),
            has_atomics: rarely(random, 8),
            escapes: random.bool(),
            is_shown_to_others: rarely(random, 8),
            lifetime: (!rarely(random, 4)).then(|| (first, first + random.usize(..3))),
        }
    };
    let all = (0..20).map(&mut local).collect();
    Locals { all, reaches_recursion: rarely(random, 8), stack_takes_variable_lengths: random.bool() }
}

pub fn frame(random: &mut Rng) -> Frame {
    let count = random.usize(..6);
    let slot = |_| Slot {
        home: pick(random, &[Home::Shared, Home::BetweenWarps, Home::Either, Home::Either, Home::Either]),
        bytes: bytes(random),
        alignment: 1 << random.u32(..5),
        owner: pick(random, &[Owner::Team, Owner::Team, Owner::Thread]),
    };
    Frame {
        slots: (0..count).map(slot).collect(),
        declared_bytes: random.u64(..4000),
        sequential_instructions: random.usize(..6000),
        uses_dynamic_memory: rarely(random, 6),
    }
}
