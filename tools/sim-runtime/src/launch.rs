//! One run of a kernel: what all its threads share.

use std::cell::{Cell, RefCell};

use fastrand::Rng;
use ompforge_sim_abi::Kernel;

use crate::dispatch::DispatchData;
use crate::dynamic_stack;
use crate::geometry::Geometry;
use crate::history::{BlockHistory, LaunchHistory};

pub struct Launch {
    pub kernel: &'static Kernel,
    pub arguments: *const u64,
    pub geometry: Geometry,
    pub dynamic_shared_bytes: u64,
    pub dynamic_stack_bytes: u64,
    pub dispatch_data: DispatchData,
    pub history: Option<LaunchHistory>,
    /// How many atomic reads in a row have seen nothing new.
    pub stale_polls: Cell<u32>,
    rng: RefCell<Rng>,
}

impl Launch {
    pub fn new(
        kernel: &'static Kernel,
        arguments: *const u64,
        geometry: Geometry,
        dynamic_shared_bytes: u64,
        seed: u64,
    ) -> Launch {
        Launch {
            kernel,
            arguments,
            geometry,
            dynamic_shared_bytes,
            dynamic_stack_bytes: dynamic_stack::limit(kernel.amd != 0),
            dispatch_data: DispatchData::new(geometry),
            history: (kernel.checked != 0).then(|| LaunchHistory::new(kernel, geometry)),
            stale_polls: Cell::new(0),
            rng: RefCell::new(Rng::with_seed(seed)),
        }
    }

    pub fn block_history(&self, block: u64) -> Option<BlockHistory> {
        Some(BlockHistory::new(self.history.as_ref()?, self.kernel, self.geometry, block))
    }

    pub fn warp_size(&self) -> u32 {
        self.kernel.warp_size as u32
    }

    pub fn garbage(&self) -> u64 {
        self.rng.borrow_mut().u64(..)
    }

    pub fn fill_with_garbage(&self, memory: &mut [u8]) {
        self.rng.borrow_mut().fill(memory);
    }

    pub fn random_below(&self, bound: u32) -> u32 {
        self.rng.borrow_mut().u32(..bound)
    }

    /// The position of one of the set bits.
    pub fn random_member(&self, mask: u64) -> usize {
        let width = 64 - mask.leading_zeros();
        let start = self.random_below(width);
        (start + (mask >> start).trailing_zeros()) as usize
    }
}
