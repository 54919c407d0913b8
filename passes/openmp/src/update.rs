//! Recognizes `a[k] = a[k] OP x`, in which the old value serves nothing else.
//!
//! Such an update may as well start from the operator's identity and be merged into `a[k]` later.

use crate::library::float_extreme;
use ompforge_llvm::{FloatPredicate, IntPredicate, Op, Value, reachable};
use std::collections::HashSet;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operator {
    Add,
    Multiply,
    And,
    Or,
    Xor,
    Extreme { largest: bool, order: Order },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Order {
    Signed,
    Unsigned,
    Float,
}

#[derive(Clone, Copy)]
pub struct Update {
    pub load: Value,
    pub store: Value,
    pub operator: Operator,
}

const EXTENSIONS: [Op; 3] = [Op::SExt, Op::ZExt, Op::FPExt];
const TRUNCATIONS: [Op; 2] = [Op::Trunc, Op::FPTrunc];

impl Operator {
    /// Whether the order in which it combines such values shows in the result's last bits.
    pub fn rounds(self, value: Value) -> bool {
        value.ty().is_float() && matches!(self, Operator::Add | Operator::Multiply)
    }

    pub fn has_identity(self, value: Value) -> bool {
        let bits = value.ty().int_bits().unwrap_or(64);
        let (integer, float) = (value.as_int(), value.as_float());
        match self {
            Operator::Add | Operator::Or | Operator::Xor => value.is_zero(),
            Operator::Multiply => integer == Some(1) || float == Some(1.0),
            Operator::And | Operator::Extreme { largest: false, order: Order::Unsigned } => {
                integer == Some(-1)
            }
            Operator::Extreme { order: Order::Unsigned, .. } => value.is_zero(),
            Operator::Extreme { largest, order: Order::Signed } => {
                integer == Some(if largest { i64::MIN } else { i64::MAX } >> (64 - bits))
            }
            Operator::Extreme { largest, order: Order::Float } => {
                let limit = if value.ty().is_single() { f32::MAX.into() } else { f64::MAX };
                float.is_some_and(|float| if largest { float <= -limit } else { float >= limit })
            }
        }
    }
}

impl Update {
    /// The update that begins with `load`.
    pub fn at(load: Value) -> Option<Update> {
        let plain = load.ty().is_float() || matches!(load.ty().int_bits(), Some(8 | 16 | 32 | 64));
        if !(load.has_op(Op::Load) && plain && !load.is_ordered()) {
            return None;
        }
        let (store, operator) = arithmetic(load).or_else(|| choice(load))?;
        let same_place = store.operand(1) == load.operand(0) && store.operand(0).ty() == load.ty();
        (same_place && !store.is_ordered()).then_some(Update { load, store, operator })
    }

    /// Whether none of `writes` can come between the load and the store, nor the store itself again.
    pub fn is_uninterrupted(&self, writes: &HashSet<Value>) -> bool {
        let earlier = |each: Value| if each == self.load { Vec::new() } else { each.predecessors() };
        reachable(earlier(self.store), earlier).iter().all(|each| !writes.contains(each))
    }
}

fn only_user(value: Value) -> Option<Value> {
    <[Value; 1]>::try_from(value.users()).ok().map(|[user]| user)
}

/// The store that takes `value`, perhaps after narrowing it.
fn stored(value: Value) -> Option<Value> {
    let user = only_user(value)?;
    match user.op()? {
        Op::Store => (user.operand(0) == value).then_some(user),
        op if TRUNCATIONS.contains(&op) => stored(user),
        _ => None,
    }
}

/// A chain of one operator from the load to a store.
fn arithmetic(load: Value) -> Option<(Value, Operator)> {
    let (mut value, mut found) = (load, None);
    loop {
        if let Some(store) = stored(value) {
            return Some((store, found?));
        }
        let user = only_user(value)?;
        let operator = match user.op()? {
            op if EXTENSIONS.contains(&op) => found,
            Op::Add | Op::FAdd => Some(Operator::Add),
            Op::Sub | Op::FSub if user.operand(0) == value => Some(Operator::Add),
            Op::Mul | Op::FMul => Some(Operator::Multiply),
            Op::And => Some(Operator::And),
            Op::Or => Some(Operator::Or),
            Op::Xor => Some(Operator::Xor),
            Op::Call if user.callee_starts_with("llvm.fmuladd") && user.operand(2) == value => {
                Some(Operator::Add)
            }
            Op::Call => Some(Operator::Extreme { largest: float_extreme(user)?, order: Order::Float }),
            _ => return None,
        };
        if found.is_some() && found != operator {
            return None;
        }
        (value, found) = (user, operator);
    }
}

/// `a[k] = a[k] < x ? x : a[k]` or `if (a[k] < x) a[k] = x`, in any of their mirror images.
fn choice(load: Value) -> Option<(Value, Operator)> {
    let is_extension = |value: &Value| value.op().is_some_and(|op| EXTENSIONS.contains(&op));
    let spellings = reachable([load], |value| value.users().into_iter().filter(is_extension));
    let users: Vec<Value> =
        spellings.iter().flat_map(|each| each.users()).filter(|user| !is_extension(user)).collect();
    let compare = *users.iter().find(|user| user.has_op(Op::ICmp) || user.has_op(Op::FCmp))?;
    let (left, right) = (compare.operand(0), compare.operand(1));
    let extension = |side: Value| Some(side).filter(|side| side.ty() != load.ty()).map(Value::op);
    let narrow =
        |side: Value| if side.ty() != load.ty() && is_extension(&side) { side.operand(0) } else { side };
    let sides = [narrow(left), narrow(right)];
    let other = *sides.iter().find(|&&side| side != load && side.ty() == load.ty())?;
    let (left_is_greater, order) = ordering(compare, extension(left).flatten())?;

    let decision = only_user(compare).filter(|_| extension(left) == extension(right))?;
    let (store, chosen_if_true) = if decision.has_op(Op::Select) {
        let arms = [narrow(decision.operand(1)), narrow(decision.operand(2))];
        let picks_a_side = arms.contains(&load) && arms.contains(&other) && users.len() == 2;
        (stored(decision).filter(|_| picks_a_side)?, arms[0])
    } else {
        (conditional_store(decision).filter(|store| store.operand(0) == other && users.len() == 1)?, other)
    };
    Some((store, Operator::Extreme { largest: left_is_greater == (chosen_if_true == sides[0]), order }))
}

/// Whether a true comparison means that its left side is the greater.
fn ordering(compare: Value, extension: Option<Op>) -> Option<(bool, Order)> {
    use {FloatPredicate as F, IntPredicate as I};
    let signed = if extension == Some(Op::ZExt) { Order::Unsigned } else { Order::Signed };
    match (compare.int_predicate(), compare.float_predicate()) {
        (Some(I::SGT | I::SGE), _) => Some((true, signed)),
        (Some(I::SLT | I::SLE), _) => Some((false, signed)),
        (Some(I::UGT | I::UGE), _) => Some((true, Order::Unsigned)),
        (Some(I::ULT | I::ULE), _) => Some((false, Order::Unsigned)),
        (_, Some(F::OGT | F::OGE)) => Some((true, Order::Float)),
        (_, Some(F::OLT | F::OLE)) => Some((false, Order::Float)),
        _ => None,
    }
}

/// The store that is all that a branch decides.
fn conditional_store(branch: Value) -> Option<Value> {
    let [then, join] = branch.condition().map(|_| branch.block().successors())?[..] else { return None };
    let [store, _jump] = then.instructions()[..] else { return None };
    let carries_nothing =
        join.phis().iter().all(|phi| phi.incoming_from(then) == phi.incoming_from(branch.block()));
    let triangle = then.predecessors().len() == 1 && then.successors() == [join];
    (store.has_op(Op::Store) && triangle && carries_nothing).then_some(store)
}
