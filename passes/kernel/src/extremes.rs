//! Leaves out an atomic minimum, maximum or compare-and-swap that would change nothing.
//!
//! Threads go through the updates of one address in turn, and through a floating-point one several times.
//! OpenMP's conditional update writes only if its condition holds, so a read that finds it false is the whole of it.

use ompforge_gpu::is_global_or_generic;
use ompforge_llvm::{Builder, Function, Op, Value};
use ompforge_plan::Card;

pub fn read_before_updating(kernel: Function, card: &Card) {
    for update in kernel.instructions_where(|each| each.is_relaxed_conditional() && is_contended(*each, card))
    {
        let b = Builder::before(update);
        let [stays, unchanged] = b.read_first(update);
        let [result] = b.if_else(stays, |_| [unchanged], |b| [b.copy(update)]);
        drop(b);
        update.replace_and_erase(result);
    }
}

/// A floating-point update starts with a read anyway. A loop that retries has just read what it expects.
fn is_contended(update: Value, card: &Card) -> bool {
    let object = update.operand(0).underlying_object();
    let is_small = object.ty().address_space().is_some_and(is_global_or_generic)
        && object.object_bytes().is_some_and(|bytes| bytes <= card.loops.contended_bytes);
    let retries = update.has_op(Op::AtomicCmpXchg) && !update.operand(1).is_constant();
    update.ty().is_float() || (is_small && !retries)
}
