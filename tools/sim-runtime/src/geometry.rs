//! How many blocks and threads libomptarget gives a kernel on a GPU: an H100 or an MI210.

use ompforge_sim_abi::Kernel;

use crate::settings::setting;

const MAX_THREADS: u32 = 1024;
const GENERIC: u8 = 1;
const SPMD: u8 = 2;
const SPMD_NO_LOOP: u8 = 6;
const BARE: u8 = 0;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Geometry {
    pub blocks: [u32; 3],
    pub threads: [u32; 3],
}

/// The start of a kernel's `_kernel_environment`.
#[repr(C)]
pub struct Configuration {
    _state_machine_and_nesting: [u8; 2],
    mode: u8,
    min_threads: i32,
    max_threads: i32,
    _min_and_max_teams: [i32; 2],
    pub reduction_record_bytes: i32,
    pub reduction_records: i32,
}

/// What the host asked for. Zero leaves the choice to libomptarget.
#[derive(Clone, Copy)]
pub struct Request {
    pub teams: [u32; 3],
    pub threads: [u32; 3],
    pub trip_count: u64,
    pub dynamic_shared_bytes: u32,
}

struct Device {
    default_blocks: u64,
    default_threads: u32,
    max_blocks: u64,
    max_threads: u32,
}

impl Device {
    fn of(kernel: &Kernel) -> Device {
        let (default_blocks, default_threads, max_blocks) = match kernel.amd {
            0 => (3200, 128, i32::MAX as u64),
            _ => (104 * 4, 256, u64::from(u32::MAX / MAX_THREADS)),
        };
        let limit =
            |name, most: u64| setting(name).filter(|&value| value > 0).map_or(most, |value| value.min(most));
        // Only the CUDA driver tells libomptarget the bound that the kernel was compiled for.
        let compiled_for = if kernel.amd == 0 { kernel.max_threads } else { MAX_THREADS.into() };
        Device {
            default_blocks,
            default_threads,
            max_blocks: limit("OMP_NUM_TEAMS", max_blocks),
            max_threads: limit("OMP_TEAMS_THREAD_LIMIT", compiled_for) as u32,
        }
    }
}

impl Geometry {
    pub const SINGLE_THREAD: Geometry = Geometry { blocks: [1; 3], threads: [1; 3] };

    pub fn choose(kernel: &Kernel, configuration: Option<&Configuration>, request: &Request) -> Geometry {
        let Some(configuration) = configuration.filter(|configuration| configuration.mode != BARE) else {
            let at_least_one = |sizes: [u32; 3]| sizes.map(|size| size.max(1));
            return Geometry { blocks: at_least_one(request.teams), threads: at_least_one(request.threads) };
        };
        let device = Device::of(kernel);
        let mut threads = threads(&device, configuration, request.threads[0], kernel.warp_size as u32);
        let trips = request.trip_count;
        if configuration.mode == SPMD && request.teams[0] == 0 && request.threads[0] == 0 && trips > 0 {
            threads = threads_for_short_loop(&device, threads, trips);
        }
        let blocks = match (request.teams[0], configuration.mode) {
            (0, SPMD_NO_LOOP) => trips.div_ceil(threads.into()).max(1),
            (0, _) if trips == 0 => device.default_blocks.min(device.max_blocks),
            (0, SPMD) => trips.div_ceil(threads.into()).min(device.default_blocks).min(device.max_blocks),
            (0, _) => trips.min(device.default_blocks).min(device.max_blocks),
            (teams, _) => device.max_blocks.min(teams.into()),
        };
        Geometry { blocks: [blocks as u32, 1, 1], threads: [threads, 1, 1] }
    }

    pub fn block_count(&self) -> u64 {
        self.blocks.iter().fold(1, |count, &size| count.saturating_mul(size.into()))
    }

    pub fn threads_per_block(&self) -> u32 {
        self.threads.iter().fold(1, |count, &size| count.saturating_mul(size))
    }
}

fn threads(device: &Device, configuration: &Configuration, requested: u32, warp_size: u32) -> u32 {
    let wanted = match requested {
        0 => device.default_threads.max(configuration.min_threads.max(0) as u32),
        // A generic kernel's main thread has a warp to itself.
        _ if configuration.mode == GENERIC => requested.wrapping_add(warp_size),
        _ => requested,
    };
    let most = if configuration.max_threads > 0 { configuration.max_threads as u32 } else { u32::MAX };
    wanted.min(most).min(device.max_threads)
}

/// A loop too short to fill the default grid gets smaller blocks rather than fewer.
fn threads_for_short_loop(device: &Device, threads: u32, trips: u64) -> u32 {
    let fewest =
        setting("LIBOMPTARGET_MIN_THREADS_FOR_LOW_TRIP_COUNT").unwrap_or(32).clamp(1, threads.into());
    if trips < device.default_blocks * fewest {
        return fewest as u32;
    }
    trips.div_ceil(device.default_blocks).next_power_of_two().min(threads.into()) as u32
}
