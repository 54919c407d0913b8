//! Answers the requests of a loop whose threads ask for one chunk after another.

use super::bounds::{Range, chunk_size};
use crate::team::Rewrite;
use ompforge_gpu::Scope;
use ompforge_llvm::{AtomicRMWBinOp, Builder, Value};
use ompforge_openmp::{Marker, Requests, Workshare};
use ompforge_plan::facts::Slot;
use ompforge_plan::freedom::MayBalance;

/// The loop's length and that of a chunk. An ordered loop is one chunk.
fn lengths(b: &Builder, it: &Workshare, requests: &Requests) -> [Value; 2] {
    let length = b.widen(Range::new(b, requests.first, requests.last, it.signed).length(b));
    [length, it.schedule.chunk_size().map_or(length, |size| chunk_size(b, size, length))]
}

/// Deals chunks to threads in turn, which is one of the orders that a dynamic schedule allows and
/// keeps floating-point reductions repeatable.
pub fn in_turn(rewrite: &mut Rewrite, it: &Workshare, requests: &Requests) {
    rewrite.made("OF112", it.start, "chunks are dealt to threads in turn, with no runtime or heap");
    let b = Builder::before(it.start);
    let ((thread, width), [length, size]) = (it.place.thread_and_width(&b), lengths(&b, it, requests));
    let cursor = b.local(size.ty(), 8);
    b.store(b.mul(b.widen(thread), size), cursor);
    answer(requests, [length, size], |b| {
        let start = b.load(size.ty(), cursor);
        b.store(b.add(start, b.mul(b.widen(width), size)), cursor);
        start
    });
}

/// Has threads draw the chunks' numbers from a counter in shared memory.
pub fn as_they_come(rewrite: &mut Rewrite, it: &Workshare, requests: &Requests, permission: MayBalance) {
    rewrite.made("OF134", it.start, "each thread takes the next chunk when it is free");
    let (b, region) = (Builder::before(it.start), it.place.active_region().expect("a balanced loop has one"));
    let before_region = Builder::before(region.enter);
    let counter = rewrite.frame.allocate(&before_region, "chunks", Slot::shared(4));
    if permission.resets() {
        // Under `nowait` some may still be drawing from the last round.
        rewrite.synchronize(&b, region);
        b.if_then(b.is_zero(Marker::Thread.get(&b)), |b| _ = b.store(b.i32(0), counter));
        rewrite.synchronize(&b, region);
    } else {
        before_region.store(b.i32(0), counter);
    }
    // Only 32 bits are added in one step. In a loop with more chunks than that, a thread takes several at once.
    let [length, size] = lengths(&b, it, requests);
    let size = b.umin(b.mul(size, b.add(b.lshr(length, b.i64(31)), b.i64(1))), b.umax(length, b.i64(1)));
    let scope = rewrite.target.scope(Scope::Block);
    answer(requests, [length, size], |b| {
        b.mul(b.widen(b.atomic(AtomicRMWBinOp::Add, counter, b.i32(1), scope)), size)
    });
}

/// `next` gives the first iteration of a thread's next chunk.
fn answer(requests: &Requests, [length, size]: [Value; 2], next: impl Fn(&Builder) -> Value) {
    for &(request, [is_last, lower, upper]) in &requests.calls {
        let (b, counter) = (Builder::before(request), requests.first.ty());
        let start = next(&b);
        let (end, found) = (b.umin(b.add(start, size), length), b.ult(start, length));
        b.store(b.add(requests.first, b.resize(start, counter)), lower);
        b.store(b.add(requests.first, b.resize(b.sub(end, b.i64(1)), counter)), upper);
        b.store(b.select(found, b.narrow(b.eq(end, length)), b.load(b.module().int(32), is_last)), is_last);
        request.replace_and_erase(b.narrow(found));
    }
}
