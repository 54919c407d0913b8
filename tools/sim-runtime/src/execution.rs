//! Runs one launch to its end.

use std::ptr;
use std::sync::atomic::{AtomicU64, Ordering};

use ompforge_sim_abi::Kernel;

use crate::geometry::Geometry;
use crate::image::Image;
use crate::launch::Launch;
use crate::settings::setting;
use crate::statistics::{self, Count};
use crate::{crash, fault, limits, scheduler, scratch};

/// A kernel on one device.
pub struct Function {
    pub kernel: &'static Kernel,
    pub device: i64,
}

// SAFETY: a kernel's description is a constant.
unsafe impl Sync for Function {}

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
        image.configuration(kernel).inspect(|configuration| scratch::spoil(&launch, configuration));
        run(launch);
    });
}

pub fn run_single(kernel: &'static Kernel) {
    crash::guard(|| {
        Image::around(kernel).prepare_heap();
        run(Launch::new(kernel, ptr::null(), Geometry::SINGLE_THREAD, 0, next_seed()));
    });
}
