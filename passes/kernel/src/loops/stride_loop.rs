//! Turns clang's loops over chunks into one loop with a stride.

use super::bounds::Range;
use super::quotient::split;
use crate::team::unrolling;
use ompforge_llvm::{Builder, Loop, Op, Value};
use ompforge_openmp::{Body, Slots};

/// Does [`walk`], and tells the front end's code who runs the last iteration.
pub fn stride(b: &Builder, slots: &Slots, body: &Body, range: &Range, progression: [Value; 2], unroll: bool) {
    b.store(walk(b, body, range, progression, unroll), slots.is_last);
}

/// Makes the loop run iterations `offset`, `offset + step` and so on of `range`. Both are 64 bits wide.
///
/// The exit test does not depend on the sum, so a range that ends near the counter's limit cannot wrap it.
/// Returns whether the last iteration is among them.
pub fn walk(b: &Builder, body: &Body, range: &Range, [offset, step]: [Value; 2], unroll: bool) -> Value {
    let (Body { shape, counter, .. }, ty) = (body, range.last.ty());
    let largest = (u64::MAX >> (64 - ty.int_bits().expect("an integer"))) >> u32::from(range.signed);
    let first = b.add(b.widen(range.first), offset);
    let any = b.ult(first, b.widen(range.end(b)));
    let (first, step) = (
        b.resize(first, ty),
        b.resize(b.umax(b.umin(step, b.i64(largest + u64::from(range.signed))), b.i64(1)), ty),
    );
    let (further, beyond_last) = split(b, b.sub(range.last, first), step);
    let is_last = b.narrow(b.and(any, b.is_zero(beyond_last)));

    let (header, latch) = (Builder::after(*counter), Builder::before(shape.latch.terminator()));
    let next = latch.add_in_range(*counter, step, range.signed);
    for (index, (_, from)) in counter.incoming().into_iter().enumerate() {
        counter.set_operand(index, if from == shape.latch { next } else { first });
    }
    let carry = |phi: Value, first, next| {
        phi.add_incoming(first, shape.entering);
        phi.add_incoming(next, shape.latch);
        phi
    };
    let again = if unroll {
        // LLVM unrolls a loop only if it can count its iterations cheaply.
        let left = header.phi(ty);
        carry(left, further, latch.sub(left, ty.constant(1)));
        latch.not(latch.is_zero(left))
    } else {
        latch.ult(*counter, b.saturating_sub(range.end(b), step))
    };
    // A `simd` hint means nothing for a stride, and LLVM would warn that it could not follow it.
    shape.latch.terminator().set_tag("llvm.loop", false);
    let fills_array = shape.instructions().iter().any(|each| {
        each.has_op(Op::Store) && each.operand(1).has_op(Op::GetElementPtr) && shape.defines(each.operand(1))
    });
    if unroll && fills_array {
        unrolling::note_array_filling(shape.latch.terminator());
    }
    shape.header.terminator().set_condition(carry(header.phi(any.ty()), any, again));
    is_last
}

/// Makes a loop that tests at its top leave after the first round.
pub fn run_once(planned: &Loop) {
    let (header, shape) = (planned.header, planned.refreshed());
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
