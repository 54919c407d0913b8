//! Computes inline the bounds that the runtime would hand out.

use super::quotient::{divide, split};
use ompforge_llvm::{Builder, Loop, Op, Value};
use ompforge_openmp::Slots;

/// A range of iterations, none of which is negative. An empty one has `last` right before `first`.
pub struct Range {
    pub first: Value,
    pub last: Value,
    pub signed: bool,
}

impl Range {
    /// clang skips most empty loops, but a nest that is not rectangular may count no iterations, or fewer.
    pub fn new(b: &Builder, first: Value, last: Value, signed: bool) -> Range {
        let before_first = b.sub(first, first.ty().constant(1));
        let last = if signed { b.intrinsic("llvm.smax", &[last.ty()], &[last, before_first]) } else { last };
        Range { first, last, signed }
    }

    pub fn load(b: &Builder, slots: &Slots, signed: bool) -> Range {
        Range::new(b, b.load(slots.counter, slots.lower), b.load(slots.counter, slots.upper), signed)
    }

    pub fn end(&self, b: &Builder) -> Value {
        b.add(self.last, self.last.ty().constant(1))
    }

    pub fn length(&self, b: &Builder) -> Value {
        b.sub(self.end(b), self.first)
    }
}

fn store(b: &Builder, slots: &Slots, [lower, upper, stride]: [Value; 3], is_last: Value) {
    for (value, slot) in [(lower, slots.lower), (upper, slots.upper), (stride, slots.stride)] {
        b.store(b.resize(value, slots.counter), slot);
    }
    b.store(b.narrow(is_last), slots.is_last);
}

/// One contiguous share for each member, the first few longer by one.
pub fn blocks(b: &Builder, slots: &Slots, range: &Range, member: Value, members: Value) {
    let [member, members] = [member, members].map(|value| b.resize(value, slots.counter));
    let (length, one) = (range.length(b), slots.counter.constant(1));
    let (each, extra) = split(b, length, members);
    let lower = b.add(range.first, b.add(b.mul(member, each), b.umin(member, extra)));
    let mine = b.add(each, b.resize(b.ult(member, extra), slots.counter));
    let upper = b.sub(b.add(lower, mine), one);
    store(b, slots, [lower, upper, length], b.and(b.eq(upper, range.last), b.not(b.is_zero(mine))));
}

/// A chunk size between 1 and the range's length, in 64 bits, where no product of it wraps.
pub fn chunk_size(b: &Builder, size: Value, length: Value) -> Value {
    b.umin(b.umax(b.widen(size), b.i64(1)), b.umax(length, b.i64(1)))
}

/// The member's first chunk, and the distance to its next, which it also returns.
pub fn chunks(
    b: &Builder,
    slots: &Slots,
    range: &Range,
    size: Value,
    member: Value,
    members: Value,
) -> Value {
    let (length, end) = (b.widen(range.length(b)), b.widen(range.end(b)));
    let size = chunk_size(b, size, length);
    let lower = b.umin(b.add(b.widen(range.first), b.mul(b.widen(member), size)), end);
    let upper = b.sub(b.umin(b.add(lower, size), end), b.i64(1));
    // Stopping at the end keeps clang's narrower counters from wrapping.
    let stride = b.umin(b.mul(b.widen(members), size), b.sub(end, lower));
    store(b, slots, [lower, upper, stride], owns_last_chunk(b, range, size, member, members));
    b.resize(stride, slots.counter)
}

/// clang adds the stride to both bounds before it tests them, which wraps near the counter's limit.
/// This makes the sums stop at the range's end.
pub fn stop_at_end(slots: &Slots, range: &Range, stride: Value, chunk_loop: &Loop) {
    let advances = |store: &Value| {
        store.has_op(Op::Store)
            && [slots.lower, slots.upper].contains(&store.operand(1))
            && store.operand(0).has_op(Op::Add)
    };
    for store in chunk_loop.latch.instructions().into_iter().filter(advances) {
        let (b, old) = (Builder::before(store), store.operand(0).operand(0));
        let limit = if store.operand(1) == slots.lower { range.end(&b) } else { range.last };
        store.set_operand(0, b.add(old, b.umin(stride, b.saturating_sub(limit, old))));
    }
}

/// Leaves the bounds as they are, for a loop inside that deals out chunks of `size`.
pub fn whole_range(b: &Builder, slots: &Slots, range: &Range, size: Value, member: Value, members: Value) {
    b.store(b.narrow(owns_last_chunk(b, range, size, member, members)), slots.is_last);
}

fn owns_last_chunk(b: &Builder, range: &Range, size: Value, member: Value, members: Value) -> Value {
    let [size, members] = [size, members].map(|value| b.resize(value, range.last.ty()));
    let (_, owner) = split(b, divide(b, b.sub(range.last, range.first), size), members);
    b.and(b.eq(b.narrow(owner), member), b.ne(range.first, range.end(b)))
}
