//! Leaves markers on what the kernel's arguments say about the size of its teams.

use ompforge_llvm::{Builder, Value};
use ompforge_openmp::{Marker, Model, of_arguments_alone};
use ompforge_plan::plan::{Launch, WarpTeams};

pub fn emit(model: &Model, launch: &Launch, warp_size: u32) {
    launch.warp_teams.as_ref().inspect(|teams| prefer_small_teams(model, teams, warp_size));
    if launch.drops_idle_threads.is_some() {
        let b = model.draft.function.prologue();
        Marker::MostThreads.call(&b, &[at_start(&b, model.program_regions[0].requested_threads())]);
        let size = Marker::Size.get(&b);
        model.program_regions.iter().for_each(|region| region.set_width(size));
    }
}

fn prefer_small_teams(model: &Model, teams: &WarpTeams, warp_size: u32) {
    let b = model.draft.function.prologue();
    let has_at_most =
        |index: usize, count| b.ult(b.widen(at_start(&b, model.loops[index].last)), b.widen(b.i32(count)));
    let mut suits = b.not(has_at_most(teams.permission.outer(), teams.fewest_iterations - 1));
    for &index in &teams.short_loops {
        suits = b.and(suits, has_at_most(index, teams.longest));
    }
    // Iterations that a static schedule gives to one thread then still go to one thread.
    for region in model.program_regions.iter().filter(|region| !region.has_whole_team()) {
        suits = b.and(suits, b.is_zero(b.urem(at_start(&b, region.requested_threads()), b.i32(warp_size))));
    }
    Marker::PreferSmallTeams.call(&b, &[suits]);
}

fn at_start(b: &Builder, value: Option<Value>) -> Value {
    b.freeze(value.and_then(of_arguments_alone).expect("the plan names only uniform values").build(b))
}
