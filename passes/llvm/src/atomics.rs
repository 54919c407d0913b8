//! Atomic updates that write only if a condition holds.

use crate::sys::prelude::{LLVMBuilderRef, LLVMValueRef as ValueRef};
use crate::{Builder, Value};

unsafe extern "C" {
    fn ompforge_is_relaxed_conditional(instruction: ValueRef) -> bool;
    fn ompforge_read_first(
        builder: LLVMBuilderRef,
        update: ValueRef,
        stays: &mut ValueRef,
        result: &mut ValueRef,
    );
    fn ompforge_dereferenceable_bytes(argument: ValueRef) -> u64;
}

impl Value {
    /// Whether this is an atomic minimum, maximum or compare-and-swap that orders nothing else.
    pub fn is_relaxed_conditional(self) -> bool {
        self.is_instruction() && unsafe { ompforge_is_relaxed_conditional(self.0) }
    }

    /// The size of a global, or of the variable that a parameter refers to.
    pub fn object_bytes(self) -> Option<u64> {
        let referred = self.is_argument().then(|| unsafe { ompforge_dereferenceable_bytes(self.0) });
        self.as_global().map(|global| global.bytes()).or(referred).filter(|&bytes| bytes > 0)
    }
}

impl Builder {
    /// Reads what a relaxed conditional update would find. Returns whether it would write nothing, and its result then.
    pub fn read_first(&self, update: Value) -> [Value; 2] {
        assert!(update.is_relaxed_conditional());
        let [mut stays, mut result] = [std::ptr::null_mut(); 2];
        unsafe { ompforge_read_first(self.raw(), update.0, &mut stays, &mut result) };
        [stays, result].map(Value)
    }
}
