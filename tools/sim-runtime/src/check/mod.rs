//! `--check`: stops at a data race, and at an access outside the device's memory.
//!
//! `order` works out what happens before what, `shadow` remembers accesses, and `bounds` knows the memory.
//! All of it lasts for one launch, since the end of a kernel orders everything.

mod bounds;
mod clock;
mod doubt;
mod lock;
mod order;
mod report;
mod shadow;
mod variables;

use std::cell::RefCell;
use std::ops::Range;

use ompforge_sim_abi::effect::{ACQUIRES, READS, RELEASES, WRITES};
use ompforge_sim_abi::{Kernel, Scope};

pub use self::doubt::DoubtfulLoads;
use self::order::{Atomic, BlockOrder, DeviceReleases, Numbering};
use self::shadow::{Access, Finding, Shadow, Visit};
use crate::geometry::Geometry;
use crate::launch::{Launch, kernel_name};
use crate::thread::{self, Site, Thread};
use crate::{exports, fault, memory};

pub struct LaunchChecker {
    numbering: Numbering,
    wave_counters: Vec<u64>,
    shadow: RefCell<Shadow>,
    releases: RefCell<DeviceReleases>,
}

impl LaunchChecker {
    pub fn new(kernel: &Kernel, geometry: Geometry) -> LaunchChecker {
        let bits = |count: u64| u64::BITS - count.saturating_sub(1).leading_zeros();
        let warp_bits = bits(kernel.warp_size);
        let block_bits = bits(geometry.threads_per_block().into()).max(warp_bits);
        let launch_bits = block_bits + bits(geometry.block_count());
        if launch_bits > u32::BITS {
            let (name, blocks) = (kernel_name(kernel), geometry.block_count());
            fault::stop(&format!("{name} was launched with {blocks} blocks, too many to check"));
        }
        LaunchChecker {
            numbering: Numbering { warp_bits, block_bits, launch_bits },
            wave_counters: variables::wave_counters(kernel),
            shadow: RefCell::default(),
            releases: RefCell::default(),
        }
    }
}

pub struct BlockChecker {
    pub order: RefCell<BlockOrder>,
    shadow: RefCell<Shadow>,
}

impl BlockChecker {
    pub fn new(launch: &Launch, block: u64) -> Option<BlockChecker> {
        let (threads, amd) = (launch.geometry.threads_per_block(), launch.kernel.amd != 0);
        let order = BlockOrder::new(launch.checker.as_ref()?.numbering, block as u32, threads, amd);
        Some(BlockChecker { order: RefCell::new(order), shadow: RefCell::default() })
    }
}

struct Fault {
    is_race: bool,
    message: String,
}

/// The checker as one thread sees it.
pub struct Checker<'a> {
    thread: &'a Thread,
    launch: &'a LaunchChecker,
    block: &'a BlockChecker,
}

impl Checker<'_> {
    pub fn of(thread: &Thread) -> Option<Checker<'_>> {
        Some(Checker {
            thread,
            launch: thread.launch().checker.as_ref()?,
            block: thread.team.checker.as_ref()?,
        })
    }

    /// Nobody else can reach a thread's stack.
    fn of_access(thread: &Thread, address: u64, bytes: u64) -> Option<Checker<'_>> {
        Checker::of(thread).filter(|_| bytes > 0 && !thread.stack.contains(&(address as usize)))
    }

    fn access(&self, writes: bool, scope: Scope) -> Access {
        let (order, index) = (self.block.order.borrow(), self.thread.index);
        if order.time(index) > Access::MAX_TIME {
            self.thread.fail("the thread has passed too many barriers and fences to be checked");
        }
        Access::new(order.number(index), order.time(index), self.thread.site() as u32, writes, scope)
    }

    fn visit(&self, bytes: Range<u64>, access: Access, remember: bool) -> Option<Fault> {
        let (launch, numbering) = (self.thread.launch(), self.launch.numbering);
        let (order, shared) = (self.block.order.borrow(), memory::is_shared(bytes.start));
        let follows = |old: Access| order.knows(self.thread.index, old.thread, old.time(), shared);
        // `memory` has checked the bounds of shared memory.
        let allocation =
            || if shared { Ok(0..u64::MAX) } else { bounds::around(launch, &bytes, access.writes()) };
        let mut shadow = if shared { &self.block.shadow } else { &self.launch.shadow }.borrow_mut();
        match shadow
            .visit(bytes.clone(), &Visit { access, numbering, follows }, remember, allocation)
            .err()?
        {
            Finding::Outside(problem) => {
                Some(Fault { is_race: false, message: self.thread.locate(&problem) })
            }
            Finding::Race { address, .. } if variables::is_runtime_state(self.thread, address) => None,
            Finding::Race { address, earlier } => Some(Fault {
                is_race: true,
                message: report::race(launch, numbering, address, [earlier, access]),
            }),
        }
    }

    fn check(&self, bytes: Range<u64>, writes: bool, scope: Scope) {
        self.visit(bytes, self.access(writes, scope), true).inspect(|found| fault::stop(&found.message));
    }

    fn atomic(&self, atomic: Atomic, bytes: u64) {
        let (order, releases, index) = (&self.block.order, &self.launch.releases, self.thread.index);
        if atomic.effects & READS != 0 {
            order.borrow_mut().read_atomically(index, atomic, &releases.borrow());
        }
        self.check(atomic.address..atomic.address + bytes, atomic.effects & WRITES != 0, atomic.scope);
        if atomic.effects & WRITES != 0 {
            order.borrow_mut().write_atomically(index, atomic, &mut releases.borrow_mut());
        }
    }

    fn synchronize_wave(&self) {
        let launch = self.thread.launch();
        let first = self.thread.index - self.thread.lane();
        let wave: Vec<_> =
            (first..launch.geometry.threads_per_block().min(first + launch.warp_size())).collect();
        self.block.order.borrow_mut().synchronize(&wave);
    }

    /// Freeing races with any access, as a write does. The next owner of the memory starts afresh.
    pub fn free(&self, bytes: Range<u64>) {
        self.check(bytes.clone(), true, Scope::Thread);
        self.launch.shadow.borrow_mut().forget(bytes);
    }
}

exports! {
    /// Stands in for `access` before a load or store that is not atomic.
    fn checked_access(address: u64, bytes: u64, effects: u32, site: Site) -> *mut u8 {
        let thread = thread::at(site);
        let translated = memory::reach(thread, address, bytes);
        if let Some(checker) = Checker::of_access(thread, address, bytes) {
            checker.check(address..address.saturating_add(bytes), effects & WRITES != 0, Scope::Thread);
        }
        translated
    }

    /// Comes right after the atomic, when it is known whether a comparison succeeded.
    fn check_atomic(address: u64, bytes: u64, effects: u32, scope: Scope, site: Site) {
        let Some(checker) = Checker::of_access(thread::at(site), address, bytes) else { return };
        let scope = if memory::is_shared(address) { scope.min(Scope::Block) } else { scope };
        if checker.launch.wave_counters.contains(&address) {
            checker.synchronize_wave();
            checker.atomic(Atomic { address, effects: effects | ACQUIRES | RELEASES, scope }, bytes);
            checker.synchronize_wave();
        } else {
            checker.atomic(Atomic { address, effects, scope }, bytes);
        }
    }

    fn check_fence(effects: u32, scope: Scope) {
        let thread = thread::current();
        if let Some(block) = &thread.team.checker {
            block.order.borrow_mut().fence(thread.index, effects, scope);
        }
    }
}
