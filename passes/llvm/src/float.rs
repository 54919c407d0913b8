//! The liberties that floating-point instructions grant the compiler.

use crate::sys::prelude::LLVMValueRef as ValueRef;
use crate::{Function, Value};

unsafe extern "C" {
    fn ompforge_drop_fast_math(instruction: ValueRef) -> bool;
    fn ompforge_allows_contraction(instruction: ValueRef) -> bool;
    fn ompforge_wants_analysis_remarks(function: ValueRef) -> bool;
}

impl Value {
    /// Removes an instruction's fast-math flags and accuracy allowance. Returns whether it had any.
    pub fn drop_fast_math(self) -> bool {
        assert!(self.is_instruction());
        unsafe { ompforge_drop_fast_math(self.0) }
    }

    pub fn allows_contraction(self) -> bool {
        self.is_instruction() && unsafe { ompforge_allows_contraction(self.0) }
    }
}

impl Function {
    /// Whether `-Rpass-analysis` or an optimization record would receive this plugin's analysis remarks.
    pub fn wants_analysis_remarks(self) -> bool {
        unsafe { ompforge_wants_analysis_remarks(self.0.0) }
    }
}
