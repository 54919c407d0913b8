//! Which functions are kernels, and the id of each.

use super::table::KERNEL_ID;
use ompforge_llvm::Function;

const AMDGPU_KERNEL: u32 = 91;
const SPIR_KERNEL: u32 = 76;

pub fn is_kernel(function: Function) -> bool {
    matches!(function.calling_convention(), AMDGPU_KERNEL | SPIR_KERNEL)
}

pub fn kernel_id(kernel: Function) -> Option<usize> {
    Some(kernel.value().attachment(KERNEL_ID)?.first()?.as_int()? as u32 as usize)
}
