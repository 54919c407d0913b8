//! Whether the lanes of a warp should share the inner loop of one iteration.

use super::bodies::is_near;
use crate::Card;
use crate::facts::{Kernel, Stride};
use crate::freedom::{self, Dealt};
use crate::plan::{Launch, Rows, Strategy};
use ompforge_abi::{Grid, LaunchShape};

pub fn plan(kernel: &Kernel, card: &Card, loops: &[Strategy], launch: &Launch) -> Option<Rows> {
    let dealt = loops.iter().enumerate().find_map(|(index, strategy)| match *strategy {
        Strategy::FusedOuter(fusion, _) => Some(Dealt::Fused(fusion)),
        Strategy::Spread(permission) => Some(Dealt::Spread(permission, index)),
        _ => None,
    });
    let permission = freedom::to_share_rows(kernel, dealt?)?;
    let accesses = kernel.loops[permission.outer()].body.as_ref()?.row.as_ref()?;
    let steps = |stride: Stride| stride != Stride::Exactly(0) && is_near(stride, card);
    let jumps = |stride: Stride| !is_near(stride, card) && stride != Stride::Unknown;
    let gains = accesses.iter().any(|&[along, across]| steps(along) && jumps(across));
    let loses = accesses.iter().any(|&[along, across]| !is_near(along, card) && is_near(across, card));
    let is_reordered = matches!(loops[permission.outer()], Strategy::FusedInner { fastest: Some(_), .. });

    let more_teams = freedom::to_add_combined_teams(kernel).filter(|_| launch.threads_as_teams.is_none());
    let grid = more_teams.zip(launch.block).map(|(permission, (_, threads))| {
        let (iterations_per_team, most_teams) = (threads / card.warp_size, card.launch.most_teams_of_rows);
        (permission, LaunchShape::Grid(Grid { threads, iterations_per_team, most_teams }))
    });
    let launch = Launch { grid: grid.or(launch.grid), ..launch.clone() };
    (kernel.is_optimized && gains && !loses && !is_reordered).then_some(Rows {
        permission,
        shortest: card.loops.shortest_shared_row,
        launch,
    })
}
