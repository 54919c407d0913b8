//! Runs one launch to its end.

use std::sync::atomic::{AtomicU64, Ordering};
use std::{ptr, slice};

use ompforge_sim_abi::Kernel;

use crate::geometry::{Configuration, Geometry};
use crate::image::Image;
use crate::launch::Launch;
use crate::settings::setting;
use crate::statistics::{self, Count};
use crate::{crash, fault, limits, scheduler};

/// A kernel on one device.
pub struct Function {
    pub kernel: &'static Kernel,
    pub device: i64,
}

// SAFETY: a kernel's description is a constant.
unsafe impl Sync for Function {}

/// libomptarget's `KernelLaunchEnvironmentTy`.
#[repr(C)]
struct LaunchEnvironment {
    _counters: [u32; 2],
    reduction_buffer: *mut u8,
}

unsafe extern "C" {
    safe fn omp_get_num_devices() -> i32;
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
        // SAFETY: libomptarget allocates this much and passes it in the first argument. The host runtime may
        // have set the lowest bit.
        let environment = unsafe { &*((*launch.arguments & !1) as *const LaunchEnvironment) };
        launch.fill_with_garbage(unsafe { slice::from_raw_parts_mut(environment.reduction_buffer, bytes) });
    }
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

pub fn run_single(kernel: &'static Kernel) {
    crash::guard(|| {
        Image::around(kernel).prepare_heap();
        run(Launch::new(kernel, ptr::null(), Geometry::SINGLE_THREAD, 0, next_seed()));
    });
}
