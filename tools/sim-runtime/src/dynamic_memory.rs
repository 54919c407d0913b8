//! Dynamic shared memory, for a libomptarget that checks it against the device and describes it in the launch record.
//!
//! Its CPU device has none. So it is told that a launch may go without, and the record is put right afterwards.

/// The first version of a launch's arguments from such a libomptarget.
pub const FIRST_VERSION: u32 = 4;
/// Two bits of a launch's flags say what happens if the device has too little.
const FALLBACK: u64 = 3 << 2;
const FALLBACK_TO_NULL: u64 = 1 << 2;

/// libomptarget's `KernelLaunchEnvironmentTy`.
#[repr(C)]
struct Record {
    _scratch_and_counter: [u32; 5],
    bytes: u32,
    fallback: u8,
}

pub fn allow_none(flags: u64) -> u64 {
    flags & !FALLBACK | FALLBACK_TO_NULL
}

/// # Safety
/// `record` is the address of a launch record that no kernel uses yet.
pub unsafe fn grant(record: u64, bytes: u32) {
    let record = unsafe { &mut *(record as *mut Record) };
    (record.bytes, record.fallback) = (bytes, 0);
}
