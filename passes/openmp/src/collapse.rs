//! How a collapsed nest gets its indices from one counter: by divisions and remainders.

use ompforge_llvm::{Expression, Loop, Op, Value};

/// Takes a number apart into an outer index and the number for the loops inside it.
pub struct Level {
    pub dividend: Value,
    pub quotient: Value,
    pub remainders: Vec<Value>,
    pub divisor: Expression,
}

impl Level {
    pub(crate) fn all(shape: &Loop, counter: Value, fits_signed: bool) -> Vec<Level> {
        let next = |level: &Level| Level::of(shape, level.remainders[0], fits_signed);
        std::iter::successors(Level::of(shape, counter, fits_signed), next).collect()
    }

    fn of(shape: &Loop, dividend: Value, fits_signed: bool) -> Option<Level> {
        let is_quotient = |each: &Value| each.has_op(Op::UDiv) || (each.has_op(Op::SDiv) && fits_signed);
        let quotient = divisions_of(dividend).into_iter().find(is_quotient)?;
        let divisor = Expression::of(quotient.operand(1), |input| !shape.defines(input))?;
        let remainders = Some(remainders_of(quotient)).filter(|all| !all.is_empty())?;
        (dividend.ty().int_bits() <= Some(64)).then_some(Level { dividend, quotient, remainders, divisor })
    }
}

pub fn is_signed(division: Value) -> bool {
    matches!(division.op(), Some(Op::SDiv | Op::SRem))
}

pub fn divisions_of(value: Value) -> Vec<Value> {
    let divides = |user: &Value| matches!(user.op(), Some(Op::SDiv | Op::UDiv | Op::SRem | Op::URem));
    let by_other = |user: &Value| user.operand(0) == value && user.operand(1) != value;
    value.users().into_iter().filter(divides).filter(by_other).collect()
}

/// The remainders that go with a quotient, however they are spelled.
fn remainders_of(quotient: Value) -> Vec<Value> {
    let op = if is_signed(quotient) { Op::SRem } else { Op::URem };
    let matches = |each: &Value| each.has_op(op) && each.operands() == quotient.operands();
    [subtractions_of_multiple(quotient), quotient.operand(0).users().into_iter().filter(matches).collect()]
        .concat()
}

/// Finds `x - x / d * d`, clang's spelling of a remainder.
pub fn subtractions_of_multiple(division: Value) -> Vec<Value> {
    let (x, d) = (division.operand(0), division.operand(1));
    let products =
        division.users().into_iter().filter(|user| user.has_op(Op::Mul) && user.operands().contains(&d));
    let differences =
        products.flat_map(|product| product.users().into_iter().map(move |user| (product, user)));
    let exact =
        differences.filter(|(product, user)| user.has_op(Op::Sub) && user.operands() == [x, *product]);
    exact.map(|(_, user)| user).collect()
}
