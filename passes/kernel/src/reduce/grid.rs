//! Reduces a record across teams.
//!
//! Each team deposits its value in the launch's scratch memory, and the last to do so folds all
//! deposits. Which team that is varies; the order of folding does not. With more teams than places,
//! a team waits until the round before its own is complete and then folds into its place.

use super::record::{Addresses, Record, Table};
use crate::team::{Rewrite, ScratchMemory, Share};
use ompforge_gpu::Scope;
use ompforge_llvm::{Builder, Value};
use ompforge_openmp::{LaunchCounter, Marker, Region};
use ompforge_plan::facts::Slot;
use ompforge_plan::plan::Deposits;

/// Leaves the total in the last team's private copies. Returns whether this is that team.
pub fn reduce(
    rewrite: &mut Rewrite,
    b: &Builder,
    region: Region,
    record: &Record,
    Deposits { offset, places }: Deposits,
) -> Value {
    let (thread, teams) = (Marker::Thread.get(b), Marker::Teams.get(b));
    let (of_team, mine) = (record.private_copies(b), record.temporaries(b));
    let start = rewrite.scratch.part(b, offset, Share { bytes: record.bytes, alignment: 8 }, teams);
    let deposits = Table { start, rows: ScratchMemory::rows(b, places, teams) };
    let ticket = rewrite.frame.allocate(b, "ticket", Slot::shared(4));
    let comes_last = |b: &Builder, count| b.eq(b.add(count, b.i32(1)), teams);
    b.if_then(b.is_zero(thread), |b| {
        record.copy(b, &mine, &of_team);
        deposit(rewrite, b, record, &mine, deposits);
        let count = rewrite.count(b, LaunchCounter::Deposits);
        // The thread that learns of the others' deposits acquires them, and the barrier passes them on.
        b.if_then(comes_last(b, count), |b| rewrite.target.fence(b, Scope::Device));
        b.store(count, ticket);
    });
    rewrite.synchronize(b, region);

    let is_last = comes_last(b, b.load(teams.ty(), ticket));
    b.if_then(is_last, |b| {
        let (filled, width) = (b.umin(teams, b.i32(places)), region.width());
        b.if_then(b.ult(thread, filled), |b| {
            record.unpack(b, &mine, deposits, thread);
            record.combine_packed(b, &mine, deposits, [b.add(thread, width), filled, width]);
        });
        record.reduce_in_region(rewrite, b, region, &mine, b.umin(filled, width));
        b.if_then(b.is_zero(thread), |b| record.copy(b, &of_team, &mine));
    });
    is_last
}

fn deposit(rewrite: &Rewrite, b: &Builder, record: &Record, mine: &Addresses, deposits: Table) {
    let (team, places) = (Marker::Team.get(b), deposits.rows);
    let place = b.urem(team, places);
    b.if_then(b.ule(places, team), |b| {
        rewrite.wait_for(b, LaunchCounter::Deposits, b.sub(team, place));
        record.combine_packed(b, mine, deposits, [place, b.add(place, b.i32(1)), b.i32(1)]);
    });
    record.pack(b, deposits, place, mine);
}
