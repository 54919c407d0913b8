//! An address as a base and a sum of products, in which two addresses can be compared.

use ompforge_llvm::{Builder, Op, Value};
use std::collections::HashMap;

/// Longer sums and deeper arithmetic stay whole, as one factor.
const MOST_TERMS: usize = 48;
const MOST_DEPTH: u32 = 24;

/// Each term is its factors' numbers, in order, and a coefficient. All arithmetic wraps at 64 bits.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Polynomial(Vec<(Vec<usize>, i64)>);

impl Polynomial {
    fn of(mut terms: Vec<(Vec<usize>, i64)>) -> Polynomial {
        terms.sort();
        let sum = |like: &[(Vec<usize>, i64)]| {
            (like[0].0.clone(), like.iter().fold(0, |sum: i64, term| sum.wrapping_add(term.1)))
        };
        Polynomial(terms.chunk_by(|a, b| a.0 == b.0).map(sum).filter(|term| term.1 != 0).collect())
    }

    fn constant(number: i64) -> Polynomial {
        Polynomial::of(vec![(Vec::new(), number)])
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.0.iter().all(|term| term.0.is_empty()).then(|| self.0.first().map_or(0, |term| term.1))
    }

    pub fn terms(&self) -> usize {
        self.0.len()
    }

    fn plus(&self, other: &Polynomial) -> Polynomial {
        Polynomial::of([&self.0[..], &other.0].concat())
    }

    pub fn minus(&self, other: &Polynomial) -> Polynomial {
        self.plus(&other.times(&Polynomial::constant(-1)))
    }

    fn times(&self, other: &Polynomial) -> Polynomial {
        let pairs = self.0.iter().flat_map(|left| other.0.iter().map(move |right| (left, right)));
        let products = pairs.map(|(left, right)| {
            let mut factors = [&left.0[..], &right.0].concat();
            factors.sort();
            (factors, left.1.wrapping_mul(right.1))
        });
        Polynomial::of(products.collect())
    }
}

/// Numbers the factors. One of fewer than 64 bits counts as sign-extended.
#[derive(Default)]
pub struct Algebra {
    factors: Vec<Value>,
    known: HashMap<Value, Polynomial>,
}

impl Algebra {
    /// The base, and the bytes beyond it.
    pub fn address(&mut self, pointer: Value) -> (Value, Polynomial) {
        let step =
            (pointer.is_instruction() && pointer.has_op(Op::GetElementPtr)).then(|| self.step(pointer));
        let Some(step) = step.flatten() else { return (pointer, Polynomial::default()) };
        let (base, bytes) = self.address(pointer.operand(0));
        (base, bytes.plus(&step))
    }

    fn step(&mut self, pointer: Value) -> Option<Polynomial> {
        let module = pointer.module();
        if let (base, bytes) = module.base_and_offset(pointer)
            && base != pointer
            && let (same, skipped) = module.base_and_offset(pointer.operand(0))
            && same == base
        {
            return Some(Polynomial::constant(bytes - skipped));
        }
        let mut types = std::iter::successors(Some(pointer.stepped_type()), |ty| ty.element());
        pointer.operands()[1..].iter().try_fold(Polynomial::default(), |sum, &index| {
            let size = Polynomial::constant(module.size_of(types.next()?) as i64);
            (index.ty().int_bits()? <= 64).then(|| sum.plus(&self.number(index, MOST_DEPTH).times(&size)))
        })
    }

    fn number(&mut self, value: Value, depth: u32) -> Polynomial {
        if let Some(known) = self.known.get(&value) {
            return known.clone();
        }
        let parts = depth.checked_sub(1).and_then(|depth| self.take_apart(value, depth));
        let result = parts.filter(|parts| parts.terms() <= MOST_TERMS).unwrap_or_else(|| {
            self.factors.push(value);
            Polynomial(vec![(vec![self.factors.len() - 1], 1)])
        });
        self.known.insert(value, result.clone());
        result
    }

    fn take_apart(&mut self, value: Value, depth: u32) -> Option<Polynomial> {
        if !value.is_instruction() {
            return value.as_int().map(Polynomial::constant);
        }
        let combine = match value.op()? {
            Op::SExt => return Some(self.number(value.operand(0), depth)),
            Op::Add => Polynomial::plus,
            Op::Sub => Polynomial::minus,
            Op::Mul => Polynomial::times,
            _ => return None,
        };
        let is_exact = value.ty().int_bits() == Some(64) || value.never_wraps_signed();
        is_exact
            .then(|| combine(&self.number(value.operand(0), depth), &self.number(value.operand(1), depth)))
    }

    /// The terms with such a factor.
    pub fn terms_with(&self, whole: &Polynomial, mut is_wanted: impl FnMut(Value) -> bool) -> Polynomial {
        let terms =
            whole.0.iter().filter(|term| term.0.iter().any(|&factor| is_wanted(self.factors[factor])));
        Polynomial(terms.cloned().collect())
    }

    /// The same sum, in which a signed 32-bit `index` that is multiplied by a `stride` is an unsigned number less
    /// 2^31. A GPU multiplies two unsigned words into a double word in one instruction.
    pub fn without_signs(
        &mut self,
        b: &Builder,
        whole: &Polynomial,
        is_index: impl Fn(Value) -> bool,
        is_stride: impl Fn(Value) -> bool,
    ) -> Polynomial {
        let mut terms = Vec::new();
        for (factors, coefficient) in &whole.0 {
            let is_word = |&each: &usize| {
                self.factors[each].ty().int_bits() == Some(32) && is_index(self.factors[each])
            };
            let (indices, strides): (Vec<usize>, Vec<usize>) = factors.iter().copied().partition(is_word);
            match indices[..] {
                [index]
                    if !strides.is_empty() && strides.iter().all(|&each| is_stride(self.factors[each])) =>
                {
                    self.factors.push(b.widen(b.xor(self.factors[index], b.i32(1 << 31))));
                    terms.push(([&strides[..], &[self.factors.len() - 1]].concat(), *coefficient));
                    terms.push((strides, coefficient.wrapping_mul(i32::MIN.into())));
                }
                _ => terms.push((factors.clone(), *coefficient)),
            }
        }
        Polynomial::of(terms)
    }

    /// `pointer` plus so many bytes.
    pub fn advance(&self, b: &Builder, pointer: Value, bytes: &Polynomial) -> Value {
        // The constant comes last, where the access itself can add it.
        bytes.0.iter().rev().fold(pointer, |pointer, (factors, coefficient)| {
            let factors =
                factors.iter().map(|&each| b.cast(Op::SExt, self.factors[each], b.module().int(64)));
            b.offset(pointer, factors.fold(b.i64(*coefficient as u64), |product, each| b.mul(each, product)))
        })
    }
}
