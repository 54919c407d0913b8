//! Divides a loop counter without dividing, which is what `collapse` needs in every iteration.
//!
//! The counter's own quotient and remainder are carried along with it. A remainder that is divided
//! again is multiplied instead: for `x` and `d` below `2^w` and `m = (2^w - 1) / d`, the high half of
//! `x * m` is `x / d` or one less, which one comparison corrects.

use super::quotient::{divide, split, split_if};
use ompforge_llvm::{Builder, Expression, Loop, Op, Type, Value, reachable};
use ompforge_openmp::collapse::{divisions_of, is_signed, subtractions_of_multiple};

/// A value that is not negative, as the loop spells it and in as few bits as it needs.
#[derive(Clone, Copy)]
struct Dividend {
    written: Value,
    narrow: Value,
    /// Whether it is below its type's sign bit too.
    fits_signed: bool,
    /// What a remainder is below, as computed in front of the loop.
    bound: Option<Value>,
}

/// A divisor that does not change in the loop, as computed in front of it.
struct Divisor {
    magnitude: Value,
    /// -1 or 1.
    sign: Value,
    /// Holds twice the magnitude, as a remainder must before its correction.
    remainder_type: Type,
    /// Holds the magnitude.
    carried_type: Type,
}

/// Covers `counter` and remainders of it. Returns whether it found any division.
/// Unless `repeats`, no thread has a second iteration, and none prepares for one.
pub fn replace(shape: &Loop, counter: Value, fits_signed: bool, repeats: Value) -> bool {
    let Some(step) = step_of(shape, counter) else { return false };
    let mut pending = vec![Dividend { written: counter, narrow: counter, fits_signed, bound: None }];
    let mut replaced = false;
    while let Some(dividend) = pending.pop() {
        let extended = |value: Value| value.users().into_iter().filter(|user| user.has_op(Op::ZExt));
        for division in reachable([dividend.written], extended).into_iter().flat_map(divisions_of) {
            if is_signed(division) && !dividend.fits_signed && division.operand(0) == dividend.written {
                continue;
            }
            let before = Builder::before(shape.entering.terminator());
            let Some(divisor) = Divisor::of(&before, division, shape) else { continue };
            let (quotient, remainder) = match dividend.written == counter {
                true => carry_along(&before, shape, counter, [step, repeats], &divisor),
                false => multiply(&before, &Builder::before(division), dividend, &divisor),
            };
            pending.extend(substitute(
                division,
                quotient,
                remainder,
                dividend.fits_signed,
                divisor.magnitude,
            ));
            replaced = true;
        }
    }
    replaced
}

fn step_of(shape: &Loop, counter: Value) -> Option<Value> {
    let next = counter
        .incoming_from(shape.latch)
        .filter(|next| next.has_op(Op::Add) && next.operand(0) == counter)?;
    Some(next.operand(1)).filter(|&step| !shape.defines(step))
}

impl Divisor {
    /// LLVM handles constant divisors itself.
    fn of(before: &Builder, division: Value, shape: &Loop) -> Option<Divisor> {
        let (ty, written) = (division.ty(), division.operand(1));
        let wanted = !written.is_constant() && shape.defines(division) && ty.int_bits() <= Some(64);
        let hoisted =
            Expression::of(written, |input| !shape.defines(input)).filter(|_| wanted)?.build(before);
        let (hoisted, signed) = (before.freeze(hoisted), is_signed(division));
        let negative = if signed { before.slt(hoisted, ty.zero()) } else { before.bool(false) };
        let is_widened_by = |op| written.has_op(op) && written.operand(0).ty().int_bits() <= Some(32);
        let small = signed && is_widened_by(Op::SExt);
        let type_if = |is_narrow| if is_narrow { before.module().int(32) } else { ty };
        Some(Divisor {
            magnitude: before.umax(before.select(negative, before.negate(hoisted), hoisted), ty.constant(1)),
            sign: before.select(negative, ty.constant(u64::MAX), ty.constant(1)),
            remainder_type: type_if(small),
            carried_type: type_if(small || is_widened_by(Op::ZExt)),
        })
    }
}

