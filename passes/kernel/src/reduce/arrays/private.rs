//! Array copies that the body reads, or lets escape: true private copies.
//!
//! They are folded with the threads sharing out the elements, and teams take turns in the order of
//! their numbers, so the result repeats bit for bit.

use super::elements::for_each_element;
use crate::team::{Frame, Rewrite};
use ompforge_llvm::{Builder, Value};
use ompforge_openmp::{Array, LaunchCounter, Marker};
use ompforge_plan::facts::{Home, Owner, Slot};

/// The copy outside, and this one.
fn addresses(b: &Builder, array: &Array) -> (Value, Value) {
    (b.generic(array.outer.build(b)), b.generic(array.item.object))
}

fn fold(b: &Builder, array: &Array, [into, from]: [Value; 2], offset: Value) {
    b.call(array.combiner, &[b.offset(into, offset), b.offset(from, offset)]);
}

pub fn fold_teams(rewrite: &mut Rewrite, array: &Array, through_total: bool) {
    let b = Builder::before(array.call);
    let (outer, mine) = addresses(&b, array);
    for &store in &array.filled_by_all {
        let b = Builder::before(store);
        store.guard_through(store, b.is_zero(Marker::Thread.get(&b)));
    }
    rewrite.wait_for(&b, LaunchCounter::Finished, Marker::Team.get(&b));
    match through_total {
        true => fold_through_total(rewrite, &b, array, outer, mine),
        false => for_each_element(&b, array, array.region.width(), |b, offset| {
            fold(b, array, [outer, mine], offset)
        }),
    }
}

pub fn fold_threads(rewrite: &mut Rewrite, array: &Array) {
    let (b, region) = (Builder::before(array.call), array.region);
    let (outer, mine) = addresses(&b, array);
    rewrite.missed(
        "OF124",
        array.call,
        "array reduction: every thread keeps a private copy; \
        for speed, only update the array, with the reduction's built-in operator",
    );
    let stride = Frame::thread_stride(&b, array.item.size(&b));
    let first = b.offset(mine, b.negate(b.mul(b.widen(Marker::Thread.get(&b)), stride)));
    rewrite.synchronize(&b, region);
    for_each_element(&b, array, region.width(), |b, offset| {
        b.for_range(b.i32(0), region.width(), b.i32(1), |b, thread| {
            fold(b, array, [outer, b.offset(first, b.mul(b.widen(thread), stride))], offset);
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
        owner: Owner::Launch,
    };
    let total = Frame::address(b, rewrite.frame.add(b, "total", slot), array.item.size(b));
    let (team, element) = (Marker::Team.get(b), b.i64(array.combination.element_bytes()));
    let is_last = b.eq(b.add(team, b.i32(1)), Marker::Teams.get(b));
    for_each_element(b, array, array.region.width(), |b, offset| {
        let [original, total, mine] = [original, total, mine].map(|start| b.offset(start, offset));
        b.if_then(b.is_zero(team), |b| b.copy_bytes(total, mine, element));
        b.if_then(b.not(b.is_zero(team)), |b| _ = b.call(array.combiner, &[total, mine]));
        b.if_then(is_last, |b| _ = b.call(array.combiner, &[original, total]));
    });
}
