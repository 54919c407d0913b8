//! flang takes a collapsed nest's counter apart from the innermost index, so each quotient is divided again.
//! From the outermost index only remainders are, which a loop can carry along in fewer bits.
//!
//! ```text
//! x = i % nx; y = i / nx % ny; z = i / nx / ny   =>   z = i / (nx * ny); r = i - z * nx * ny; y = r / nx; …
//! ```

use super::loops::read_body;
use crate::Marker;
use ompforge_llvm::{Builder, Dominators, Expression, Function, Loop, Op, Value};

struct Split {
    quotient: Value,
    remainder: Option<Value>,
    divisor: Expression,
}

pub fn divide_outermost_first(function: Function) {
    let (starts, dominators) = (Marker::Trips.calls_in(function), Dominators::of(function));
    for body in starts.into_iter().filter_map(|start| read_body(start, &dominators)) {
        let first = Split::of(body.counter, &body.shape);
        let splits: Vec<Split> =
            std::iter::successors(first, |inner| Split::of(inner.quotient, &body.shape)).collect();
        reverse(&body.shape, body.counter, &splits);
    }
}

impl Split {
    /// flang's divisions come first in an iteration, so its divisors are not zero in any that runs.
    fn of(dividend: Value, shape: &Loop) -> Option<Split> {
        let users = dividend.users();
        let with = |op| users.iter().copied().find(|each| each.has_op(op) && each.operand(0) == dividend);
        let is_first = |each: &Value| each.block() == shape.header.successors()[0];
        let quotient = with(Op::UDiv).filter(is_first)?;
        let remainder = with(Op::URem).filter(|each| each.operand(1) == quotient.operand(1));
        let divisor = Expression::of(quotient.operand(1), |input| !shape.defines(input))?;
        Some(Split { quotient, remainder, divisor })
    }
}

fn reverse(shape: &Loop, counter: Value, splits: &[Split]) {
    let before = Builder::before(shape.entering.terminator());
    // A product that does not fit is above every iteration's number, as the largest number is.
    let product = |left: Value, right: Value| match left.as_int().zip(right.as_int()) {
        Some((left @ 0..0x8000, right @ 0..0x8000)) => counter.ty().constant((left * right) as u64),
        _ => before.intrinsic("llvm.umul.fix.sat", &[left.ty()], &[left, right, before.i32(0)]),
    };
    let mut spans: Vec<Value> = Vec::new();
    for split in splits {
        let divisor = split.divisor.build(&before);
        spans.push(spans.last().map_or(divisor, |&inner| product(inner, divisor)));
    }
    let b = Builder::before(shape.header.successors()[0].first_after_phis());
    let mut rest = counter;
    for (level, &span) in spans.iter().enumerate().rev() {
        let index = b.udiv(rest, span);
        rest = b.sub(rest, b.mul(index, span));
        let written = splits.get(level + 1).map_or(Some(splits[level].quotient), |outer| outer.remainder);
        written.inspect(|written| written.replace_uses(index));
    }
    splits.first().and_then(|split| split.remainder).inspect(|written| written.replace_uses(rest));
}
