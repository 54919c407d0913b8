//! Locks as inline code, on the first word of the program's lock, as in the stock runtime.
//!
//! NVIDIA's stock `omp_set_lock` misreads its own comparison and so excludes nobody, and `omp_test_lock`
//! takes nothing. Their calls are replaced wherever a lane can wait for another of its warp.

use ompforge_abi::{Lock, Lowering};
use ompforge_gpu::{Scope, Target, architecture_of};
use ompforge_llvm::{AtomicRMWBinOp, Builder, Module, Value};
use ompforge_openmp::runtime;

/// Returns whether the module changed.
pub fn replace_runtime_locks(module: Module) -> bool {
    let mut changed = false;
    for action in [Lock::Set, Lock::Test, Lock::Unset] {
        for call in runtime::callers(module, Lowering::Lock(action)) {
            let target = Target::of(call.function())
                .filter(|_| architecture_of(call.function()).lanes_are_independent());
            let Some(target) = target.filter(|_| !runtime::owns(call.function())) else { continue };
            let (b, lock) = (Builder::before(call), call.operand(0));
            match action {
                Lock::Set => acquire(&b, target, lock),
                Lock::Unset => release(&b, target, lock),
                Lock::Test => {
                    call.replace_uses(b.narrow(try_to_take(&b, target, lock)));
                    target.fence(&b, Scope::Device);
                }
            }
            call.erase();
            changed = true;
        }
    }
    changed
}

fn try_to_take(b: &Builder, target: Target, lock: Value) -> Value {
    b.is_zero(b.compare_and_swap(lock, b.i32(0), b.i32(1), target.scope(Scope::Device)))
}

pub fn acquire(b: &Builder, target: Target, lock: Value) {
    b.repeat([], |b, []| (b.not(try_to_take(b, target, lock)), []));
    target.fence(b, Scope::Device);
}

pub fn release(b: &Builder, target: Target, lock: Value) {
    target.fence(b, Scope::Device);
    b.atomic(AtomicRMWBinOp::Xchg, lock, b.i32(0), target.scope(Scope::Device));
}
