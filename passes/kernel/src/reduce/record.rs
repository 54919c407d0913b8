//! The items of a reduction that stay in registers, and their reduction within a region.

use crate::team::Rewrite;
use crate::team::shuffle_down;
use ompforge_gpu::Target;
use ompforge_llvm::{Builder, Function, Type, Value};
use ompforge_openmp::{Item, Marker, Obstacle, Reduction, Refusal, Region, combiner_without};
use ompforge_plan::facts::{Home, Slot};
use std::collections::HashSet;

/// An integer-sized part of an item.
struct Piece {
    item: usize,
    offset: u64,
    ty: Type,
    /// The size of the pieces before it.
    packed_offset: u64,
}

pub struct Record {
    items: Vec<Item>,
    pieces: Vec<Piece>,
    pub bytes: u64,
    combiner: Function,
    /// Whether the combiner is built-in operators alone.
    is_plain: bool,
    list_length: u64,
    repeats: bool,
}

/// One value of a record: an address for each item. LLVM turns these into registers.
pub type Addresses = Vec<Value>;

/// Records in memory, with a column for each piece, so that they need no padding.
#[derive(Clone, Copy)]
pub struct Table {
    pub start: Value,
    pub rows: Value,
}

impl Table {
    fn cell(self, b: &Builder, piece: &Piece, row: Value) -> Value {
        let column = b.offset(self.start, b.mul(b.i64(piece.packed_offset), b.widen(self.rows)));
        b.element(column, row, b.module().size_of(piece.ty))
    }
}

impl Record {
    /// The reduction's items other than `arrays`. It `repeats` if it may run again before its region ends.
    pub fn new(reduction: &Reduction, arrays: &[Item], repeats: bool) -> Result<Record, Refusal> {
        let in_arrays: HashSet<usize> = arrays.iter().map(|array| array.index).collect();
        let items: Vec<Item> =
            reduction.items.iter().copied().filter(|item| !in_arrays.contains(&item.index)).collect();
        let sizes = items.iter().map(|item| item.bytes.expect("the plan refuses a record of no known size"));
        let mut parts: Vec<(u64, usize, u64)> = Vec::new();
        for (item, size) in sizes.enumerate() {
            let width = 1 << (size | u64::from(items[item].object.alignment()) | 8).trailing_zeros();
            parts.extend((0..size).step_by(width as usize).map(|offset| (width, item, offset)));
        }
        parts.sort_by_key(|&(width, ..)| std::cmp::Reverse(width));
        let (module, mut bytes) = (reduction.call.module(), 0);
        let pieces = parts.iter().map(|&(width, item, offset)| {
            bytes += width;
            Piece { item, offset, ty: module.int(8 * width as u32), packed_offset: bytes - width }
        });
        let pieces = pieces.collect();

        let combiner = combiner_without(reduction, arrays)
            .ok_or_else(|| Obstacle::unknown_shape("a combiner").at(reduction.call))?;
        let is_plain = combiner.calls().iter().all(|call| call.callee_starts_with("llvm."));
        let list_length = reduction.items.len() as u64;
        Ok(Record { items, pieces, bytes, combiner, is_plain, list_length, repeats })
    }

    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    /// The copies that clang made.
    pub fn private_copies(&self, b: &Builder) -> Addresses {
        self.items.iter().map(|item| b.generic(item.object)).collect()
    }

    pub fn temporaries(&self, b: &Builder) -> Addresses {
        let like = |item: &Item| b.generic(b.local(item.object.allocated_type(), item.object.alignment()));
        self.items.iter().map(like).collect()
    }

    fn each_piece(&self, b: &Builder, copies: &Addresses) -> Vec<(&Piece, Value)> {
        self.pieces.iter().map(|piece| (piece, b.offset(copies[piece.item], b.i64(piece.offset)))).collect()
    }

    pub fn copy(&self, b: &Builder, to: &Addresses, from: &Addresses) {
        for ((piece, to), (_, from)) in self.each_piece(b, to).into_iter().zip(self.each_piece(b, from)) {
            b.store(b.load(piece.ty, from), to);
        }
    }

    pub fn pack(&self, b: &Builder, table: Table, index: Value, from: &Addresses) {
        for (piece, from) in self.each_piece(b, from) {
            b.store(b.load(piece.ty, from), table.cell(b, piece, index));
        }
    }

    pub fn unpack(&self, b: &Builder, to: &Addresses, table: Table, index: Value) {
        for (piece, to) in self.each_piece(b, to) {
            b.store(b.load(piece.ty, table.cell(b, piece, index)), to);
        }
    }

    pub fn combine(&self, b: &Builder, into: &Addresses, other: &Addresses) {
        let list = |copies: &Addresses| {
            let list = b.generic(b.local(b.module().pointer(0).array(self.list_length), 8));
            for (item, &copy) in self.items.iter().zip(copies) {
                b.store(copy, b.offset(list, b.i64(8 * item.index as u64)));
            }
            list
        };
        b.call(self.combiner, &[list(into), list(other)]);
    }

