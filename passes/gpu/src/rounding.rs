//! Floating-point results that no later tool may fuse or approximate.

use crate::target::vendor_of;
use ompforge_abi::Vendor;
use ompforge_llvm::{Builder, Op, Value};

const FENCE: &str = "llvm.arithmetic.fence";

/// Whether this is an `fmul` that a back end set to fuse everything could merge into an addition.
pub fn is_fusible_product(value: Value) -> bool {
    value.has_op(Op::FMul) && !value.users().iter().all(|user| user.callee_starts_with(FENCE))
}

/// A product that is rounded on its own, whatever options the back end and the assembler get.
pub fn rounded_product(b: &Builder, left: Value, right: Value) -> Value {
    let (module, ty) = (b.module(), left.ty());
    // A fence ends with LLVM. ptxas fuses every `mul` that does not name its rounding.
    if vendor_of(module) == Some(Vendor::Nvidia) && ty.is_float() {
        let name = if module.size_of(ty) == 4 { "llvm.nvvm.mul.rn.f" } else { "llvm.nvvm.mul.rn.d" };
        return b.intrinsic(name, &[], &[left, right]);
    }
    b.intrinsic(FENCE, &[ty], &[b.binary(Op::FMul, left, right)])
}

/// NVIDIA's library computes `sqrtf` approximately unless CUDA's front end tells it otherwise.
pub fn is_approximate_root(value: Value) -> bool {
    value.callee().is_some_and(|callee| callee.name() == "__nv_sqrtf")
}
