//! Array copies that the body reads, or lets escape: true private copies.
//!
//! They are folded with the threads sharing out the elements, and teams take turns in the order of
//! their numbers, so the result repeats bit for bit.

use super::Array;
use crate::team::{Frame, Home, Rewrite, Slot};
use crate::team_memory::{Owner, move_to_slot};
use ompforge_llvm::{Builder, Value};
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
        match array.outer_is_read {
            true => fold_through_total(rewrite, &b, array, outer, mine),
            false => array.for_each_element(&b, region.width(), |b, offset| fold(b, offset, mine)),
        }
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

/// Later teams may yet initialize their copies from the original, so only the last one changes it.
fn fold_through_total(rewrite: &mut Rewrite, b: &Builder, array: &Array, original: Value, mine: Value) {
    let slot = Slot {
        home: Home::Scratch,
        bytes: array.item.bytes,
        alignment: array.item.object.alignment(),
        for_all_teams: true,
        ..Slot::shared("total", 0)
    };
    let total = Frame::address(b, rewrite.frame.add(b, slot), array.item.size(b));
    let (team, element) = (Marker::Team.get(b), b.i64(array.combination.element_bytes()));
    let is_last = b.eq(b.add(team, b.i32(1)), Marker::Teams.get(b));
    array.for_each_element(b, array.region().width(), |b, offset| {
        let [original, total, mine] = [original, total, mine].map(|start| b.offset(start, offset));
        b.if_then(b.is_zero(team), |b| b.copy_bytes(total, mine, element));
        b.if_then(b.not(b.is_zero(team)), |b| _ = b.call(array.combiner, &[total, mine]));
        b.if_then(is_last, |b| _ = b.call(array.combiner, &[original, total]));
    });
}

/// Moves the copy to where the region's other threads can read it.
pub fn relocate(rewrite: &mut Rewrite, array: &Array) -> Result<(), Refusal> {
    let owner = if array.reduction.across_teams { Owner::Team } else { Owner::Thread };
    move_to_slot(rewrite, &[array.item.object], owner)
}
