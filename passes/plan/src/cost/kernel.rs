//! The plan for a kernel's loops and launch.

use super::{launch, loops, records, rows, teams};
use crate::Card;
use crate::facts::Kernel;
use crate::freedom::{self, Denial};
use crate::plan::{Launch, Missed, Plan, Settings, Strategy};

pub fn plan_kernel(kernel: &Kernel, card: &Card, settings: Settings) -> Plan {
    let launch = Launch {
        may_drop_teams: freedom::to_drop_teams(kernel),
        // One fork can serve unknown callees only in a region that is the whole team.
        drops_idle_threads: freedom::to_drop_idle_threads(kernel).filter(|_| !kernel.is_generic()),
        ..Launch::default()
    };
    if !settings.tunes_loops {
        return Plan {
            loops: vec![Strategy::Untouched; kernel.loops.len()],
            launch,
            rows: None,
            missed: Vec::new(),
        };
    }
    let (mut loops, mut missed) = loops::choose(kernel, card);
    let first = kernel.static_loops().next().map(|(index, _)| index);
    let is_combined =
        |strategy: &Strategy| matches!(strategy, Strategy::FusedOuter(..) | Strategy::OneShare(_));
    let launch = if freedom::launch_must_stay(kernel) {
        missed.extend(first.map(|index| (index, Missed::LaunchMustStay)));
        launch
    } else if let Some(outer) = loops.iter().position(is_combined) {
        launch::of_combined_construct(kernel, card, &loops, outer, launch)
    } else if !kernel.is_sequential {
        teams::size(kernel, card, launch)
    } else {
        // clang gives `distribute simd`, and any `teams loop` that calls a function, one thread for each team.
        match (
            first.filter(|_| !records::has_long_arrays(kernel, card)),
            freedom::to_make_threads_teams(kernel),
        ) {
            (Some(only), Ok(permission)) => {
                loops[only] = Strategy::Spread(permission);
                Launch { threads_as_teams: Some((permission, card.launch.threads_as_teams)), ..launch }
            }
            (Some(only), Err(Denial::TeamsAreDistinct)) => {
                missed.push((only, Missed::TeamsAreDistinct));
                launch
            }
            _ => launch,
        }
    };
    Plan { rows: rows::plan(kernel, card, &loops, &launch), loops, launch, missed }
}