    /// Call this last. It lets the copies become registers before LLVM's own passes reason about the lists.
    pub fn inline_combiner(self) {
        self.combiner.value().users().into_iter().for_each(|call| _ = call.inline());
    }

    /// Folds records `first`, `first + step` and so on below `end` of a table into `mine`.
    pub fn combine_packed(
        &self,
        b: &Builder,
        mine: &Addresses,
        table: Table,
        [first, end, step]: [Value; 3],
    ) {
        let other = self.temporaries(b);
        b.for_range(first, end, step, |b, index| {
            self.unpack(b, &other, table, index);
            self.combine(b, mine, &other);
        });
    }

    /// Leaves in the first thread's `mine` the total over the region's first `holders` threads.
    pub fn reduce_in_region(
        &self,
        rewrite: &mut Rewrite,
        b: &Builder,
        region: Region,
        mine: &Addresses,
        holders: Value,
    ) {
        let (target, thread) = (rewrite.target, Marker::Thread.get(b));
        let warp_size = b.i32(target.warp_size);
        let first_of_warp = b.sub(thread, b.urem(thread, warp_size));
        let lanes = b.umin(b.sub(region.width(), first_of_warp), warp_size);
        let holding_lanes = b.saturating_sub(holders, first_of_warp);
        self.reduce_in_warp(b, target, mine, [lanes, holding_lanes, warp_size]);

        // A user's initializer may have read the original, which the first thread is about to change.
        if !self.is_plain {
            b.if_then(b.ule(holders, warp_size), |b| rewrite.synchronize(b, region));
        }

        let most_warps = rewrite.largest_team.div_ceil(target.warp_size);
        let slot = Slot { home: Home::BetweenWarps, ..Slot::shared(self.bytes * u64::from(most_warps)) };
        b.if_then(b.ult(warp_size, holders), |b| {
            let partials =
                Table { start: rewrite.frame.allocate(b, "partial", slot), rows: b.i32(most_warps) };
            // The first warp may still be reading the last round's results.
            if self.repeats {
                rewrite.synchronize(b, region);
            }
            b.if_then(b.eq(thread, first_of_warp), |b| {
                self.pack(b, partials, b.udiv(thread, warp_size), mine)
            });
            rewrite.synchronize(b, region);
            let warps = b.udiv(b.add(holders, b.i32(target.warp_size - 1)), warp_size);
            b.if_then(b.ult(thread, warp_size), |b| {
                b.if_then(b.ult(thread, warps), |b| self.unpack(b, mine, partials, thread));
                self.reduce_in_warp(b, target, mine, [warp_size, warps, next_power_of_two(b, warps)]);
            });
        });
    }

    /// All of a warp's first `lanes` take part, and the first `holders` of them have a value. `span` is a
    /// power of two, beyond which no lane counts.
    fn reduce_in_warp(
        &self,
        b: &Builder,
        target: Target,
        mine: &Addresses,
        [lanes, holders, span]: [Value; 3],
    ) {
        let (lane, other) = (b.urem(Marker::Thread.get(b), b.i32(target.warp_size)), self.temporaries(b));
        let round = |b: &Builder, [distance, lanes]: [Value; 2], combines: Value| {
            for ((piece, to), (_, from)) in
                self.each_piece(b, &other).into_iter().zip(self.each_piece(b, mine))
            {
                b.store(shuffle_down(b, target, b.load(piece.ty, from), [lane, distance, lanes]), to);
            }
            b.if_then(combines, |b| self.combine(b, mine, &other));
            (b.ult(b.i32(1), distance), [b.lshr(distance, b.i32(1))])
        };
        let first = [b.lshr(span, b.i32(1))];
        // With no gaps, the first lane gets only what it should, and plain arithmetic may combine the rest.
        let unguarded = |b: &Builder| {
            b.repeat(first, |b, [distance]| round(b, [distance, b.i32(target.warp_size)], b.bool(true)));
            []
        };
        // Unrolled, its tests would leave any loop around it, and hold every predicate register there.
        let guarded = |b: &Builder| {
            b.repeat_rolled(first, |b, [distance]| {
                let holds = b.and(b.ult(b.add(lane, distance), holders), b.ult(lane, distance));
                round(b, [distance, lanes], holds)
            });
            []
        };
        b.if_else(b.and(b.bool(self.is_plain), b.ule(span, holders)), unguarded, guarded);
    }
}

/// For a number above one.
fn next_power_of_two(b: &Builder, number: Value) -> Value {
    let zeros = b.intrinsic("llvm.ctlz", &[number.ty()], &[b.sub(number, b.i32(1)), b.bool(false)]);
    b.shl(b.i32(1), b.sub(b.i32(32), zeros))
}
