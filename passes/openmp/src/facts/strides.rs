//! Estimates how far a loop's memory accesses move when one of its indices goes up by one.

use crate::{Body, Row};
use ompforge_llvm::{Loop, Op, Value};
use ompforge_plan::facts::Stride::{self, *};
use std::collections::HashMap;

/// Deeper arithmetic than this counts as unknown.
const MOST_DEPTH: u32 = 64;
const NONE: Stride = Exactly(0);

/// For each index of a collapsed nest.
pub fn of_accesses(body: &Body) -> Vec<Vec<Stride>> {
    if body.collapse.is_empty() {
        return Vec::new();
    }
    let addresses = outer_addresses(&body.shape);
    let along = |index| {
        let mut strides = Strides { shape: &body.shape, known: of_indices(body, index) };
        addresses.iter().map(|&address| strides.of(address, MOST_DEPTH)).collect()
    };
    (0..=body.collapse.len()).map(along).collect()
}

/// With a row's own counter, and with the fastest index of the loop around it.
pub fn in_row(body: &Body, row: &Row) -> Vec<[Stride; 2]> {
    let counting = |counter| HashMap::from([(counter, Exactly(1))]);
    let known =
        if body.collapse.is_empty() { counting(body.counter) } else { of_indices(body, body.collapse.len()) };
    let mut both =
        [Strides { shape: &row.shape, known: counting(row.counter) }, Strides { shape: &body.shape, known }];
    outer_addresses(&row.shape)
        .into_iter()
        .map(|address| both.each_mut().map(|each| each.of(address, MOST_DEPTH)))
        .collect()
}

fn outer_addresses(shape: &Loop) -> Vec<Value> {
    let addresses = shape.instructions().into_iter().filter_map(Value::address);
    addresses.filter(|address| !address.underlying_object().has_op(Op::Alloca)).collect()
}

/// How they move with the quotient of level `index`, or past the last level, with its remainder.
fn of_indices(body: &Body, index: usize) -> HashMap<Value, Stride> {
    let moves = |moves: bool| if moves && index < body.collapse.len() { Rows } else { Exactly(moves.into()) };
    let mut known = HashMap::new();
    for (depth, level) in body.collapse.iter().enumerate() {
        known.insert(level.dividend, moves(depth <= index));
        known.insert(level.quotient, Exactly((depth == index).into()));
        known.extend(level.remainders.iter().map(|&each| (each, moves(depth < index))));
    }
    known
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
