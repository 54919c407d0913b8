//! The facts of a few typical kernels, for tests to vary.

use ompforge_abi::{Architecture, Configuration, Mode, Observes, Vendor};
use ompforge_plan::facts::*;
use ompforge_plan::plan::{Plan, Settings};
use ompforge_plan::{Card, cost};

pub const DEFAULTS: Settings = Settings { tunes_loops: true, may_round: true };
pub const DOUBLE: Item = Item { bytes: Some(8), element_bytes: None, has_computed_length: false };

pub fn card() -> Card {
    Card::of(&Architecture::new(Vendor::Nvidia, "sm_90", ""))
}

pub fn plan(kernel: &Kernel) -> Plan {
    cost::plan_kernel(kernel, &card(), DEFAULTS)
}

pub fn light_loop(among: Among, schedule: Schedule) -> Loop {
    let body = Body {
        loaded_bytes: 8,
        is_all_that_teams_do: among == Among::Teams,
        holds_every_region: among == Among::Teams,
        instructions: 20,
        weight: Some(20),
        weight_without_math: Some(20),
        ..Body::default()
    };
    let has_fixed_width = among == Among::Threads;
    Loop {
        among,
        schedule,
        last: Quantity::Argument,
        within: None,
        has_fixed_width,
        body: Some(body),
        balance: None,
    }
}

fn kernel(mode: Mode, loops: Vec<Loop>) -> Kernel {
    let is_sequential = loops.len() == 1;
    Kernel {
        configuration: Configuration {
            mode,
            min_threads: 1,
            max_threads: 128,
            max_teams: 0,
            scratch_bytes: 0,
        },
        has_stock_size: true,
        is_optimized: true,
        observes: Observes::empty(),
        is_sequential,
        regions: if is_sequential { Vec::new() } else { vec![Region::WholeTeam] },
        loops,
        reductions: Vec::new(),
        carried_by_threads: (!is_sequential).then_some(Carried::Nothing),
        has_globalized_thread_locals: false,
        has_observers: false,
    }
}

/// `target teams distribute parallel for`
pub fn combined() -> Kernel {
    let inner = Loop { within: Some(0), ..light_loop(Among::Threads, Schedule::Cyclic) };
    kernel(Mode::Spmd, vec![light_loop(Among::Teams, Schedule::Open), inner])
}

/// `target teams distribute` around `parallel for`
pub fn nested() -> Kernel {
    kernel(
        Mode::Generic,
        vec![light_loop(Among::Teams, Schedule::Blocks), light_loop(Among::Threads, Schedule::Cyclic)],
    )
}

/// `target teams distribute`
pub fn sequential() -> Kernel {
    kernel(Mode::Generic, vec![light_loop(Among::Teams, Schedule::Blocks)])
}

pub fn with<T>(mut facts: T, change: impl FnOnce(&mut T)) -> T {
    change(&mut facts);
    facts
}

pub fn body(kernel: &mut Kernel, index: usize) -> &mut Body {
    kernel.loops[index].body.as_mut().unwrap()
}

pub fn requested(identity: usize, value: Quantity) -> Region {
    Region::Requested(Request { identity, value })
}

/// An array of 100 doubles that threads reduce into their team's copy, and teams into the original.
pub fn histogram() -> Copies {
    let items = vec![Item { bytes: Some(800), element_bytes: Some(8), has_computed_length: false }];
    let updates = Some(Updates { round: true, synchronize: false });
    let array = |reduction, folds_into| Array {
        reduction,
        item: 0,
        element_bytes: 8,
        folds_into,
        outer_is_read: false,
        updates,
        stands_alone: true,
    };
    Copies {
        reductions: [false, true].map(|across_teams| Reduction { across_teams, items: items.clone() }).into(),
        arrays: vec![array(0, Some(1)), array(1, None)],
        ..Copies::default()
    }
}
