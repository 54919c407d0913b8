//! The start of a checked program. Its link wraps `__tgt_register_lib`, which runs before any mapping.

use std::slice;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

const REQUIRES_ENTRY: u32 = 0x10;
const UNIFIED_SHARED_MEMORY: u32 = 8;
/// A reserved field, then version 1 and the kind for OpenMP.
const VERSIONED_ENTRY: [u32; 3] = [0, 0, 0x0001_0001];

static IS_CHECKED: AtomicBool = AtomicBool::new(false);
static UNIFIED_MEMORY: AtomicBool = AtomicBool::new(false);

/// libomptarget's `__tgt_bin_desc`.
#[repr(C)]
struct Descriptor {
    _images: [usize; 2],
    entries: *const u32,
    entries_end: *const u32,
}

impl Descriptor {
    /// The flags of the program's `requires` directives.
    fn requirements(&self) -> u32 {
        if self.entries == self.entries_end {
            return 0;
        }
        let words = unsafe {
            slice::from_raw_parts(self.entries, self.entries_end.offset_from_unsigned(self.entries))
        };
        // An entry's length, and the places of its flags and its data. LLVM 19's have no version.
        let (length, flags, data) = if words.starts_with(&VERSIONED_ENTRY) { (14, 3, 10) } else { (8, 6, 7) };
        let requires = words.chunks_exact(length).filter(|entry| entry[flags] == REQUIRES_ENTRY);
        requires.fold(0, |all, entry| all | entry[data])
    }
}

unsafe extern "C" {
    fn __tgt_register_lib(descriptor: &Descriptor);
}

pub fn is_checked() -> bool {
    IS_CHECKED.load(Relaxed)
}

pub fn has_unified_memory() -> bool {
    UNIFIED_MEMORY.load(Relaxed)
}

#[unsafe(export_name = "__wrap___tgt_register_lib")]
extern "C" fn register(descriptor: &Descriptor) {
    IS_CHECKED.store(true, Relaxed);
    // libomptarget's pool would keep unmapped blocks alive.
    unsafe { std::env::set_var("LIBOMPTARGET_MEMORY_MANAGER_THRESHOLD", "0") };
    if descriptor.requirements() & UNIFIED_SHARED_MEMORY != 0 {
        UNIFIED_MEMORY.store(true, Relaxed);
    }
    unsafe { __tgt_register_lib(descriptor) };
}
