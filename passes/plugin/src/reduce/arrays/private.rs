//! Array copies that the body reads, or lets escape: true private copies.
//!
//! They are folded with the threads sharing out the elements, and teams take turns in the order of
//! their numbers, so the result repeats bit for bit.

use super::Array;
use crate::team::{Frame, Rewrite};
use crate::team_memory::{Owner, move_to_slot};
use ompforge_llvm::Builder;
use ompforge_openmp::{LaunchCounter, Marker, Refusal};

/// Teams take turns, so each one adds to the time.
const USEFUL_TEAMS: u32 = 256;

pub fn combine(rewrite: &mut Rewrite, array: &Array) {
    let (b, region) = (Builder::before(array.reduction.call), array.region());
    let (outer, mine) = (b.generic(array.outer.build(&b)), b.generic(array.item.object));
    let fold = |b: &Builder, offset, copy| {
        _ = b.call(array.combiner, &[b.offset(outer, offset), b.offset(copy, offset)])
    };
    if array.reduction.across_teams {
        rewrite.limit_teams(USEFUL_TEAMS);
        rewrite.counts_finished_teams = true;
        rewrite.wait_for(&b, LaunchCounter::Finished, Marker::Team.get(&b));
        array.for_each_element(&b, region.width(), |b, offset| fold(b, offset, mine));
        return;
    }
    rewrite.missed(
        "OF124",
        array.reduction.call,
        "array reduction: every thread keeps a private copy; \
        for speed, only update the array, with the reduction's built-in operator",
    );
    let stride = Frame::thread_stride(&b, array.item.size(&b));
    let first = b.offset(mine, b.negate(b.mul(b.widen(Marker::Thread.get(&b)), stride)));
    rewrite.synchronize(&b, region);
    array.for_each_element(&b, region.width(), |b, offset| {
        b.for_range(b.i32(0), region.width(), b.i32(1), |b, thread| {
            fold(b, offset, b.offset(first, b.mul(b.widen(thread), stride)));
        });
    });
    rewrite.synchronize(&b, region);
}

/// Moves the copy to where the region's other threads can read it.
pub fn relocate(rewrite: &mut Rewrite, array: &Array) -> Result<(), Refusal> {
    let owner = if array.reduction.across_teams { Owner::Team } else { Owner::Thread };
    move_to_slot(rewrite, &[array.item.object], owner)
}
