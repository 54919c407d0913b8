//! Reduces a record across teams.
//!
//! Each team deposits its value in the launch's scratch memory, and the last to do so folds all
//! deposits. Which team that is varies; the order of folding does not. With more teams than places,
//! a team waits until the round before its own is complete and then folds into its place.

use super::record::Record;
use crate::team::{Rewrite, Slot};
use ompforge_gpu::Scope;
use ompforge_llvm::{Builder, Value};
use ompforge_openmp::{Kernel, LaunchCounter, Marker, Region};

/// libomptarget pools allocations up to this size. A larger one costs a driver call in every launch.
const POOLED_BYTES: u64 = 8192;
const FEWEST_PLACES: u64 = 32;
/// About one full load of a large GPU.
const USEFUL_TEAMS: u32 = 1024;

/// Leaves the total in the last team's private copies. Returns whether this is that team.
pub fn reduce(rewrite: &mut Rewrite, b: &Builder, region: Region, record: &Record) -> Value {
    if rewrite.draft.configuration.max_teams == 1 {
        return b.bool(true);
    }
    let useful = crate::knob("TEAMS", USEFUL_TEAMS);
    let places = (POOLED_BYTES / record.bytes.max(1)).clamp(FEWEST_PLACES, useful.into()) as u32;
    rewrite.limit_teams(places.max(crate::knob("MINTEAMS", useful)));
    let start = rewrite.draft.configuration.scratch_bytes.next_multiple_of(8);
    rewrite.draft.configuration.scratch_bytes = start + record.bytes * u64::from(places);

    let (thread, teams, places) = (Marker::Thread.get(b), Marker::Teams.get(b), b.i32(places));
    let (of_team, mine) = (record.private_copies(b), record.temporaries(b));
    let deposits = b.offset(Kernel::scratch(b), b.i64(start));
    let ticket = rewrite.frame.allocate(b, Slot::shared("ticket", 4));
    b.if_then(b.is_zero(thread), |b| {
        record.copy(b, &mine, &of_team);
        deposit(rewrite, b, record, &mine, deposits, places);
        b.store(rewrite.count(b, LaunchCounter::Deposits), ticket);
    });
    rewrite.synchronize(b, region);

    let is_last = b.eq(b.add(b.load(teams.ty(), ticket), b.i32(1)), teams);
    b.if_then(is_last, |b| {
        rewrite.target.fence(b, Scope::Device);
        let (filled, width) = (b.umin(teams, places), region.width());
        b.if_then(b.ult(thread, filled), |b| {
            record.unpack(b, &mine, deposits, thread);
            record.combine_packed(b, &mine, deposits, [b.add(thread, width), filled, width]);
        });
        record.reduce_in_region(rewrite, b, region, &mine, b.umin(filled, width));
        b.if_then(b.is_zero(thread), |b| record.copy(b, &of_team, &mine));
    });
    is_last
}

fn deposit(
    rewrite: &Rewrite,
    b: &Builder,
    record: &Record,
    mine: &Vec<Value>,
    deposits: Value,
    places: Value,
) {
    let team = Marker::Team.get(b);
    let place = b.urem(team, places);
    b.if_then(b.ule(places, team), |b| {
        rewrite.wait_for(b, LaunchCounter::Deposits, b.sub(team, place));
        record.combine_packed(b, mine, deposits, [place, b.add(place, b.i32(1)), b.i32(1)]);
    });
    record.pack(b, deposits, place, mine);
}
