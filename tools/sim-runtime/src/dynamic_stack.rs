//! Counts the stack that a thread uses beyond what the compiler reserved.

use std::cell::RefCell;

use crate::settings::setting;

/// The stack for what a compiler cannot count beforehand.
const AMD_DYNAMIC_STACK_BYTES: u64 = 16 << 10;
const NVIDIA_DYNAMIC_STACK_BYTES: u64 = 1 << 10;

pub fn limit(amd: bool) -> u64 {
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

impl DynamicStack {
    /// Returns the bytes in use. A function's outermost frame is free, since the compiler has counted that one.
    pub fn grow(&self, address: usize, bytes: u64, function: u64) -> u64 {
        let mut pieces = self.0.borrow_mut();
        let counts = function == 0 || pieces.iter().rev().any(|piece| piece.function == function);
        let before = pieces.last().map_or(0, |piece| piece.bytes_so_far);
        let bytes_so_far = before.saturating_add(if counts { bytes } else { 0 });
        pieces.push(Piece { address, function, bytes_so_far });
        bytes_so_far
    }

    pub fn shrink(&self, address: usize) {
        let mut pieces = self.0.borrow_mut();
        while pieces.pop_if(|piece| piece.address <= address).is_some() {}
    }
}