fn carry_along(
    before: &Builder,
    shape: &Loop,
    counter: Value,
    [step, repeats]: [Value; 2],
    divisor: &Divisor,
) -> (Value, Value) {
    let first = counter.incoming_from(shape.entering).expect("a header phi");
    let parts = |(quotient, remainder)| {
        (before.mul(quotient, divisor.sign), before.resize(remainder, divisor.carried_type))
    };
    let [first, step] = [first, step].map(|value| before.resize(value, divisor.magnitude.ty()));
    let (first_quotient, first_remainder) = parts(split(before, first, divisor.magnitude));
    let (quotient_step, remainder_step) = parts(split_if(before, repeats, step, divisor.magnitude));
    let carrying_step = before.add(quotient_step, divisor.sign);
    // Comparing with what is left cannot wrap, as adding first could.
    let room = before.sub(before.resize(divisor.magnitude, divisor.carried_type), remainder_step);

    let (header, latch) = (Builder::after(counter), Builder::before(shape.latch.terminator()));
    let (quotient, remainder) = (header.phi(first_quotient.ty()), header.phi(first_remainder.ty()));
    let carries = latch.ule(room, remainder);
    let next_quotient = latch.add(quotient, latch.select(carries, carrying_step, quotient_step));
    let next_remainder =
        latch.select(carries, latch.sub(remainder, room), latch.add(remainder, remainder_step));
    for (phi, first, next) in
        [(quotient, first_quotient, next_quotient), (remainder, first_remainder, next_remainder)]
    {
        phi.add_incoming(first, shape.entering);
        phi.add_incoming(next, shape.latch);
    }
    (quotient, remainder)
}

fn multiply(before: &Builder, b: &Builder, dividend: Dividend, divisor: &Divisor) -> (Value, Value) {
    let (x, ty) = (dividend.narrow, divisor.magnitude.ty());
    let working_type = if x.ty() == divisor.remainder_type { x.ty() } else { ty };
    let (x, d) = (b.resize(x, working_type), before.resize(divisor.magnitude, working_type));
    let estimate = high_product(b, x, reciprocal(before, d, dividend.bound));
    let rest = b.sub(x, b.mul(estimate, d));
    let short = b.ule(d, rest);
    let quotient = b.resize(b.add(estimate, b.resize(short, working_type)), ty);
    (b.mul(quotient, divisor.sign), b.select(short, b.sub(rest, d), rest))
}

/// A 64-bit division is slow, and dividends below 2^32 need only the upper half of its result.
fn reciprocal(before: &Builder, d: Value, bound: Option<Value>) -> Value {
    let all_ones = d.ty().constant(u64::MAX);
    let Some(bound) = bound.filter(|_| d.ty().int_bits() == Some(64)) else {
        return divide(before, all_ones, d);
    };
    let unneeded_bits =
        before.select(before.ule(before.widen(bound), before.i64(1 << 32)), before.i64(32), before.i64(0));
    before.shl(divide(before, before.lshr(all_ones, unneeded_bits), d), unneeded_bits)
}

fn high_product(b: &Builder, left: Value, right: Value) -> Value {
    let bits = left.ty().int_bits().expect("an integer");
    let double = b.module().int(2 * bits);
    let product = b.mul(b.resize(left, double), b.resize(right, double));
    b.resize(b.lshr(product, double.constant(bits.into())), left.ty())
}

/// Returns the remainders that the loop goes on to use.
fn substitute(
    division: Value,
    quotient: Value,
    remainder: Value,
    fits_signed: bool,
    bound: Value,
) -> Vec<Dividend> {
    let b = Builder::before(division);
    let is_remainder = matches!(division.op(), Some(Op::SRem | Op::URem));
    let spellings = if is_remainder { vec![division] } else { subtractions_of_multiple(division) };
    let dividends = spellings.into_iter().map(|old| {
        let written = b.resize(remainder, division.ty());
        old.replace_uses(written);
        Dividend { written, narrow: remainder, fits_signed, bound: Some(bound) }
    });
    let dividends = dividends.collect();
    division.replace_and_erase(quotient);
    dividends
}
