//! Estimates how far a loop's memory accesses move when one of its indices goes up by one.

use ompforge_llvm::{Loop, Op, Value};
use std::collections::HashMap;

/// Neighbouring threads this close together share most of their memory transactions.
const NEAR_BYTES: u64 = 32;
/// Deeper arithmetic than this counts as unknown.
const MOST_DEPTH: u32 = 64;

#[derive(Clone, Copy, PartialEq)]
pub enum Stride {
    Exactly(i64),
    /// A multiple of something like a row's length.
    Rows,
    Unknown,
}

use Stride::*;

const NONE: Stride = Exactly(0);

/// How many of a loop's accesses move how far.
#[derive(Default)]
pub struct Tally {
    pub near: usize,
    pub far: usize,
    pub unknown: usize,
}

/// `known` gives the strides of the loop's indices.
pub fn tally(shape: &Loop, known: HashMap<Value, Stride>) -> Tally {
    let (mut strides, mut tally) = (Strides { shape, known }, Tally::default());
    let addresses = shape.instructions().into_iter().filter_map(Value::address);
    for address in addresses.filter(|address| !address.underlying_object().has_op(Op::Alloca)) {
        match strides.of(address, MOST_DEPTH) {
            NONE => {}
            Exactly(bytes) if bytes.unsigned_abs() <= NEAR_BYTES => tally.near += 1,
            Exactly(_) | Rows => tally.far += 1,
            Unknown => tally.unknown += 1,
        }
    }
    tally
}

impl Stride {
    fn plus(self, other: Stride) -> Stride {
        match (self, other) {
            (Exactly(left), Exactly(right)) => left.checked_add(right).map_or(Unknown, Exactly),
            (Unknown, _) | (_, Unknown) => Unknown,
            _ => Rows,
        }
    }

    /// `factor` is `None` if it is not constant.
    fn times(self, factor: Option<i64>) -> Stride {
        match (self, factor) {
            (NONE | Unknown, _) => self,
            (Exactly(stride), Some(factor)) => stride.checked_mul(factor).map_or(Unknown, Exactly),
            _ => Rows,
        }
    }
}

struct Strides<'a> {
    shape: &'a Loop,
    known: HashMap<Value, Stride>,
}

impl Strides<'_> {
    fn of(&mut self, value: Value, depth: u32) -> Stride {
        if let Some(&stride) = self.known.get(&value) {
            return stride;
        }
        if !self.shape.defines(value) {
            return NONE;
        }
        let Some(depth) = depth.checked_sub(1) else { return Unknown };
        // An inner loop's counter leads back to itself.
        self.known.insert(value, NONE);
        let operands: Vec<Stride> = value.operands().into_iter().map(|each| self.of(each, depth)).collect();
        let stride = combine(value, &operands);
        self.known.insert(value, stride);
        stride
    }
}

fn combine(value: Value, operands: &[Stride]) -> Stride {
    let constant = |index: usize| value.operand(index).as_int();
    match (value.op(), operands) {
        _ if operands.iter().all(|&each| each == NONE) => NONE,
        (Some(Op::Add), &[left, right]) => left.plus(right),
        (Some(Op::Sub), &[left, right]) => left.plus(right.times(Some(-1))),
        (Some(Op::Mul), &[left, NONE]) => left.times(constant(1)),
        (Some(Op::Mul), &[NONE, right]) => right.times(constant(0)),
        (Some(Op::Shl), &[left, NONE]) => {
            left.times(constant(1).and_then(|bits| 1i64.checked_shl(bits as u32)))
        }
        (Some(Op::SExt | Op::ZExt | Op::Trunc | Op::AddrSpaceCast | Op::Freeze), &[only]) => only,
        (Some(Op::Phi), _) => operands.iter().copied().find(|&each| each != NONE).unwrap_or(NONE),
        (Some(Op::GetElementPtr), &[base, ref indices @ ..]) => {
            let mut types = std::iter::successors(Some(value.stepped_type()), |ty| ty.element());
            let mut bytes = || types.next().map(|ty| value.module().size_of(ty) as i64);
            indices.iter().fold(base, |sum, &index| match bytes() {
                None if index != NONE => Unknown,
                bytes => sum.plus(index.times(bytes)),
            })
        }
        _ => Unknown,
    }
}
