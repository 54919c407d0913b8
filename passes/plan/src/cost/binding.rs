//! Maps teams to the hardware, and their slots to shared or scratch memory.
//!
//! The device heap is never used, so no result depends on its size.

use crate::Card;
use crate::facts::{Frame, Home, Kernel, Slot};
use crate::plan::{ArrayStrategy, Binding, Launch, Reductions, Scratch, Shape, TeamLimit};
use ompforge_abi::{ALLOCATION_ALIGNMENT, Configuration, Mode, Observes};

const ALIGNMENT: u64 = ALLOCATION_ALIGNMENT as u64;

#[derive(Debug, PartialEq)]
pub struct TooLittleSharedMemory;

/// The shared memory that a kernel's own variables, and the runtime if it stays, leave free.
pub fn shared_budget(card: &Card, declared_bytes: u64, with_runtime: bool) -> u64 {
    card.shared_bytes
        .saturating_sub(declared_bytes + if with_runtime { card.memory.runtime_shared_bytes } else { 0 })
}

pub fn bind(
    kernel: &Kernel,
    launch: &Launch,
    reductions: &Reductions,
    frame: &Frame,
    card: &Card,
) -> Result<Binding, TooLittleSharedMemory> {
    let configuration = launch.configure(kernel.configuration);
    let one_thread = kernel.is_sequential && launch.threads_as_teams.is_none();
    let threads = if one_thread { 1 } else { configuration.largest_team() };
    let is_exact = kernel.observes.contains(Observes::HARDWARE);
    let budget = shared_budget(card, frame.declared_bytes, is_exact);
    let slots = choose_homes(frame, card, budget, threads)?;

    let uses_scratch = slots.iter().any(|slot| slot.home == Home::Scratch);
    let counts_finished_teams = (uses_scratch && launch.may_drop_teams.is_none())
        || reductions.arrays.iter().any(|each| matches!(each, ArrayStrategy::TeamCopies { .. }));
    // libomptarget provides the counters only along with scratch memory.
    let before_slots = reductions.scratch_bytes.max(counts_finished_teams.into());
    let scratch = uses_scratch.then(|| Scratch {
        offset: before_slots.next_multiple_of(ALIGNMENT),
        capacity: capacity(&slots, &configuration, card),
        most_bytes: card.memory.most_scratch_bytes,
        may_drop_teams: launch.may_drop_teams,
    });

    let is_simple =
        kernel.is_generic() && kernel.is_optimized && !(is_exact || uses_scratch || kernel.is_sequential);
    let warps = warp_teams(launch, &configuration, &slots, budget, card).filter(|_| is_simple);
    let is_short = frame.sequential_instructions <= card.teams.most_duplicated_instructions;
    let constant_size =
        (is_simple && is_short && configuration.max_threads > 0).then(|| configuration.usual_team());
    let useful_teams = launch.useful_teams.into_iter().chain(reductions.useful_teams).min();
    Ok(Binding {
        configuration: Configuration {
            mode: if kernel.is_generic() { Mode::GenericSpmd } else { configuration.mode },
            scratch_bytes: scratch.map_or(before_slots, |scratch| scratch.offset + scratch.capacity),
            ..configuration
        },
        general: if one_thread { Shape::Thread } else { Shape::Block(None) },
        expected: warps.or(constant_size.map(|size| Shape::Block(Some(size)))),
        teams_in_block: warps.map_or(1, |_| configuration.usual_team() / card.warp_size),
        team_limit: launch.may_drop_teams.zip(useful_teams).map(|(permission, teams)| TeamLimit {
            permission,
            teams,
            resident_threads: launch.registers.limit().map(|most| card.threads_with_registers(most)),
        }),
        slots,
        threads,
        scratch,
        counts_finished_teams,
    })
}

/// Shared memory goes to those that must have it, and then to the smallest.
fn choose_homes(
    frame: &Frame,
    card: &Card,
    budget: u64,
    threads: u32,
) -> Result<Vec<Slot>, TooLittleSharedMemory> {
    let spared =
        if frame.uses_dynamic_memory { budget.saturating_sub(card.memory.beside_dynamic_bytes) } else { 0 };
    let mut slots = frame.slots.clone();
    slots.iter_mut().filter(|slot| slot.bytes.is_none()).for_each(|slot| slot.home = Home::Scratch);
    let mut candidates: Vec<&mut Slot> = slots.iter_mut().filter(|slot| slot.home != Home::Scratch).collect();
    candidates.sort_by_key(|slot| (slot.home == Home::Either, slot.team_bytes(threads)));
    let mut left = budget;
    for slot in candidates {
        // Each variable may need padding in front of it.
        let bytes = slot.team_bytes(threads).expect("constant").next_multiple_of(ALIGNMENT);
        match (left.checked_sub(bytes), slot.home) {
            (Some(rest), Home::Either) if rest >= spared => (left, slot.home) = (rest, Home::Shared),
            (_, Home::Either) => slot.home = Home::Scratch,
            (Some(rest), _) => left = rest,
            (None, _) => return Err(TooLittleSharedMemory),
        }
    }
    Ok(slots)
}

fn capacity(slots: &[Slot], configuration: &Configuration, card: &Card) -> u64 {
    let (most_bytes, most_teams) = (card.memory.most_scratch_bytes, card.memory.most_scratch_teams);
    let in_scratch = slots.iter().filter(|slot| slot.home == Home::Scratch);
    let sizes = in_scratch
        .map(|slot| Some(slot.team_bytes(configuration.largest_team())?.next_multiple_of(ALIGNMENT)));
    let teams =
        if configuration.max_teams > 0 { most_teams.min(configuration.max_teams as u64) } else { most_teams };
    sizes.sum::<Option<u64>>().map_or(most_bytes, |bytes| bytes.saturating_mul(teams).min(most_bytes))
}

fn warp_teams(
    launch: &Launch,
    configuration: &Configuration,
    slots: &[Slot],
    budget: u64,
    card: &Card,
) -> Option<Shape> {
    let permission = launch.warp_teams.as_ref()?.permission;
    let warps = u64::from(configuration.usual_team() / card.warp_size);
    let bytes_in = |home| -> u64 {
        let there = slots.iter().filter(|slot| slot.home == home);
        there.filter_map(|slot| slot.team_bytes(configuration.largest_team())).sum()
    };
    // The general version's slots take their space in this one too.
    let room = card.teams.warp_teams_shared_bytes.min(budget - bytes_in(Home::BetweenWarps));
    // One team runs its iterations in order, and a program that is limited to one may count on that.
    let fewest_blocks = if configuration.names_teams() { card.teams.fewest_warp_teams.max(2) } else { 2 };
    (warps > 1 && bytes_in(Home::Shared) * warps <= room).then_some(Shape::Warp(permission, fewest_blocks))
}
