//! Writes a draft's integers and addresses as [formulas](ompforge_abi::overwrites).

use ompforge_abi::overwrites::{MOST_LETTERS, Step::*};
use ompforge_llvm::{IntPredicate, Op, Value};
use std::collections::HashMap;

/// Deeper arithmetic is not read, since shared operands would be read again and again.
const MOST_DEPTH: u32 = 24;

/// A number as a signed one, or a truth as zero or one.
#[derive(Clone, PartialEq)]
pub struct Formula {
    pub text: String,
    /// If it depends on indices, then linearly.
    pub varies: bool,
}

impl Formula {
    pub fn constant(number: u64) -> Formula {
        Formula { text: Constant.with(number), varies: false }
    }

    fn signed(number: i64) -> Formula {
        let size = Formula::constant(number.unsigned_abs());
        if number < 0 { Formula::constant(0).join(&size, Minus) } else { size }
    }

    pub fn index(number: usize) -> Formula {
        Formula { text: Index.with(number as u64), varies: true }
    }

    pub fn then(&self, step: impl std::fmt::Display) -> Formula {
        Formula { text: format!("{}{step}", self.text), varies: self.varies }
    }

    pub fn join(&self, other: &Formula, step: impl std::fmt::Display) -> Formula {
        Formula { text: format!("{}{}{step}", self.text, other.text), varies: self.varies || other.varies }
    }

    pub fn not(&self) -> Formula {
        self.join(&Formula::constant(0), Equal)
    }
}

#[derive(Clone)]
pub struct Reader<'a> {
    /// The region's.
    pub parameters: &'a [Value],
    /// The counters of the loops that have been entered.
    pub counters: HashMap<Value, Formula>,
}

impl Reader<'_> {
    pub fn invariant(&self, value: Value) -> Option<Formula> {
        self.number(value, MOST_DEPTH).filter(|formula| !formula.varies)
    }

    /// In bytes from `base`.
    pub fn offset(&self, address: Value, base: Value) -> Option<Formula> {
        let address = address.strip(&[Op::AddrSpaceCast]);
        if address == base {
            return Some(Formula::constant(0));
        }
        let operands = address.has_op(Op::GetElementPtr).then(|| address.operands())?;
        // Such as a structure's member. Constant steps under it are part of the same distance.
        let (start, distance) = address.module().base_and_offset(address);
        if start != address {
            return Some(self.offset(start, base)?.join(&Formula::signed(distance), Plus));
        }
        let (mut sum, mut stepped) = (self.offset(operands[0], base)?, Some(address.stepped_type()));
        for &index in &operands[1..] {
            let ty = stepped?;
            let size = Formula::constant(address.module().size_of(ty));
            sum = sum.join(&self.number(index, MOST_DEPTH)?.join(&size, Times), Plus);
            stepped = ty.element();
        }
        (sum.text.len() <= MOST_LETTERS).then_some(sum)
    }

    fn number(&self, value: Value, depth: u32) -> Option<Formula> {
        let bits = u64::from(value.ty().int_bits().filter(|&bits| bits <= 64)?);
        if let Some(known) = self.counters.get(&value) {
            return Some(known.then(Fits.with(bits)));
        }
        if let Some(number) = value.as_int() {
            return Some(Formula::signed(if bits == 1 { -number } else { number }));
        }
        let source = value.strip(&[Op::PtrToInt]);
        if let Some(index) = self.parameters.iter().position(|&each| each == source).filter(|_| bits > 1) {
            return Some(Formula { text: Argument.with(index as u64) + &LowBits.with(bits), varies: false });
        }
        let read = |index| self.number(value.operand(index), depth.checked_sub(1)?);
        let formula = if bits == 1 { truth(value, read)? } else { arithmetic(value, bits, read)? };
        (formula.text.len() <= MOST_LETTERS).then_some(formula)
    }
}

fn arithmetic(value: Value, bits: u64, read: impl Fn(usize) -> Option<Formula>) -> Option<Formula> {
    let (op, left) = (value.op()?, (!value.operands().is_empty()).then(|| read(0))??);
    let exact = match op {
        Op::ZExt => return Some(left.then(Natural)),
        Op::SExt if value.operand(0).ty().int_bits() != Some(1) => return Some(left),
        Op::Trunc if !left.varies => return Some(left.then(LowBits.with(bits))),
        Op::Trunc => left,
        Op::Add => left.join(&read(1)?, Plus),
        Op::Sub => left.join(&read(1)?, Minus),
        Op::Mul => left.join(&read(1).filter(|right| !(left.varies && right.varies))?, Times),
        Op::Shl => {
            let shift = value.operand(1).as_int().filter(|shift| (0..32).contains(shift))?;
            left.join(&Formula::constant(1 << shift), Times)
        }
        Op::SDiv | Op::UDiv => Some(left.join(&read(1)?, Quotient)).filter(|it| !it.varies)?,
        _ => return None,
    };
    Some(exact.then(Fits.with(bits)))
}

fn truth(value: Value, read: impl Fn(usize) -> Option<Formula>) -> Option<Formula> {
    use IntPredicate::*;
    let is_and = value.has_op(Op::Select) && value.operand(2).is_zero();
    if !is_and && !matches!(value.op()?, Op::ICmp | Op::And | Op::Or | Op::Xor) {
        return None;
    }
    let (mut left, mut right) = (read(0)?, read(1)?);
    if matches!(value.int_predicate(), Some(ULT | ULE | UGT | UGE)) {
        (left, right) = (left.then(Natural), right.then(Natural));
    }
    let formula = match value.int_predicate() {
        Some(EQ) => left.join(&right, Equal),
        Some(NE) => left.join(&right, Equal).not(),
        Some(SLT | ULT) => left.join(&right, Below),
        Some(SGT | UGT) => right.join(&left, Below),
        Some(SGE | UGE) => left.join(&right, Below).not(),
        Some(SLE | ULE) => right.join(&left, Below).not(),
        None if value.has_op(Op::Or) => left.join(&right, Plus).not().not(),
        None if value.has_op(Op::Xor) => left.join(&right, Equal).not(),
        None => left.join(&right, Times),
    };
    (!formula.varies).then_some(formula)
}
