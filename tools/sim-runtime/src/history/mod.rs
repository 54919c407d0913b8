//! What `check` remembers of a launch, a block and a thread.
//!
//! `order` works out what happens before what, and `shadow` remembers accesses. All of it lasts for one
//! launch, since the end of a kernel orders everything.

mod clock;
pub mod order;
pub mod shadow;

use std::cell::{Cell, RefCell};
use std::ops::Range;

use ompforge_sim_abi::Kernel;

use self::order::{BlockOrder, DeviceReleases, Numbering};
use self::shadow::{Access, Shadow};
use crate::geometry::Geometry;
use crate::{fault, variables};

pub struct LaunchHistory {
    pub numbering: Numbering,
    pub wave_counters: Vec<u64>,
    pub shadow: RefCell<Shadow>,
    pub releases: RefCell<DeviceReleases>,
}

impl LaunchHistory {
    pub fn new(kernel: &Kernel, geometry: Geometry) -> LaunchHistory {
        let bits = |count: u64| u64::BITS - count.saturating_sub(1).leading_zeros();
        let warp_bits = bits(kernel.warp_size);
        let block_bits = bits(geometry.threads_per_block().into()).max(warp_bits);
        let launch_bits = block_bits + bits(geometry.block_count());
        if launch_bits > u32::BITS {
            let (name, blocks) = (kernel.name(), geometry.block_count());
            fault::stop(&format!("{name} was launched with {blocks} blocks, too many to check"));
        }
        LaunchHistory {
            numbering: Numbering { warp_bits, block_bits, launch_bits },
            wave_counters: variables::wave_counters(kernel),
            shadow: RefCell::default(),
            releases: RefCell::default(),
        }
    }
}

pub struct BlockHistory {
    pub order: RefCell<BlockOrder>,
    pub shadow: RefCell<Shadow>,
}

impl BlockHistory {
    pub fn new(launch: &LaunchHistory, kernel: &Kernel, geometry: Geometry, block: u64) -> BlockHistory {
        let order =
            BlockOrder::new(launch.numbering, block as u32, geometry.threads_per_block(), kernel.amd != 0);
        BlockHistory { order: RefCell::new(order), shadow: RefCell::default() }
    }
}

pub struct Fault {
    pub is_race: bool,
    pub message: String,
}

#[derive(Default)]
pub struct DoubtfulLoads {
    pub bits: Cell<u64>,
    /// The bits that the value being returned carries.
    pub returned: Cell<u64>,
    pub loads: RefCell<Vec<DoubtfulLoad>>,
}

pub struct DoubtfulLoad {
    pub bit: u64,
    pub bytes: Range<u64>,
    pub access: Access,
    pub fault: Option<Fault>,
}
