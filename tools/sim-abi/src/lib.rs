//! What simulated device code and the simulator's runtime agree on.
//!
//! Device code calls the runtime's exports, whose names start with [`PREFIX`]. Every call passes its
//! source line as one more argument at the end, which a function may leave undeclared.
//!
//! A shared-memory address is [`SHARED_WINDOW`] plus a 32-bit offset, the same in every block as on a
//! GPU. Offsets are cut into slots. Each variable has a slot to itself, so an overrun reaches no other.

use std::borrow::Cow;
use std::ffi::{CStr, c_char};
use std::ops::{Deref, Range};
use std::slice;

pub const PREFIX: &str = "ompforge_";

/// No host pointer has these upper bits.
pub const SHARED_WINDOW: u64 = 0x5a5a_0000_0000_0000;
pub const SLOT_BYTES: u64 = 1 << 20;
/// Holds the variables with absolute addresses, as one buffer.
pub const FRAME_SLOT: usize = 0;
/// Holds the memory whose size is given at launch.
pub const DYNAMIC_SLOT: usize = 1;
pub const FIRST_VARIABLE_SLOT: usize = 2;

/// How the libomptarget of the kernel's LLVM launches it on a GPU. A flag is 1 or 0.
#[repr(C)]
pub struct Library {
    pub extends_shared_memory: u64,
    pub launches_with_configuration: u64,
    pub has_scratch_for_each_block: u64,
    pub describes_dynamic_memory: u64,
    /// Which parameter points to the launch record, and where in that the scratch memory's address lies.
    pub record_parameter: u64,
    pub scratch_offset: u64,
}

/// Describes a kernel. Device code holds it as a constant of 64-bit fields.
#[repr(C)]
pub struct Kernel {
    pub name: *const c_char,
    /// Runs one thread, given the kernel's arguments.
    pub entry: unsafe extern "C" fn(*const u64),
    pub parameter_count: u64,
    /// 1 for AMD, 0 for NVIDIA.
    pub amd: u64,
    /// 1 if the code reports its accesses and fences to the checker.
    pub checked: u64,
    pub library: Library,
    pub warp_size: u64,
    /// The largest block that the kernel was compiled for.
    pub max_threads: u64,
    pub frame_bytes: u64,
    /// The frame, and the variables outside it that the kernel refers to.
    pub static_shared_bytes: u64,
    /// The deepest chain of direct calls, without recursion.
    pub stack_bytes: u64,
    pub max_stack_bytes: u64,
    pub lds_kernel_id: u64,
    /// The variables from [`FIRST_VARIABLE_SLOT`] on.
    pub slot_variables: Variables,
    /// The variables in the frame that the kernel refers to.
    pub frame_variables: Variables,
    /// Empty unless the code is checked.
    pub global_variables: Variables,
}

impl Kernel {
    pub fn name(&self) -> Cow<'_, str> {
        unsafe { CStr::from_ptr(self.name) }.to_string_lossy()
    }
}

#[repr(C)]
pub struct Variables {
    start: *const Variable,
    count: usize,
}

impl Deref for Variables {
    type Target = [Variable];

    #[inline]
    fn deref(&self) -> &[Variable] {
        // SAFETY: only device code makes one, as a constant.
        unsafe { slice::from_raw_parts(self.start, self.count) }
    }
}

#[repr(C)]
pub struct Variable {
    name: *const c_char,
    pub address: u64,
    pub bytes: u64,
}

impl Variable {
    pub fn name(&self) -> Cow<'_, str> {
        unsafe { CStr::from_ptr(self.name) }.to_string_lossy()
    }

    #[inline]
    pub fn range(&self) -> Range<u64> {
        self.address..self.address + self.bytes
    }
}

/// The threads among which an operation is atomic or orders memory.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u32)]
pub enum Scope {
    Thread,
    Warp,
    Block,
    Device,
}

/// The bits that say what an atomic or a fence does.
pub mod effect {
    pub const READS: u32 = 1;
    pub const WRITES: u32 = 2;
    pub const ACQUIRES: u32 = 4;
    pub const RELEASES: u32 = 8;
    pub const SEQUENTIAL: u32 = 16;
}
