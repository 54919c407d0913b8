//! Combines a scan's tile in place, by all the threads of its region.
//!
//! Each thread adds up a run of neighbouring elements. Each warp scans those totals by shuffles, and the first warp
//! the warps'. Each thread then goes through its run again, from the total before it. The one step is "fold an earlier
//! element into a later", so any operator works, and the order depends only on the number of threads.

use crate::team::{Rewrite, shuffle_down};
use ompforge_gpu::Target;
use ompforge_llvm::{Builder, Value};
use ompforge_openmp::{Place, Scan};

/// One element of each variable, by address.
type Row = Vec<Value>;

const WORD_BYTES: u64 = 4;

struct Tiles(Scan);

impl Tiles {
    fn at(&self, b: &Builder, index: Value) -> Row {
        self.0.tiles.iter().map(|&(tile, bytes)| b.element(tile, index, bytes)).collect()
    }

    /// In whole words, which will stay in registers.
    fn temporary(&self, b: &Builder) -> Row {
        let local = |&(tile, bytes): &(Value, u64)| {
            let words = b.module().int(32).array(bytes.div_ceil(WORD_BYTES));
            b.generic(b.local(words, tile.underlying_object().alignment()))
        };
        self.0.tiles.iter().map(local).collect()
    }

    fn copy(&self, b: &Builder, to: &Row, from: &Row) {
        for ((&to, &from), &(_, bytes)) in to.iter().zip(from).zip(&self.0.tiles) {
            b.copy_aligned(to, from, b.i64(bytes), 1 << (bytes | 8).trailing_zeros());
        }
    }

    fn fold(&self, b: &Builder, later: &Row, earlier: &Row) {
        let addresses = later.iter().zip(earlier).flat_map(|(&later, &earlier)| [later, earlier]);
        assert!(b.call(self.0.combiner, &addresses.collect::<Vec<_>>()).inline());
    }

    /// Starts `total` as the element before `first`, and folds in those up to `end`.
    fn run(
        &self,
        b: &Builder,
        total: &Row,
        [first, end]: [Value; 2],
        with_each: impl FnOnce(&Builder, Value),
    ) {
        let (one, element) = (b.i32(1), self.temporary(b));
        self.copy(b, total, &self.at(b, b.sub(first, one)));
        b.if_then(b.ult(first, end), |b| {
            b.repeat([first], |b, [index]| {
                self.copy(b, &element, &self.at(b, index));
                self.fold(b, &element, total);
                self.copy(b, total, &element);
                with_each(b, index);
                let next = b.add_in_range(index, one, false);
                (b.ult(next, end), [next])
            });
            // LLVM's own choice is made for long loops.
            b.position().block().predecessors()[0].terminator().set_loop_hint("llvm.loop.unroll.count", 4);
        });
    }

    /// All `lanes` run this. One that `has_total` folds in those of the lanes above it, up to `end`.
    fn scan_lanes(
        &self,
        b: &Builder,
        target: Target,
        total: &Row,
        [lane, lanes, end, has_total]: [Value; 4],
    ) {
        let earlier = self.temporary(b);
        b.repeat([b.i32(1)], |b, [distance]| {
            for ((&to, &from), &(_, bytes)) in earlier.iter().zip(total).zip(&self.0.tiles) {
                for offset in (0..bytes).step_by(WORD_BYTES as usize).map(|offset| b.i64(offset)) {
                    let word = b.load(b.module().int(32), b.offset(from, offset));
                    b.store(shuffle_down(b, target, word, [lane, distance, lanes]), b.offset(to, offset));
                }
            }
            b.if_then(b.and(has_total, b.ult(b.add(lane, distance), end)), |b| self.fold(b, total, &earlier));
            let next = b.shl(distance, b.i32(1));
            (b.ult(next, b.i32(target.warp_size)), [next])
        });
    }
}

pub fn combine_tile(rewrite: &mut Rewrite, call: Value, place: Place) {
    let (b, tiles, target) = (Builder::before(call), Tiles(Scan::read(call)), rewrite.target);
    rewrite.made("OF133", call, "the team scans a tile of iterations at a time, in team memory");
    let ((thread, width), count, one) = (place.thread_and_width(&b), tiles.0.count, b.i32(1));
    let [carry, before, first] = [Scan::CARRY, Scan::BEFORE, Scan::FIRST].map(|index| b.i32(index as u32));
    let copy = |b: &Builder, to: Value, from: Value| tiles.copy(b, &tiles.at(b, to), &tiles.at(b, from));

    // An odd number keeps neighbouring threads in different banks of shared memory.
    let each = b.or(b.udiv(b.add(count, b.sub(width, one)), width), one);
    // Shuffles go down, so the last thread has the first run. One that the tile cuts short needs no total.
    let last_of = |b: &Builder, thread: Value| b.add(before, b.mul(b.sub(width, thread), each));
    let (last, end, total) = (last_of(&b, thread), b.add(first, count), tiles.temporary(&b));
    let (start, has_total) = (b.sub(b.add(last, one), each), b.ult(last, end));
    let leave_total = |b: &Builder, index: Value| tiles.copy(b, &tiles.at(b, index), &total);

    let has_first_run = b.eq(start, first);
    b.if_then(has_first_run, |b| copy(b, before, carry));
    b.if_then(has_total, |b| {
        tiles.run(b, &total, [b.add(start, b.narrow(b.not(has_first_run))), b.add(last, one)], |_, _| {})
    });
    if let Some(region) = place.active_region() {
        let warp_size = b.i32(target.warp_size);
        let lane = b.urem(thread, warp_size);
        let leader = b.sub(thread, lane);
        let lanes = b.umin(b.sub(width, leader), warp_size);
        tiles.scan_lanes(&b, target, &total, [lane, lanes, lanes, has_total]);
        b.if_then(b.and(has_total, b.is_zero(lane)), |b| leave_total(b, last));
        rewrite.synchronize(&b, region);

        b.if_then(b.and(b.is_zero(leader), b.ult(warp_size, width)), |b| {
            let (warps, of_warp) = (b.add(b.udiv(b.sub(width, one), warp_size), one), tiles.temporary(b));
            let index = last_of(b, b.mul(lane, warp_size));
            let has_total = b.and(b.ult(lane, warps), b.ult(index, end));
            b.if_then(has_total, |b| tiles.copy(b, &of_warp, &tiles.at(b, index)));
            tiles.scan_lanes(b, target, &of_warp, [lane, warp_size, warps, has_total]);
            b.if_then(has_total, |b| tiles.copy(b, &tiles.at(b, index), &of_warp));
        });
        rewrite.synchronize(&b, region);

        b.if_then(b.and(has_total, b.not(b.is_zero(lane))), |b| {
            let next_leader = b.add(leader, warp_size);
            b.if_then(b.ult(next_leader, width), |b| {
                tiles.fold(b, &total, &tiles.at(b, last_of(b, next_leader)))
            });
            leave_total(b, last);
        });
        rewrite.synchronize(&b, region);
    } else {
        b.if_then(has_total, |b| leave_total(b, last));
    }

    b.if_then(b.ult(start, end), |b| {
        tiles.run(b, &total, [start, b.umin(last, end)], leave_total);
        b.if_then(b.ule(end, b.add(last, one)), |b| copy(b, carry, b.sub(end, one)));
    });
}
