//! The card's limits on shared memory and on a thread's stack.

use std::cell::RefCell;

use crate::launch::{Launch, kernel_name};
use crate::thread::{self, Site};
use crate::{exports, fault, setting};

const AMD_SHARED_BYTES: u64 = 64 << 10;
const NVIDIA_SHARED_BYTES: u64 = 48 << 10;
/// LLVM 22's libomptarget asks the driver for this when the dynamic part alone reaches the usual limit.
const NVIDIA_EXTENDED_SHARED_BYTES: u64 = 227 << 10;

/// The stack for what a compiler cannot count beforehand.
const AMD_DYNAMIC_STACK_BYTES: u64 = 16 << 10;
const NVIDIA_DYNAMIC_STACK_BYTES: u64 = 1 << 10;

/// Stops a launch that a card would refuse, or whose kernel the back end would.
pub fn enforce(launch: &Launch) {
    let (kernel, dynamic) = (launch.kernel, launch.dynamic_shared_bytes);
    let refuse = |problem: String| fault::stop(&format!("{problem}\n  in {}", kernel_name(kernel)));
    let fixed = kernel.static_shared_bytes;
    let extended = kernel.llvm_major >= 22 && dynamic >= NVIDIA_SHARED_BYTES && fixed <= NVIDIA_SHARED_BYTES;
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

pub fn dynamic_stack_bytes(amd: bool) -> u64 {
    let default = if amd { AMD_DYNAMIC_STACK_BYTES } else { NVIDIA_DYNAMIC_STACK_BYTES };
    setting("LIBOMPTARGET_STACK_SIZE").unwrap_or(default)
}

/// A thread's frames of functions that may recurse, and its arrays of variable length.
#[derive(Default)]
pub struct DynamicStack(RefCell<Vec<Piece>>);

struct Piece {
    /// Where it is on the fiber's stack, which grows downwards.
    address: usize,
    /// Zero for an array.
    function: u64,
    bytes_so_far: u64,
}

exports! {
    /// A function's outermost frame is free, since the compiler has counted that one.
    fn grow_stack(address: usize, bytes: u64, function: u64, site: Site) {
        let thread = thread::at(site);
        let mut pieces = thread.dynamic_stack.0.borrow_mut();
        let counts = function == 0 || pieces.iter().rev().any(|piece| piece.function == function);
        let before = pieces.last().map_or(0, |piece| piece.bytes_so_far);
        let (used, limit) = (before.saturating_add(if counts { bytes } else { 0 }), thread.launch().dynamic_stack_bytes);
        if used > limit {
            thread.fail(&format!(
                "stack overflow: recursion and arrays of variable length take {used} bytes, and the limit \
                 is {limit} (LIBOMPTARGET_STACK_SIZE)"
            ));
        }
        pieces.push(Piece { address, function, bytes_so_far: used });
    }

    fn shrink_stack(address: usize) {
        let mut pieces = thread::current().dynamic_stack.0.borrow_mut();
        while pieces.pop_if(|piece| piece.address <= address).is_some() {}
    }
}
