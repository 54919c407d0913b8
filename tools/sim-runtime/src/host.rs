//! The way into a kernel. libomptarget maps the data and calls the kernel's stub as it would call CPU
//! code, with no geometry. So the link wraps `__tgt_target_kernel`, to see what the host asked for.

use std::cell::Cell;
use std::ffi::c_void;
use std::sync::atomic::{AtomicU64, Ordering};
use std::{ptr, slice};

use ompforge_sim_abi::Kernel;

use crate::driver::{Function, Shape, library};
use crate::exports::exports;
use crate::geometry::{Configuration, Geometry, Request};
use crate::image::Image;
use crate::launch::Launch;
use crate::settings::setting;
use crate::statistics::{self, Count};
use crate::{crash, fault, limits, scheduler};

/// libomptarget's `KernelArgsTy`.
#[repr(C)]
struct KernelArguments {
    _version_and_maps: [u64; 7],
    trip_count: u64,
    _flags: u64,
    teams: [u32; 3],
    threads: [u32; 3],
    dynamic_shared_bytes: u32,
}

/// libomptarget's `KernelLaunchEnvironmentTy`.
#[repr(C)]
struct LaunchEnvironment {
    _counters: [u32; 2],
    reduction_buffer: *mut u8,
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
    let given = unsafe { &*arguments };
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

fn next_seed() -> u64 {
    static LAUNCHES: AtomicU64 = AtomicU64::new(0);
    let seed = setting("OMPFORGE_SIM_SEED").unwrap_or(0);
    fastrand::Rng::with_seed(seed).u64(..).wrapping_add(LAUNCHES.fetch_add(1, Ordering::Relaxed) << 32)
}

fn run(launch: Launch) {
    let (name, geometry) = (launch.kernel.name(), launch.geometry);
    let (blocks, threads) = (geometry.block_count(), geometry.threads_per_block());
    if setting("OMPFORGE_SIM_TRACE").is_some_and(|level| level > 0) {
        eprintln!("ompforge sim: {name}: {blocks} blocks of {threads} threads");
    }
    let most = launch.kernel.max_threads;
    if !(1..=most).contains(&threads.into()) {
        fault::stop(&format!("{name} was launched with {threads} threads a block, but takes at most {most}"));
    }
    limits::enforce(&launch);
    scheduler::run(launch);
}

/// Fresh memory from the host is mostly zeros, which would hide a record that nobody wrote.
fn spoil_reduction_buffer(launch: &Launch, configuration: &Configuration) {
    let bytes = configuration.reduction_record_bytes as usize * configuration.reduction_records as usize;
    if bytes > 0 {
        // SAFETY: libomptarget allocates this much and passes it in the first argument.
        let environment = unsafe { &*(*launch.arguments as *const LaunchEnvironment) };
        launch.fill_with_garbage(unsafe { slice::from_raw_parts_mut(environment.reduction_buffer, bytes) });
    }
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
    library::launch(kernel, device, Shape { geometry, shared_bytes }, parameters);
}

pub fn run_kernel(
    &Function { kernel, device }: &Function,
    geometry: Geometry,
    shared_bytes: u32,
    parameters: &[u64],
) {
    statistics::add(Count::Launches, 1);
    crash::guard(|| {
        let image = Image::around(kernel);
        image.prepare(omp_get_num_devices() as u32, device as u32);
        let launch = Launch::new(kernel, parameters.as_ptr(), geometry, shared_bytes.into(), next_seed());
        image.configuration(kernel).inspect(|configuration| spoil_reduction_buffer(&launch, configuration));
        run(launch);
    });
}

exports! {
    fn launch(kernel: &'static Kernel, arguments: *const u64) {
        launch_requested(kernel, arguments);
    }

    /// Runs a global constructor or destructor.
    fn launch_single(kernel: &'static Kernel) {
        crash::guard(|| {
            Image::around(kernel).prepare_heap();
            run(Launch::new(kernel, ptr::null(), Geometry::SINGLE_THREAD, 0, next_seed()));
        });
    }
}
