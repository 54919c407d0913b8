//! Combines a scan's tile in place, by all the threads of its region.
//!
//! Each thread runs through neighbouring elements. Their last ones are then combined among ever larger groups of
//! threads, and each thread folds what lies before it into its others. The one step is "fold an earlier element into a later",
//! so any operator works, and the order depends only on the number of threads.

use crate::team::Rewrite;
use ompforge_llvm::{Builder, Value};
use ompforge_openmp::{Place, Scan};

pub fn combine_tile(rewrite: &mut Rewrite, call: Value, place: Place) {
    let (b, scan) = (Builder::before(call), Scan::read(call));
    rewrite.made("OF133", call, "the team scans a tile of iterations at a time, in team memory");
    let ((thread, width), one) = (place.thread_and_width(&b), b.i32(1));
    let [carry, before, first] = [Scan::CARRY, Scan::BEFORE, Scan::FIRST].map(|index| b.i32(index as u32));
    let fold = |b: &Builder, later: Value, earlier: Value| {
        let addresses = scan
            .tiles
            .iter()
            .flat_map(|&(tile, bytes)| [later, earlier].map(|index| b.element(tile, index, bytes)));
        assert!(b.call(scan.combiner, &addresses.collect::<Vec<_>>()).inline());
    };
    let copy = |b: &Builder, to: Value, from: Value| {
        for &(tile, bytes) in &scan.tiles {
            b.copy_bytes(b.element(tile, to, bytes), b.element(tile, from, bytes), b.i64(bytes));
        }
    };
    let mut synchronize =
        |b: &Builder| _ = place.active_region().inspect(|&region| rewrite.synchronize(b, region));

    // An odd number keeps neighbouring threads in different banks of shared memory.
    let each = b.or(b.udiv(b.add(scan.count, b.sub(width, one)), width), one);
    let start_of = |b: &Builder, thread: Value| b.add(first, b.umin(b.mul(thread, each), scan.count));
    let (start, end) = (start_of(&b, thread), start_of(&b, b.add(thread, one)));
    let (last, has_any, is_first) = (b.sub(end, one), b.ult(start, end), b.is_zero(thread));

    b.if_then(is_first, |b| copy(b, before, carry));
    let second = b.add(start, b.narrow(b.not(is_first)));
    b.for_range(second, end, one, |b, index| fold(b, index, b.sub(index, one)));
    synchronize(&b);
    b.if_then(b.ult(each, scan.count), |b| {
        b.repeat_rolled([one], |b, [group]| {
            let is_in_later_half = b.not(b.is_zero(b.and(thread, group)));
            let end_of_earlier_half = b.sub(start_of(b, b.and(thread, b.negate(group))), one);
            b.if_then(b.and(is_in_later_half, has_any), |b| fold(b, last, end_of_earlier_half));
            synchronize(b);
            let next = b.shl(group, one);
            (b.ult(b.mul(next, each), scan.count), [next])
        });
    });
    b.if_then(b.not(is_first), |b| {
        b.for_range(start, last, one, |b, index| fold(b, index, b.sub(start, one)))
    });
    b.if_then(b.and(has_any, b.eq(end, b.add(first, scan.count))), |b| copy(b, carry, last));
}
