//! How much a thread's stack takes of the locals that stock clang would keep on the device heap.
//!
//! A GPU reserves the largest stack for every thread that it can run. Where it cannot add up the frames,
//! because of recursion, NVIDIA gives a thread 1 KiB in all.

use ompforge_llvm::{Op, Uses, Value};
use ompforge_openmp::{Draft, Globalized};

/// For a kernel's locals whose addresses get away.
const ESCAPING_BYTES: u64 = 16 << 10;
/// For all of them. LLVM's `openmp-opt` returns the others to the stack too. AMD allows twice this.
const KERNEL_BYTES: u64 = 64 << 10;
/// For one function's, since those of its callers and callees come on top.
pub const FUNCTION_BYTES: u64 = 4 << 10;

/// The draft's locals that do not fit, other than those that are `leaving` anyway.
pub fn overflow(draft: &Draft, leaving: impl Fn(Value) -> bool) -> Vec<Value> {
    let objects = draft.function.with_op(Op::Alloca).into_iter();
    let ours = objects.filter(|&object| object.has_tag(Globalized::TAG) && !leaving(object));
    let sized: Vec<(Value, u64)> =
        ours.filter_map(|object| Some((object, object.allocated_bytes()?))).collect();
    if !sized.is_empty() && draft.program.reaches_recursion(&draft.function.calls()) {
        return sized.into_iter().map(|(object, _)| object).collect();
    }
    let (escaping, others): (Vec<_>, Vec<_>) =
        sized.into_iter().partition(|&(object, _)| !Uses::of(object).is_complete());
    let (kept, mut overflow) = split_at_budget(escaping, ESCAPING_BYTES);
    overflow.extend(split_at_budget([kept, others].concat(), KERNEL_BYTES).1);
    overflow.into_iter().map(|(object, _)| object).collect()
}

type WithSizes<T> = Vec<(T, u64)>;

/// The smallest locals that fit `budget` together, and the rest.
pub fn split_at_budget<T>(mut locals: WithSizes<T>, budget: u64) -> (WithSizes<T>, WithSizes<T>) {
    locals.sort_by_key(|&(_, bytes)| bytes);
    let mut total = 0u64;
    locals.into_iter().partition(|&(_, bytes)| {
        total = total.saturating_add(bytes.next_multiple_of(Globalized::ALIGNMENT.into()));
        total <= budget
    })
}
