//! Leaves out an atomic minimum or maximum that would change nothing.
//!
//! For floating point each is a loop of compare-and-swaps, which all threads on one address go through in turn.
//! OpenMP's conditional update writes only if its condition holds, so a read that finds it false is the whole of it.

use ompforge_llvm::{Builder, FloatPredicate, Function, Op};

pub fn read_before_updating(kernel: Function) {
    for update in kernel.with_op(Op::AtomicRMW) {
        let Some(is_maximum) = update.relaxed_extreme().filter(|_| update.ty().is_float()) else { continue };
        let stays_if = if is_maximum { FloatPredicate::OGE } else { FloatPredicate::OLE };
        let b = Builder::before(update);
        let old = b.atomic_load_like(update);
        let stays = b.compare_floats(stays_if, old, update.operand(1));
        let [result] = b.if_else(stays, |_| [old], |b| [b.copy(update)]);
        drop(b);
        update.replace_and_erase(result);
    }
}
