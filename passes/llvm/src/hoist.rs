//! Computes a value again at a place that its instructions do not reach.

use crate::{Builder, Dominators, Op, Value};
use std::collections::{HashMap, HashSet};

/// A value and the effect-free instructions that make it from inputs that are available elsewhere.
pub struct Expression {
    result: Value,
    /// Operands come before their users.
    steps: Vec<Value>,
}

impl Expression {
    /// Constants and arguments are always available.
    pub fn of(result: Value, is_available: impl Fn(Value) -> bool) -> Option<Expression> {
        let (mut steps, mut seen, mut pending) = (Vec::new(), HashSet::new(), vec![(result, false)]);
        while let Some((value, operands_done)) = pending.pop() {
            if operands_done {
                steps.push(value);
            } else if value.is_instruction() && !is_available(value) && seen.insert(value) {
                if !Expression::can_be_step(value) {
                    return None;
                }
                pending.push((value, true));
                pending.extend(value.operands().into_iter().map(|operand| (operand, false)));
            }
        }
        Some(Expression { result, steps })
    }

    pub fn can_be_step(instruction: Value) -> bool {
        !instruction.has_op(Op::Phi) && !instruction.may_read() && instruction.is_speculatable()
    }

    /// An expression over a function's arguments alone.
    pub fn of_arguments(result: Value) -> Option<Expression> {
        Expression::of(result, |_| false)
    }

    /// An expression over what is available in front of `place`.
    pub fn at(result: Value, place: Value, dominators: &Dominators) -> Option<Expression> {
        Expression::of(result, |input| dominators.dominates(input, place))
    }

    pub fn steps(&self) -> &[Value] {
        &self.steps
    }

    pub fn build(&self, b: &Builder) -> Value {
        self.build_from(b, &mut HashMap::new())
    }

    /// `copies` holds what stands for some of the inputs, and gets the copies of the steps.
    pub fn build_from(&self, b: &Builder, copies: &mut HashMap<Value, Value>) -> Value {
        for &step in &self.steps {
            let copy = b.copy(step);
            copy.drop_poison_flags();
            for (index, operand) in step.operands().into_iter().enumerate() {
                copy.set_operand(index, *copies.get(&operand).unwrap_or(&operand));
            }
            copies.insert(step, copy);
        }
        *copies.get(&self.result).unwrap_or(&self.result)
    }
}
