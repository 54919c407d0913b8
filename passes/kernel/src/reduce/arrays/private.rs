//! Array copies that the body reads, or lets escape: true private copies.
//!
//! They are folded with the threads sharing out the elements, and teams take turns in the order of
//! their numbers, so the result repeats bit for bit.

use super::elements::for_each_element;
use super::folder::folder;
use crate::team::{Frame, Rewrite};
use ompforge_llvm::{Builder, Value};
use ompforge_openmp::{Array, Chore, LaunchCounter, Marker, of_arguments_alone};
use ompforge_plan::facts::{Home, Owner, Slot};
use ompforge_plan::freedom::MayLeaveToHelpers;

/// Offers the copy's filling and folding to helpers. Returns whether they are left to the team after all.
pub fn offer(rewrite: &mut Rewrite, array: &Array, _: MayLeaveToHelpers) -> Value {
    let start = array.constant_start.as_ref().expect("the permission says so");
    let b = Builder::before(start.filling.entry_test());
    let first = array.combination.start(array.combination.target);
    let original = of_arguments_alone(first);
    if original.is_some() {
        let text = "array reduction: spare blocks fill and fold the private copies of a long array";
        rewrite.made("OF127", array.call, text);
    }
    let chore = Chore {
        copy: array.item.object,
        outer: original.map_or_else(|| first.underlying_object(), |original| original.build(&b)),
        bytes: array.item.size(&b),
        element_bytes: array.combination.element_bytes(),
        fill: start.outline(),
        fold: folder(array),
    };
    let is_left = b.not(chore.offer(&b));
    start.filling.skip_unless(is_left);
    is_left
}

/// The copy outside, and this one.
fn addresses(b: &Builder, array: &Array) -> (Value, Value) {
    (b.generic(array.outer.build(b)), b.generic(array.item.object))
}

pub fn fold_teams(rewrite: &mut Rewrite, b: &Builder, array: &Array, through_total: bool) {
    let (outer, mine) = addresses(b, array);
    for &store in &array.filled_by_all {
        let b = Builder::before(store);
        store.guard_through(store, b.is_zero(Marker::Thread.get(&b)));
    }
    rewrite.wait_for(b, LaunchCounter::Finished, Marker::Team.get(b));
    match through_total {
        true => fold_through_total(rewrite, b, array, outer, mine),
        false => for_each_element(b, array, array.region.width(), |b, offset| {
            b.call(array.combiner, &[b.offset(outer, offset), b.offset(mine, offset)]);
        }),
    }
}

pub fn fold_threads(rewrite: &mut Rewrite, b: &Builder, array: &Array) {
    let ((outer, mine), region) = (addresses(b, array), array.region);
    rewrite.missed(
        "OF124",
        array.call,
        "array reduction: every thread keeps a private copy; \
        for speed, only update the array, with the reduction's built-in operator",
    );
    let stride = Frame::thread_stride(b, array.item.size(b));
    let first = b.offset(mine, b.negate(b.mul(b.widen(Marker::Thread.get(b)), stride)));
    rewrite.synchronize(b, region);
    for_each_element(b, array, region.width(), |b, offset| {
        b.call(folder(array), &[b.offset(outer, offset), b.offset(first, offset), region.width(), stride]);
    });
    rewrite.synchronize(b, region);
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
