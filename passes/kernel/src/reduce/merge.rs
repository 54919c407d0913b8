//! Merges a value into an array element that other threads update too.

use crate::team::shuffle_down;
use ompforge_gpu::{Scope, Target};
use ompforge_llvm::{AtomicRMWBinOp, Builder, Function, Type, Value};
use ompforge_openmp::{Marker, Operator, Order};

#[derive(Clone, Copy)]
pub struct Merger {
    pub target: Target,
    pub operator: Operator,
    pub identity: Value,
    /// Folds the element at its second address into the one at its first.
    pub combiner: Function,
}

/// Holds back a thread's updates for as long as they hit one element.
pub struct Run {
    address: Value,
    total: Value,
}

impl Merger {
    fn bits(&self, b: &Builder) -> Type {
        b.module().int(8 * b.module().size_of(self.identity.ty()) as u32)
    }

    fn combine(&self, b: &Builder, left: Value, right: Value) -> Value {
        let [into, other] = [left, right].map(|value| {
            let slot = b.local(value.ty(), 1);
            b.store(value, slot);
            b.generic(slot)
        });
        b.call(self.combiner, &[into, other]);
        b.load(left.ty(), into)
    }

    fn instruction(&self) -> Option<AtomicRMWBinOp> {
        use AtomicRMWBinOp::*;
        Some(match self.operator {
            Operator::Add if self.identity.ty().is_float() => FAdd,
            Operator::Add => Add,
            Operator::And => And,
            Operator::Or => Or,
            Operator::Xor => Xor,
            Operator::Extreme { largest, order: Order::Signed } => [Min, Max][usize::from(largest)],
            Operator::Extreme { largest, order: Order::Unsigned } => [UMin, UMax][usize::from(largest)],
            Operator::Multiply | Operator::Extreme { order: Order::Float, .. } => return None,
        })
    }

    /// Does not touch `address` if `value` is the identity.
    pub fn merge(&self, b: &Builder, address: Value, value: Value) {
        let (bits, scope) = (self.bits(b), self.target.scope(Scope::Device));
        b.if_then(b.ne(b.convert(value, bits), b.convert(self.identity, bits)), |b| {
            let exchange = |b: &Builder| {
                b.repeat([b.atomic_load(bits, address, scope)], |b, [old]| {
                    let new = self.combine(b, b.convert(old, value.ty()), value);
                    let seen = b.compare_and_swap(address, old, b.convert(new, bits), scope);
                    (b.ne(seen, old), [seen])
                });
                []
            };
            let Some(instruction) = self.instruction() else {
                exchange(b);
                return;
            };
            let direct = |b: &Builder| {
                b.atomic(instruction, address, value, scope);
                []
            };
            match self.target.atomic_sum_is_exact(b, value) {
                Some(is_exact) => b.if_else(is_exact, direct, exchange),
                None => direct(b),
            };
        });
    }

    /// Like [`Merger::merge`], but a warp whose lanes all hit one element merges once. For 32-bit
    /// integers the hardware is quicker than the test.
    fn merge_together(&self, b: &Builder, address: Value, value: Value) {
        if self.instruction().is_some() && value.ty().int_bits() == Some(32) {
            return self.merge(b, address, value);
        }
        let (target, number) = (self.target, b.convert(address, b.module().int(64)));
        let high_half = |b: &Builder| [target.whole_warp_agrees(b, b.narrow(b.lshr(number, b.i64(32))))];
        let [together] =
            b.if_else(target.whole_warp_agrees(b, b.narrow(number)), high_half, |b| [b.bool(false)]);
        let in_first_lane = |b: &Builder| {
            let lanes = b.i32(target.warp_size);
            let lane = b.urem(Marker::Thread.get(b), lanes);
            let [total, _] = b.repeat([value, b.i32(target.warp_size / 2)], |b, [total, distance]| {
                let other = shuffle_down(b, target, b.convert(total, self.bits(b)), [lane, distance, lanes]);
                let total = self.combine(b, total, b.convert(other, total.ty()));
                (b.ult(b.i32(1), distance), [total, b.lshr(distance, b.i32(1))])
            });
            [b.select(b.is_zero(lane), total, self.identity)]
        };
        let [value] = b.if_else(together, in_first_lane, |_| [value]);
        self.merge(b, address, value);
    }

    pub fn start_run(&self, b: &Builder, array: Value) -> Run {
        let run = Run { address: b.local(array.ty(), 8), total: b.local(self.identity.ty(), 1) };
        b.store(array, run.address);
        b.store(self.identity, run.total);
        run
    }

    pub fn extend_run(&self, b: &Builder, run: &Run, address: Value, value: Value) {
        let same = |b: &Builder| [self.combine(b, b.load(value.ty(), run.total), value)];
        let [total] = b.if_else(b.eq(b.load(address.ty(), run.address), address), same, |b| {
            self.end_run(b, run);
            [value]
        });
        b.store(address, run.address);
        b.store(total, run.total);
    }

    pub fn end_run(&self, b: &Builder, run: &Run) {
        self.merge_together(
            b,
            b.load(b.module().pointer(0), run.address),
            b.load(self.identity.ty(), run.total),
        );
    }
}
