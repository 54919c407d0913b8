//! The liberties that floating-point instructions grant the compiler.

use crate::sys::prelude::LLVMValueRef as ValueRef;
use crate::{Builder, Function, Op, Value};

unsafe extern "C" {
    fn ompforge_drop_fast_math(instruction: ValueRef) -> bool;
    fn ompforge_allows_contraction(instruction: ValueRef) -> bool;
    fn ompforge_wants_analysis_remarks(function: ValueRef) -> bool;
}

const FENCE: &str = "llvm.arithmetic.fence";

impl Value {
    /// Removes an instruction's fast-math flags and accuracy allowance. Returns whether it had any.
    pub fn drop_fast_math(self) -> bool {
        assert!(self.is_instruction());
        unsafe { ompforge_drop_fast_math(self.0) }
    }

    pub fn allows_contraction(self) -> bool {
        self.is_instruction() && unsafe { ompforge_allows_contraction(self.0) }
    }

    /// Whether this is an `fmul` that a back end set to fuse everything could merge into an addition.
    pub fn is_fusible_product(self) -> bool {
        self.has_op(Op::FMul) && !self.users().iter().all(|user| user.calls(FENCE))
    }
}

impl Builder {
    /// A product that is rounded on its own, whatever options the back end and the assembler get.
    pub fn rounded_product(&self, left: Value, right: Value) -> Value {
        let (module, ty) = (self.module(), left.ty());
        // A fence ends with LLVM. ptxas fuses every `mul` that does not name its rounding.
        if module.triple().starts_with("nvptx") && ty.is_float() {
            let name = if module.size_of(ty) == 4 { "llvm.nvvm.mul.rn.f" } else { "llvm.nvvm.mul.rn.d" };
            return self.intrinsic(name, &[], &[left, right]);
        }
        self.intrinsic(FENCE, &[ty], &[self.binary(Op::FMul, left, right)])
    }
}

impl Function {
    /// Whether `-Rpass-analysis` or an optimization record would receive this plugin's analysis remarks.
    pub fn wants_analysis_remarks(self) -> bool {
        unsafe { ompforge_wants_analysis_remarks(self.0.0) }
    }
}
