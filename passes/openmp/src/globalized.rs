//! Local variables that clang takes off the stack, lest another thread use them.

use crate::runtime;
use ompforge_abi::{ALLOCATION_ALIGNMENT, Lowering};
use ompforge_llvm::{Builder, Function, Value};

/// One of constant size.
#[derive(Clone, Copy)]
pub struct Globalized {
    pub call: Value,
    pub bytes: u64,
}

impl Globalized {
    /// Marks, in a draft, the stack slot that stands for such a variable.
    pub const TAG: &str = "ompforge.globalized";

    pub fn all_in(function: Function) -> Vec<Globalized> {
        let sized = allocations(function)
            .filter_map(|call| Some(Globalized { call, bytes: call.operand(0).as_int()? as u64 }));
        // clang allocates in the prologue. Elsewhere a call might run again before its release.
        sized
            .filter(|local| releases(local.call).next().is_some() || local.call.block() == function.entry())
            .collect()
    }

    /// Turns the others into ordinary variable-length arrays, with the tag.
    pub(crate) fn move_variable_lengths_to_stack(function: Function) {
        for call in allocations(function).filter(|&call| releases(call).next().is_some()) {
            let b = Builder::before(call);
            let array = b.local_bytes(call.operand(0), ALLOCATION_ALIGNMENT);
            array.set_tag(Globalized::TAG, true);
            let saved = Builder::before(array).intrinsic("llvm.stacksave", &[array.ty()], &[]);
            for release in releases(call) {
                Builder::before(release).intrinsic("llvm.stackrestore", &[array.ty()], &[saved]);
                release.erase();
            }
            call.replace_and_erase(b.convert(array, call.ty()));
        }
    }

    /// Returns the alloca.
    pub fn move_to_stack(self) -> Value {
        releases(self.call).for_each(Value::erase);
        let b = Builder::before(self.call);
        let slot = b.local(b.module().int(8).array(self.bytes), ALLOCATION_ALIGNMENT);
        let name = self.call.name();
        self.call.replace_and_erase(b.convert(slot, self.call.ty()));
        slot.set_name(&name);
        slot
    }
}

fn allocations(function: Function) -> impl Iterator<Item = Value> {
    // Callers erase other calls on the way, so the choice cannot wait.
    let mut calls = function.calls();
    calls.retain(|&call| runtime::lowering(call) == Some(Lowering::Allocate));
    calls.into_iter()
}

fn releases(allocation: Value) -> impl Iterator<Item = Value> {
    allocation.users().into_iter().filter(|&user| runtime::lowering(user) == Some(Lowering::Free))
}
