//! Divides a loop counter without dividing, which is what `collapse` needs in every iteration.
//!
//! For `x` and `d` below `2^w` and `m = (2^w - 1) / d`, the high half of `x * m` is `x / d` or one
//! less. So one division before the loop and one correction in it give exact results.

use super::strided::loop_at;
use ompforge_llvm::{Builder, Expression, Loop, Op, Value, reachable};

const EXTENSIONS: [Op; 2] = [Op::SExt, Op::ZExt];

/// A value that is not negative, as the loop spells it and in as few bits as it needs.
#[derive(Clone, Copy)]
struct Dividend {
    written: Value,
    narrow: Value,
    /// Bounds it from above, and is available before the loop.
    most: Value,
}

/// Covers `counter`, which never exceeds `last`, and remainders of it. Returns whether it found any.
pub fn replace(counter: Value, last: Value) -> bool {
    let header = counter.block();
    let mut pending = vec![Dividend { written: counter, narrow: counter, most: last }];
    let mut replaced = false;
    while let Some(dividend) = pending.pop() {
        let extended = |value: Value| value.users().into_iter().filter(|user| user.has_op(Op::ZExt));
        let spellings = reachable([dividend.written], extended);
        for division in spellings.iter().flat_map(|&each| divisions_of(each)) {
            let shape = loop_at(header);
            if let Some(divisor) = invariant_divisor(division, &shape) {
                pending.extend(replace_one(division, dividend, &divisor, &shape));
                replaced = true;
            }
        }
    }
    replaced
}

fn divisions_of(value: Value) -> Vec<Value> {
    let divides = |user: &Value| matches!(user.op(), Some(Op::SDiv | Op::UDiv | Op::SRem | Op::URem));
    let by_other = |user: &Value| user.operand(0) == value && user.operand(1) != value;
    value.users().into_iter().filter(divides).filter(by_other).collect()
}

/// LLVM handles constant divisors itself.
fn invariant_divisor(division: Value, shape: &Loop) -> Option<Expression> {
    let divisor =
        Some(division.operand(1)).filter(|divisor| !divisor.is_constant() && shape.defines(division))?;
    division.ty().int_bits().filter(|&bits| bits <= 64)?;
    Expression::of(divisor, |input| !shape.defines(input))
}

/// Returns the remainders that the loop goes on to use.
fn replace_one(division: Value, dividend: Dividend, divisor: &Expression, shape: &Loop) -> Vec<Dividend> {
    let (before, b) = (Builder::before(shape.entering.terminator()), Builder::before(division));
    let (ty, written) = (division.ty(), division.operand(1));
    let signed = matches!(division.op(), Some(Op::SDiv | Op::SRem));
    let hoisted = before.freeze(divisor.build(&before));
    let negative = if signed { before.slt(hoisted, ty.zero()) } else { b.bool(false) };
    let magnitude = before.umax(before.select(negative, before.negate(hoisted), hoisted), ty.constant(1));

    // Twice a magnitude of 31 bits still fits in 32, as the uncorrected remainder must.
    let small = signed && written.has_op(Op::SExt) && written.strip(&EXTENSIONS).ty().int_bits() <= Some(32);
    let remainder_type = if small { b.module().int(32) } else { ty };
    let x = if small { dividend.narrow } else { b.resize(dividend.narrow, ty) };
    let reciprocal = reciprocal(&before, before.resize(magnitude, x.ty()), dividend.most);
    let (estimate, d) = (high_product(&b, x, reciprocal), before.resize(magnitude, remainder_type));
    let rest = b.sub(b.resize(x, remainder_type), b.mul(b.resize(estimate, remainder_type), d));
    let short = b.ule(d, rest);
    let narrow = b.select(short, b.sub(rest, d), rest);
    let quotient = b.resize(b.add(estimate, b.resize(short, x.ty())), ty);

    let remainders = match division.op() {
        Some(Op::SRem | Op::URem) => vec![division],
        _ => subtractions_of_multiple(division),
    };
    // A copy for each, so that `replace` finds the divisions of this remainder alone.
    let remainders = remainders.into_iter().map(|old| {
        let written = b.freeze(b.resize(narrow, ty));
        old.replace_uses(written);
        Dividend { written, narrow, most: d }
    });
    let remainders = remainders.collect();
    let sign = before.select(negative, ty.constant(u64::MAX), ty.constant(1));
    division.replace_and_erase(b.mul(quotient, sign));
    remainders
}

/// Finds `x - x / d * d`, clang's spelling of a remainder.
fn subtractions_of_multiple(division: Value) -> Vec<Value> {
    let (x, d) = (division.operand(0), division.operand(1));
    let products =
        division.users().into_iter().filter(|user| user.has_op(Op::Mul) && user.operands().contains(&d));
    let differences =
        products.flat_map(|product| product.users().into_iter().map(move |user| (product, user)));
    let exact =
        differences.filter(|(product, user)| user.has_op(Op::Sub) && user.operands() == [x, *product]);
    exact.map(|(_, user)| user).collect()
}

fn reciprocal(b: &Builder, d: Value, most: Value) -> Value {
    let full = |b: &Builder| [b.udiv(d.ty().constant(u64::MAX), d)];
    if d.ty().int_bits() != Some(64) {
        return full(b)[0];
    }
    // A thread may run only one iteration, so this division should be a 32-bit one where that is enough.
    let half = |b: &Builder| [b.shl(b.widen(b.udiv(b.i32(u32::MAX), b.narrow(d))), b.i64(32))];
    b.if_else(b.ule(b.or(d, b.widen(most)), b.i64(u32::MAX.into())), half, full)[0]
}

fn high_product(b: &Builder, left: Value, right: Value) -> Value {
    let bits = left.ty().int_bits().expect("an integer");
    let double = b.module().int(2 * bits);
    let product = b.mul(b.resize(left, double), b.resize(right, double));
    b.resize(b.lshr(product, double.constant(bits.into())), left.ty())
}
