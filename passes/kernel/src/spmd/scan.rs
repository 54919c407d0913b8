//! Combines a scan's tile in place, by all the threads of its region.
//!
//! Each thread adds up neighbouring elements into its last one. A few threads run through those totals, a group each,
//! and one through the groups'. On the way back each element gets the total before it. The one step is "fold an earlier
//! element into a later", so any operator works, and the order depends only on the number of threads.

use crate::team::Rewrite;
use ompforge_llvm::{Builder, Value};
use ompforge_openmp::{Place, Scan};

/// One element of each variable, by address.
type Row = Vec<Value>;

struct Tiles(Scan);

impl Tiles {
    fn at(&self, b: &Builder, index: Value) -> Row {
        self.0.tiles.iter().map(|&(tile, bytes)| b.element(tile, index, bytes)).collect()
    }

    /// A copy that will stay in registers.
    fn load(&self, b: &Builder, index: Value) -> Row {
        let local = |&(tile, bytes): &(Value, u64)| {
            b.generic(b.local(b.module().int(8).array(bytes), tile.underlying_object().alignment()))
        };
        let row = self.0.tiles.iter().map(local).collect();
        self.copy(b, &row, &self.at(b, index));
        row
    }

    fn copy(&self, b: &Builder, to: &Row, from: &Row) {
        for ((&to, &from), &(_, bytes)) in to.iter().zip(from).zip(&self.0.tiles) {
            let word = 1 << (bytes | 8).trailing_zeros();
            b.copy_aligned(to, from, b.i64(bytes), word);
        }
    }

    fn fold(&self, b: &Builder, later: &Row, earlier: &Row) {
        let addresses = later.iter().zip(earlier).flat_map(|(&later, &earlier)| [later, earlier]);
        assert!(b.call(self.0.combiner, &addresses.collect::<Vec<_>>()).inline());
    }

    /// Folds the elements from `first` up to `end`, `step` apart, into a total that starts as the element before them.
    fn run(
        &self,
        b: &Builder,
        [first, end, step]: [Value; 3],
        with_each: impl FnOnce(&Builder, Value, &Row),
    ) -> Row {
        let total = self.load(b, b.sub(first, step));
        b.if_then(b.ult(first, end), |b| {
            b.repeat([first, b.udiv(b.sub(b.sub(end, first), b.i32(1)), step)], |b, [index, left]| {
                let element = self.load(b, index);
                self.fold(b, &element, &total);
                self.copy(b, &total, &element);
                with_each(b, index, &total);
                (b.not(b.is_zero(left)), [b.add_in_range(index, step, false), b.sub(left, b.i32(1))])
            });
            // LLVM's own choice is made for long loops.
            b.position().block().predecessors()[0].terminator().set_loop_hint("llvm.loop.unroll.count", 4);
        });
        total
    }

    /// Leaves the total so far in each of those elements.
    fn sweep(&self, b: &Builder, range @ [first, end, _]: [Value; 3]) {
        b.if_then(b.ult(first, end), |b| {
            self.run(b, range, |b, index, total| self.copy(b, &self.at(b, index), total));
        });
    }
}

pub fn combine_tile(rewrite: &mut Rewrite, call: Value, place: Place) {
    let (b, tiles) = (Builder::before(call), Tiles(Scan::read(call)));
    rewrite.made("OF133", call, "the team scans a tile of iterations at a time, in team memory");
    let ((thread, width), count, one) = (place.thread_and_width(&b), tiles.0.count, b.i32(1));
    let [carry, before, first] = [Scan::CARRY, Scan::BEFORE, Scan::FIRST].map(|index| b.i32(index as u32));
    let copy = |b: &Builder, to: Value, from: Value| tiles.copy(b, &tiles.at(b, to), &tiles.at(b, from));
    let mut synchronize =
        |b: &Builder| _ = place.active_region().inspect(|&region| rewrite.synchronize(b, region));

    // Odd numbers keep neighbouring threads in different banks of shared memory.
    let each = b.or(b.udiv(b.add(count, b.sub(width, one)), width), one);
    let half_log =
        b.lshr(b.sub(b.i32(31), b.intrinsic("llvm.ctlz", &[one.ty()], &[width, b.bool(false)])), one);
    let group = b.or(b.shl(one, half_log), one);
    let (start, end, of_group) = (b.add(first, b.mul(thread, each)), b.add(first, count), b.mul(group, each));
    let last_of = |b: &Builder, thread: Value| b.add(before, b.mul(b.add(thread, one), each));
    let (last, is_first) = (last_of(&b, thread), b.is_zero(thread));

    // A thread whose elements the tile cuts short has no total, since nothing comes after it.
    b.if_then(is_first, |b| copy(b, before, carry));
    b.if_then(b.ult(last, end), |b| {
        let second = b.add(start, b.narrow(b.not(is_first)));
        tiles.copy(b, &tiles.at(b, last), &tiles.run(b, [second, b.add(last, one), one], |_, _, _| {}));
    });
    synchronize(&b);
    let leader = b.mul(thread, group);
    let end_of_group = b.umin(b.add(first, b.mul(b.add(leader, group), each)), end);
    tiles.sweep(&b, [last_of(&b, b.add(leader, one)), end_of_group, each]);
    synchronize(&b);
    b.if_then(is_first, |b| tiles.sweep(b, [b.add(before, b.add(of_group, of_group)), end, of_group]));
    synchronize(&b);
    let rank = b.urem(thread, group);
    let lacks_earlier_groups = b.and(b.ule(group, thread), b.ult(b.add(rank, one), group));
    b.if_then(b.and(lacks_earlier_groups, b.ult(last, end)), |b| {
        tiles.fold(b, &tiles.at(b, last), &tiles.at(b, b.add(before, b.mul(b.sub(thread, rank), each))))
    });
    synchronize(&b);
    tiles.sweep(&b, [start, b.umin(last, end), one]);
    let final_index = b.sub(end, one);
    b.if_then(b.and(b.ule(start, final_index), b.ule(final_index, last)), |b| copy(b, carry, final_index));
}
