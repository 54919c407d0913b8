//! What in a kernel's figures is likely to fault, and what the user can do about it.

use ompforge_abi::symbol::Origin;

use super::kernel::Kernel;

/// A GPU holds some hundred thousand threads, so stacks of this size take gigabytes.
const LARGE_STACK: u64 = 16 * 1024;

pub struct Limits {
    /// What a thread gets when its need is not known.
    default_stack: u64,
    max_stack: u64,
    heap: &'static str,
}

pub const NVIDIA: Limits = Limits {
    default_stack: 1024,
    max_stack: 512 * 1024,
    heap: "which all threads share and which holds 8 MiB unless LIBOMPTARGET_HEAP_SIZE is set",
};

pub const AMD: Limits = Limits {
    default_stack: 16 * 1024,
    max_stack: 128 * 1024,
    heap: "which all threads share and where LLVM's allocator never reuses what a kernel frees",
};

/// `recursion` is the symbol of a recursive function that the kernel reaches.
pub fn list(kernel: &Kernel, limits: &Limits, recursion: Option<&str>) -> Vec<String> {
    let Kernel { stack, threads, .. } = kernel;
    let mut warnings = Vec::new();
    if kernel.stack_unbounded {
        let cause = match recursion {
            Some(function) => format!("{} may call itself", Origin::of(function).label()),
            None => "of an indirect call or an array of run-time size".into(),
        };
        warnings.push(format!(
            "its stack has no bound because {cause}; it needs {stack} bytes or more, \
             and gets {} unless LIBOMPTARGET_STACK_SIZE is set",
            limits.default_stack
        ));
    }
    if *stack > limits.max_stack {
        warnings
            .push(format!("it cannot launch: {stack} bytes of stack exceed the GPU's {}", limits.max_stack));
    } else if *stack >= LARGE_STACK {
        warnings.push(format!(
            "{stack} bytes of stack are set aside for every thread that the GPU can hold; \
             the launch fails when that much memory is not free"
        ));
    }
    if kernel.heap {
        warnings.push(format!("it may allocate from the device heap, {}", limits.heap));
    }
    if let (Some(0), Some(resource)) = (kernel.occupancy, kernel.limited_by) {
        warnings
            .push(format!("not one team of {threads} threads fits on the GPU; the limit is '{resource}'"));
    }
    warnings
}
