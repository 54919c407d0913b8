//! Turns clang's loops over chunks into one loop with a stride.

use super::bounds::Range;
use ompforge_llvm::{Block, Builder, Dominators, Loop, Value};
use ompforge_openmp::{IterationLoop, Workshare};

/// A short body leaves too few loads in flight unless iterations overlap.
const SMALL_BODY: usize = 40;
const UNROLL_COUNT: u32 = 4;

/// Makes the loop run iterations `offset`, `offset + step` and so on of `range`. Both are 64 bits wide.
///
/// The test comes before the addition, so a range that ends near the counter's limit cannot wrap it.
pub fn stride(
    b: &Builder,
    share: &Workshare,
    iterations: &IterationLoop,
    range: &Range,
    offset: Value,
    step: Value,
) {
    let (IterationLoop { shape, counter, .. }, ty) = (iterations, share.counter);
    let largest = (u64::MAX >> (64 - ty.int_bits().expect("an integer"))) >> u32::from(share.signed);
    let first = b.add(b.widen(range.first), offset);
    let any = b.ule(first, b.widen(range.last));
    let (first, step) = (b.resize(first, ty), b.resize(b.umax(b.umin(step, b.i64(largest)), b.i64(1)), ty));
    let final_start = b.saturating_sub(range.end(b), step);
    b.store(b.narrow(b.and(any, b.is_zero(b.urem(b.sub(range.last, first), step)))), share.is_last);

    let latch = Builder::before(shape.latch.terminator());
    for (index, (_, from)) in counter.incoming().into_iter().enumerate() {
        counter.set_operand(
            index,
            if from == shape.latch { latch.add_in_range(*counter, step, share.signed) } else { first },
        );
    }
    let more = Builder::after(*counter).phi(any.ty());
    more.add_incoming(any, shape.entering);
    more.add_incoming(latch.ult(*counter, final_start), shape.latch);
    shape.header.terminator().set_condition(more);
}

pub fn loop_at(header: Block) -> Loop {
    Loop::at(header, &Dominators::of(header.function())).expect("a loop when it was planned")
}

/// Makes a loop that tests at its top leave after the first round.
pub fn run_once(header: Block) {
    let shape = loop_at(header);
    let exit = header.split_edge(header.successors()[1]);
    for phi in header.phis() {
        let outside: Vec<Value> = phi.users().into_iter().filter(|&user| !shape.defines(user)).collect();
        let merged = Builder::before(exit.first()).phi(phi.ty());
        merged.add_incoming(phi, header);
        merged.add_incoming(phi.incoming_from(shape.latch).expect("a back edge"), shape.latch);
        outside.into_iter().for_each(|user| user.replace_operand(phi, merged));
    }
    shape.latch.redirect(header, exit);
    shape.latch.terminator().set_tag("llvm.loop", false);
}

pub fn unroll_if_small(header: Block) {
    let shape = loop_at(header);
    let dominators = Dominators::of(header.function());
    let innermost = shape.blocks[1..].iter().all(|&block| Loop::at(block, &dominators).is_none());
    if innermost && shape.instructions().len() <= crate::knob("SMALL", SMALL_BODY as u32) as usize {
        shape.latch.terminator().set_loop_hint("llvm.loop.unroll.count", crate::knob("UNROLL", UNROLL_COUNT));
    }
}
