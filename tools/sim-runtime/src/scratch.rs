//! A launch's scratch memory, which libomptarget calls the reduction buffer.

use std::slice;

use ompforge_sim_abi::Kernel;

use crate::geometry::{Configuration, Geometry};
use crate::launch::Launch;

/// As libomptarget allocates it on a GPU.
pub fn bytes(kernel: &Kernel, configuration: &Configuration, geometry: Geometry) -> usize {
    let records = match kernel.library.has_scratch_for_each_block {
        0 => configuration.reduction_records as usize,
        _ => geometry.blocks[0] as usize,
    };
    configuration.reduction_record_bytes as usize * records
}

/// Where the launch record holds its address.
///
/// # Safety
/// `parameters` are those of a launch that has scratch memory.
pub unsafe fn field(kernel: &Kernel, parameters: *const u64) -> *mut *mut u8 {
    // The host runtime may have set the lowest bit.
    let record = unsafe { *parameters.add(kernel.library.record_parameter as usize) } & !1;
    (record + kernel.library.scratch_offset) as *mut *mut u8
}

/// Fresh memory from the host is mostly zeros, which would hide a record that nobody wrote.
pub fn spoil(launch: &Launch, configuration: &Configuration) {
    let bytes = bytes(launch.kernel, configuration, launch.geometry);
    if bytes > 0 {
        launch.fill_with_garbage(unsafe {
            slice::from_raw_parts_mut(*field(launch.kernel, launch.arguments), bytes)
        });
    }
}
