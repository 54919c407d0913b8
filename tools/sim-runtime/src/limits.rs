//! The card's limits on shared memory and on a thread's stack.

use crate::exports::exports;
use crate::fault;
use crate::launch::Launch;
use crate::thread::{self, Site};

const AMD_SHARED_BYTES: u64 = 64 << 10;
const NVIDIA_SHARED_BYTES: u64 = 48 << 10;
/// LLVM 22's libomptarget asks the driver for this when the dynamic part alone reaches the usual limit.
const NVIDIA_EXTENDED_SHARED_BYTES: u64 = 227 << 10;

/// Stops a launch that a card would refuse, or whose kernel the back end would.
pub fn enforce(launch: &Launch) {
    let (kernel, dynamic) = (launch.kernel, launch.dynamic_shared_bytes);
    let refuse = |problem: String| fault::stop(&format!("{problem}\n  in {}", kernel.name()));
    let fixed = kernel.static_shared_bytes;
    let extended = kernel.library.extends_shared_memory != 0
        && dynamic >= NVIDIA_SHARED_BYTES
        && fixed <= NVIDIA_SHARED_BYTES;
    let limit = match kernel.amd {
        0 if extended => NVIDIA_EXTENDED_SHARED_BYTES,
        0 => NVIDIA_SHARED_BYTES,
        _ => AMD_SHARED_BYTES,
    };
    let used = fixed.saturating_add(dynamic);
    if used > limit {
        refuse(format!(
            "the kernel uses {used} bytes of shared memory ({fixed} static, {dynamic} dynamic), \
             and the limit is {limit}"
        ));
    }
    let (needed, limit) = (kernel.stack_bytes, kernel.max_stack_bytes);
    if needed > limit {
        refuse(format!("stack overflow: a thread needs {needed} bytes of stack, and the limit is {limit}"));
    }
}

exports! {
    fn grow_stack(address: usize, bytes: u64, function: u64, site: Site) {
        let thread = thread::at(site);
        let used = thread.dynamic_stack.grow(address, bytes, function);
        let limit = thread.launch().dynamic_stack_bytes;
        if used > limit {
            thread.fail(&format!(
                "stack overflow: recursion and arrays of variable length take {used} bytes, and the limit \
                 is {limit} (LIBOMPTARGET_STACK_SIZE)"
            ));
        }
    }

    fn shrink_stack(address: usize) {
        thread::current().dynamic_stack.shrink(address);
    }
}
