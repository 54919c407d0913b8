//! A *row*: an inner loop that one thread runs, and whose results the program lets it combine in any order.
//!
//! That is a `simd` loop, which is also what clang makes of an inner `loop`, or a worksharing loop with a
//! reduction in a nested region.

use crate::library::float_extreme;
use crate::{Body, Handout, Model, Operator, Order, Schedule, Update, Workshare};
use ompforge_llvm::{IntPredicate, Loop, Op, Uses, Value, reachable};

pub struct Row {
    pub shape: Loop,
    /// It counts from zero in steps of one.
    pub counter: Value,
    /// The last iteration, or the one after it.
    pub bound: Value,
    /// The start of the worksharing loop, if it is one.
    pub start: Option<Value>,
}

impl Row {
    /// The only one in the body of a loop that has no `lastprivate` clause.
    pub fn of(model: &Model, outer: &Workshare) -> Option<Row> {
        let body = outer.body.as_ref().filter(|_| !keeps_last_values(outer))?;
        let inner = body.shape.blocks[1..].iter().filter_map(|&header| Loop::at(header, &model.dominators));
        let nested = model.loops.iter().filter(|each| body.shape.defines(each.start));
        let mut rows: Vec<Row> =
            inner.filter_map(simd).chain(nested.filter_map(|each| shared(model, each))).collect();
        rows.pop().filter(|_| rows.is_empty())
    }
}

fn keeps_last_values(it: &Workshare) -> bool {
    let Handout::Slots(slots) = &it.handout else { return true };
    !Uses::of(slots.is_last.underlying_object()).reads.is_empty()
}

fn simd(shape: Loop) -> Option<Row> {
    // Under `safelen` clang leaves the second hint out, and a sum without a clause keeps its order.
    for hint in ["llvm.loop.vectorize.enable", "llvm.loop.parallel_accesses"] {
        shape.latch.terminator().loop_flag(hint).filter(|&holds| holds)?;
    }
    let test = shape.header.terminator().condition()?;
    let stays_while_below = matches!(
        test.int_predicate()?,
        IntPredicate::SLE | IntPredicate::SLT | IntPredicate::ULE | IntPredicate::ULT
    ) && matches!(shape.exits()[..], [(from, to)] if from == shape.header && to == from.successors()[1]);
    let (counter, bound) = (test.operand(0), test.operand(1));
    let phis = shape.header.phis();
    let next = phis.contains(&counter).then(|| counter.incoming_from(shape.latch))??;
    let counts = counter.incoming_from(shape.entering)?.is_zero()
        && next.has_op(Op::Add)
        && next.operand(0) == counter
        && next.operand(1).as_int() == Some(1);
    let only_accumulates = phis.iter().all(|&phi| phi == counter || Accumulator::of(phi, &shape).is_some());
    (stays_while_below && counts && only_accumulates).then_some(Row { shape, counter, bound, start: None })
}

fn shared(model: &Model, it: &Workshare) -> Option<Row> {
    let Body { shape, counter, .. } =
        it.body.as_ref().filter(|_| it.place.level > 1 && !keeps_last_values(it))?;
    let items = || {
        model.reductions.iter().filter(|each| each.place.level == it.place.level).flat_map(|each| &each.items)
    };
    let is_item = |address: Value| items().any(|item| item.object == address.underlying_object());
    let only_reduces = shape.instructions().into_iter().all(|each| match each.op() {
        Some(Op::Store) => is_item(each.operand(1)),
        Some(Op::Load) => !is_item(each.operand(0)) || Update::at(each).is_some(),
        _ => true,
    });
    let is_cyclic = matches!(it.schedule, Schedule::Chunks(size) if size.as_int() == Some(1));
    let row = Row { shape: shape.clone(), counter: *counter, bound: it.last?, start: Some(it.start) };
    (only_reduces && is_cyclic && shape.header.phis() == [*counter]).then_some(row)
}

/// A value that starts as an operator's identity, and that a loop only updates with that operator.
pub struct Accumulator {
    pub phi: Value,
    pub operator: Operator,
    /// One of the updates.
    pub update: Value,
}

impl Accumulator {
    pub fn of(phi: Value, shape: &Loop) -> Option<Accumulator> {
        let users = |value: Value| value.users().into_iter().filter(|&user| shape.defines(user));
        let chain = reachable([phi], users);
        let mut updates = Vec::new();
        for &step in &chain[1..] {
            let carried: Vec<usize> =
                (0..step.operands().len()).filter(|&index| chain.contains(&step.operand(index))).collect();
            let operator = match (step.op()?, &carried[..]) {
                (Op::Phi, all) if all.len() == step.operands().len() && step.block() != shape.header => {
                    continue;
                }
                (Op::Select, [1, 2]) => continue,
                (Op::Add | Op::FAdd, [_]) | (Op::Sub | Op::FSub, [0]) => Operator::Add,
                (Op::Call, [2]) if step.callee_starts_with("llvm.fmuladd") => Operator::Add,
                (Op::Mul | Op::FMul, [_]) => Operator::Multiply,
                (Op::And, [_]) => Operator::And,
                (Op::Or, [_]) => Operator::Or,
                (Op::Xor, [_]) => Operator::Xor,
                (Op::Call, [_]) => Operator::Extreme { largest: float_extreme(step)?, order: Order::Float },
                _ => return None,
            };
            updates.push((operator, step));
        }
        let &(operator, update) = updates.first()?;
        let is_plain = phi.ty().is_float() || matches!(phi.ty().int_bits(), Some(32 | 64));
        let is_whole =
            chain.contains(&phi.incoming_from(shape.latch)?) && updates.iter().all(|each| each.0 == operator);
        (is_plain && is_whole && operator.has_identity(phi.incoming_from(shape.entering)?))
            .then_some(Accumulator { phi, operator, update })
    }
}
