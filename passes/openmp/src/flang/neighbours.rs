//! flang multiplies out every subscript of every access, by strides that only the descriptor knows.
//!
//! ```text
//! p = u + (x - 1) * s1 + y * s2;          p = (u - s1) + x * s1 + y * s2;
//! q = u + (x + 1) * s1 + y * s2;    =>    q = p + 2 * s1;
//! ```

use super::descriptors::FIRST_STRIDE;
use super::polynomial::{Algebra, Polynomial};
use crate::field::is_field;
use crate::of_arguments_alone;
use ompforge_llvm::{Builder, Dominators, Function, Op, Value};
use std::collections::HashMap;

/// A step of more terms is no shorter than the address itself.
const MOST_TERMS: usize = 3;
/// Bounds the search in a long body.
const MOST_CANDIDATES: usize = 16;

/// Computes addresses from those of earlier accesses, where the distance is the same throughout the kernel.
/// The first address from a descriptor has its unchanging terms set apart, for LLVM to move out of loops.
pub fn step_to_neighbours(function: Function) {
    let (dominators, mut algebra) = (Dominators::of(function), Algebra::default());
    let mut varies: HashMap<Value, bool> = HashMap::new();
    let mut earlier: HashMap<(Value, Polynomial), Vec<(Value, Polynomial)>> = HashMap::new();
    for access in function.instructions_where(|each| matches!(each.op(), Some(Op::Load | Op::Store))) {
        let address = access.address().expect("an access");
        let (base, bytes) = algebra.address(address);
        let is_varying =
            |factor| *varies.entry(factor).or_insert_with(|| of_arguments_alone(factor).is_none());
        let varying = algebra.terms_with(&bytes, is_varying);
        if varying.terms() == 0 || base.underlying_object().has_op(Op::Alloca) {
            continue;
        }
        let family = earlier.entry((base, varying)).or_default();
        // An address that has been used is not poison.
        let candidates = family.iter().rev().take(MOST_CANDIDATES);
        let steps = candidates.filter(|(other, _)| dominators.dominates(*other, access));
        let nearest =
            steps.map(|(other, its)| (*other, bytes.minus(its))).min_by_key(|(_, step)| step.terms());
        let b = Builder::before(access);
        let moved = match nearest.filter(|(_, step)| step.terms() <= MOST_TERMS) {
            Some((other, step)) => algebra.advance(&b, other.address().expect("an access"), &step),
            None if is_field(base) => from_base(&mut algebra, &b, base, &bytes),
            None => address,
        };
        access.set_operand(usize::from(access.has_op(Op::Store)), moved);
        family.push((access, bytes));
    }
}

fn from_base(algebra: &mut Algebra, b: &Builder, base: Value, bytes: &Polynomial) -> Value {
    let is_fixed = |factor: Value| of_arguments_alone(factor).is_some();
    // LLVM should still see that a sequential loop's counter, and the first subscript, move an address evenly.
    let is_index = |factor: Value| !is_fixed(factor) && !factor.has_op(Op::Phi);
    let is_first_stride =
        |factor: Value| is_field(factor) && factor.operand(1).as_int() == Some(FIRST_STRIDE as i64);
    let bytes =
        algebra.without_signs(b, bytes, is_index, |factor| is_fixed(factor) && !is_first_stride(factor));
    let varying = algebra.terms_with(&bytes, |factor| !is_fixed(factor));
    algebra.advance(b, algebra.advance(b, base, &bytes.minus(&varying)), &varying)
}
