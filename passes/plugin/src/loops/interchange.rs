//! Changes which index of a collapsed loop runs fastest, so that a warp touches neighbouring elements.
//!
//! ```text
//! i = n / nj; j = n % nj; a[i + j * ld] = …;   =>   i = n % ni; j = n / ni; a[i + j * ld] = …;
//! ```
//!
//! No program may count on which of several teams gets an iteration, so any one-to-one renumbering is
//! right, and the last iteration stays the last. A launch of one team keeps the order as written.

use super::bounds::Range;
use super::division::{divisions_of, is_signed, remainders_of};
use super::quotient::split;
use super::strides::{Stride, Tally, tally};
use super::weight::has_inner_loop;
use ompforge_llvm::{Builder, Expression, Loop, Op, Value};
use ompforge_openmp::{IterationLoop, Marker};
use std::collections::HashMap;

/// Takes a number apart into an outer index and the number for the loops inside it.
struct Level {
    dividend: Value,
    quotient: Value,
    remainders: Vec<Value>,
    divisor: Expression,
}

/// For a loop over all of `range`. Returns whether it changed the order.
pub fn for_coalescing(iterations: &IterationLoop, range: &Range, signed: bool) -> bool {
    let shape = &iterations.shape;
    let first = Level::of(shape, iterations.counter, signed);
    let levels: Vec<Level> =
        std::iter::successors(first, |level| Level::of(shape, level.remainders[0], signed)).collect();
    if levels.is_empty() {
        return false;
    }
    let as_written = accesses(shape, &levels, levels.len());
    // One bad access in an inner loop would outweigh many good ones outside it.
    let tolerated = if has_inner_loop(shape) { 0 } else { as_written.far / 3 };
    let is_better = |&index: &usize| {
        let Tally { near, far, unknown } = accesses(shape, &levels, index);
        near > 0 && far + unknown <= tolerated
    };
    let Some(fastest) = (0..levels.len()).find(is_better).filter(|_| as_written.far > 0) else {
        return false;
    };

    renumber(iterations, range, &levels, fastest);
    true
}

/// Takes the counter apart with levels `fastest` and beyond in reverse, and puts the indices together as written.
fn renumber(iterations: &IterationLoop, range: &Range, levels: &[Level], fastest: usize) {
    let (counter, users) = (iterations.counter, iterations.counter.users());
    let (before, b) = (Builder::before(iterations.shape.entering.terminator()), Builder::after(counter));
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
        let (index, rest) = level.take_apart(&before, &b, number, before.select(swaps, rows, divisor), swaps);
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

/// How the accesses move with the quotient of level `index`, or past the last level, with its remainder.
fn accesses(shape: &Loop, levels: &[Level], index: usize) -> Tally {
    let is_innermost = index == levels.len();
    let mut known = HashMap::new();
    for (depth, level) in levels.iter().enumerate() {
        let moves =
            |moves: bool| if moves && !is_innermost { Stride::Rows } else { Stride::Exactly(moves.into()) };
        known.insert(level.dividend, moves(depth <= index));
        known.insert(level.quotient, Stride::Exactly((depth == index).into()));
        known.extend(level.remainders.iter().map(|&each| (each, moves(depth < index))));
    }
    tally(shape, known)
}

impl Level {
    fn of(shape: &Loop, dividend: Value, fits_signed: bool) -> Option<Level> {
        let is_quotient = |each: &Value| each.has_op(Op::UDiv) || (each.has_op(Op::SDiv) && fits_signed);
        let quotient = divisions_of(dividend).into_iter().find(is_quotient)?;
        let divisor = Expression::of(quotient.operand(1), |input| !shape.defines(input))?;
        let remainders = Some(remainders_of(quotient)).filter(|all| !all.is_empty())?;
        (dividend.ty().int_bits() <= Some(64)).then_some(Level { dividend, quotient, remainders, divisor })
    }

    /// Divides `number` into an index and the rest. If it `swaps` them, the index runs fastest.
    fn take_apart(
        &self,
        before: &Builder,
        b: &Builder,
        number: Value,
        mut divisor: Value,
        swaps: Value,
    ) -> (Value, Value) {
        let (ty, written) = (divisor.ty(), self.quotient.operand(1));
        if written.has_op(Op::SExt) && written.operand(0).ty().int_bits() == Some(32) {
            // This spelling lets the remainder stay in 32 bits.
            divisor = before.cast(Op::SExt, before.narrow(divisor), ty);
        }
        let high = b.binary(if is_signed(self.quotient) { Op::SDiv } else { Op::UDiv }, number, divisor);
        let low = b.sub(number, b.mul(high, divisor));
        (b.select(swaps, low, high), b.select(swaps, high, low))
    }
}
