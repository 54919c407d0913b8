//! Changes which index of a collapsed loop runs fastest, so that a warp touches neighbouring elements.
//!
//! ```text
//! i = n / nj; j = n % nj; a[i + j * ld] = …;   =>   i = n % ni; j = n / ni; a[i + j * ld] = …;
//! ```
//!
//! No program may count on which of several teams gets an iteration, so any one-to-one renumbering is
//! right, and the last iteration stays the last. A launch of one team keeps the order as written.

use super::bounds::Range;
use super::quotient::split;
use ompforge_llvm::{Builder, Op, Value};
use ompforge_openmp::collapse::{Level, is_signed};
use ompforge_openmp::{Body, Marker};

/// Takes the counter apart with levels `fastest` and beyond in reverse, and puts the indices together as written.
pub fn renumber(body: &Body, range: &Range, fastest: usize) {
    let levels = &body.collapse;
    let (counter, users) = (body.counter, body.counter.users());
    let (before, b) = (Builder::before(body.shape.entering.terminator()), Builder::after(counter));
    let mut allowed =
        before.and(before.ult(before.i32(1), Marker::Teams.get(&before)), before.is_zero(range.first));
    let (mut number, mut extent, mut indices) = (counter, range.end(&before), Vec::new());
    for (depth, level) in levels.iter().enumerate() {
        let divisor = before.freeze(level.divisor.build(&before));
        // The division moves to where the program may not have run it.
        let divisor = before.select(before.is_zero(divisor), divisor.ty().constant(1), divisor);
        // A short last row must not be reordered, at this level or inside it.
        let (rows, exact) = whole_rows(&before, extent, divisor);
        allowed = before.and(allowed, exact);
        let swaps = before.and(allowed, before.bool(depth >= fastest));
        let (index, rest) =
            take_apart(level, &before, &b, number, before.select(swaps, rows, divisor), swaps);
        indices.push((index, divisor));
        (number, extent) = (rest, divisor);
    }
    let mut replacements = Vec::new();
    for (level, (index, divisor)) in levels.iter().zip(indices).rev() {
        replacements.extend(level.remainders.iter().map(|&remainder| (remainder, number)));
        replacements.push((level.quotient, index));
        number = b.add(b.mul(index, divisor), number);
    }
    users.into_iter().for_each(|user| user.replace_operand(counter, number));
    replacements.into_iter().for_each(|(old, new)| old.replace_and_erase(new));
}

/// `extent / divisor`, and whether that is exact and all three are ordinary positive numbers.
fn whole_rows(b: &Builder, extent: Value, divisor: Value) -> (Value, Value) {
    let (ty, (rows, rest)) = (divisor.ty(), split(b, extent, divisor));
    let is_small = |value| b.ult(b.sub(value, ty.constant(1)), ty.constant(i32::MAX as u64));
    let positive = b.and(b.slt(ty.zero(), extent), b.and(is_small(rows), is_small(divisor)));
    (rows, b.and(b.is_zero(rest), positive))
}

/// Divides `number` into an index and the rest. If it `swaps` them, the index runs fastest.
fn take_apart(
    level: &Level,
    before: &Builder,
    b: &Builder,
    number: Value,
    mut divisor: Value,
    swaps: Value,
) -> (Value, Value) {
    let (ty, written) = (divisor.ty(), level.quotient.operand(1));
    if written.has_op(Op::SExt) && written.operand(0).ty().int_bits() == Some(32) {
        // This spelling lets the remainder stay in 32 bits.
        divisor = before.cast(Op::SExt, before.narrow(divisor), ty);
    }
    let high = b.binary(if is_signed(level.quotient) { Op::SDiv } else { Op::UDiv }, number, divisor);
    let low = b.sub(number, b.mul(high, divisor));
    (b.select(swaps, low, high), b.select(swaps, high, low))
}
