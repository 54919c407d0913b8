//! What simulated device code and the simulator's runtime agree on.
//!
//! Device code calls the runtime's exports, whose names start with [`PREFIX`]. Every call passes its
//! source line as one more argument at the end, which a function may leave undeclared.
//!
//! A shared-memory address is [`SHARED_WINDOW`] plus a 32-bit offset, the same in every block as on a
//! GPU. Offsets are cut into slots. Each variable has a slot to itself, so an overrun reaches no other.

use std::ffi::c_char;

pub const PREFIX: &str = "ompforge_";

/// No host pointer has these upper bits.
pub const SHARED_WINDOW: u64 = 0x5a5a_0000_0000_0000;
pub const SLOT_BYTES: u64 = 1 << 20;
/// Holds the variables with absolute addresses, as one buffer.
pub const FRAME_SLOT: usize = 0;
/// Holds the memory whose size is given at launch.
pub const DYNAMIC_SLOT: usize = 1;
pub const FIRST_VARIABLE_SLOT: usize = 2;

/// Describes a kernel. Device code holds it as a constant of nine 64-bit fields.
#[repr(C)]
pub struct Kernel {
    pub name: *const c_char,
    /// Runs one thread, given the kernel's arguments.
    pub entry: unsafe extern "C" fn(*const u64),
    /// 1 for AMD, 0 for NVIDIA.
    pub amd: u64,
    pub warp_size: u64,
    /// The largest block that the kernel was compiled for.
    pub max_threads: u64,
    pub frame_bytes: u64,
    pub lds_kernel_id: u64,
    /// The sizes of the variables from [`FIRST_VARIABLE_SLOT`] on.
    pub variable_bytes: *const u64,
    pub variable_count: u64,
}
