//! The way into a kernel. libomptarget maps the data and calls the kernel's stub as it would call CPU
//! code, with no geometry. So the link wraps `__tgt_target_kernel`, to see what the host asked for.

use std::cell::Cell;
use std::ffi::c_void;
use std::slice;

use ompforge_sim_abi::Kernel;

use crate::driver::{Shape, library};
use crate::exports::exports;
use crate::geometry::{Geometry, Request};
use crate::image::Image;
use crate::settings::setting;
use crate::{dynamic_memory, execution, fault, scratch};

/// libomptarget's `KernelArgsTy`.
#[repr(C)]
struct KernelArguments {
    version: u32,
    _maps: [u64; 6],
    trip_count: u64,
    flags: u64,
    teams: [u32; 3],
    threads: [u32; 3],
    dynamic_shared_bytes: u32,
}

unsafe extern "C" {
    fn __tgt_target_kernel(
        location: *const c_void,
        device: i64,
        teams: i32,
        threads: i32,
        region: *const c_void,
        arguments: *mut KernelArguments,
    ) -> i32;
    safe fn omp_get_num_devices() -> i32;
    safe fn omp_get_default_device() -> i32;
}

thread_local!(static REQUEST: Cell<Option<(Request, i64)>> = const { Cell::new(None) });

#[unsafe(export_name = "__wrap___tgt_target_kernel")]
unsafe extern "C" fn target_kernel(
    location: *const c_void,
    device: i64,
    teams: i32,
    threads: i32,
    region: *const c_void,
    arguments: *mut KernelArguments,
) -> i32 {
    let given = unsafe { &mut *arguments };
    if given.version >= dynamic_memory::FIRST_VERSION {
        given.flags = dynamic_memory::allow_none(given.flags);
    }
    let request = Request {
        // -1 stands for a region without `teams`.
        teams: if teams == -1 { [1; 3] } else { given.teams },
        threads: given.threads,
        trip_count: given.trip_count,
        dynamic_shared_bytes: given.dynamic_shared_bytes,
    };
    let number = if device == -1 { omp_get_default_device().into() } else { device };
    REQUEST.set(Some((request, number)));
    let real = || unsafe { __tgt_target_kernel(location, device, teams, threads, region, arguments) };
    let status = library::on_device(number, real);
    let devices = i64::from(omp_get_num_devices());
    let asked_for_host = devices > 0 && number == devices;
    if REQUEST.take().is_some() && !asked_for_host {
        fault::stop("a target region was about to fall back to the host; the simulator did not run it");
    }
    status
}

fn launch_requested(kernel: &'static Kernel, arguments: *const u64) {
    let Some((request, device)) = REQUEST.take() else {
        fault::stop(&format!("{} was launched by code that `ompforge sim` did not link", kernel.name()))
    };
    let image = Image::around(kernel);
    let geometry = Geometry::choose(kernel, image.configuration(kernel), &request);
    let shared_bytes = setting("LIBOMPTARGET_SHARED_MEMORY_SIZE").unwrap_or(0);
    let shared_bytes = request.dynamic_shared_bytes.max(shared_bytes.try_into().unwrap_or(u32::MAX));
    let parameters = unsafe { slice::from_raw_parts(arguments, kernel.parameter_count as usize) };
    let scratch_bytes = image.configuration(kernel).map_or(0, |it| scratch::bytes(kernel, it, geometry));
    if request.dynamic_shared_bytes > 0 && kernel.library.describes_dynamic_memory != 0 {
        unsafe { dynamic_memory::grant(parameters[kernel.library.record_parameter as usize], shared_bytes) };
    }
    let launch = || library::launch(kernel, device, Shape { geometry, shared_bytes }, parameters);
    if scratch_bytes > 0 && kernel.library.has_scratch_for_each_block != 0 {
        // The CPU device has allocated enough for its one block.
        library::with_block(unsafe { scratch::field(kernel, arguments) }, scratch_bytes, launch);
    } else {
        launch();
    }
}

exports! {
    fn launch(kernel: &'static Kernel, arguments: *const u64) {
        launch_requested(kernel, arguments);
    }

    /// Runs a global constructor or destructor.
    fn launch_single(kernel: &'static Kernel) {
        execution::run_single(kernel);
    }
}
