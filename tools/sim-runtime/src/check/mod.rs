//! `--check`: stops at a data race, and at an access outside the device's memory.
//!
//! `history` remembers what has happened so far, and `bounds` knows the memory.

mod bounds;
mod doubt;
mod lock;
mod report;

use std::ops::Range;

use ompforge_sim_abi::Scope;
use ompforge_sim_abi::effect::{ACQUIRES, READS, RELEASES, WRITES};

use crate::exports::exports;
use crate::history::order::Atomic;
use crate::history::shadow::{Access, Finding, Visit};
use crate::history::{BlockHistory, Fault, LaunchHistory};
use crate::thread::{self, Site, Thread};
use crate::{fault, memory, variables};

/// The checker as one thread sees it.
pub struct Checker<'a> {
    thread: &'a Thread,
    launch: &'a LaunchHistory,
    block: &'a BlockHistory,
}

impl Checker<'_> {
    pub fn of(thread: &Thread) -> Option<Checker<'_>> {
        Some(Checker {
            thread,
            launch: thread.launch().history.as_ref()?,
            block: thread.team.history.as_ref()?,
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
            Finding::Race { address, .. } if self.is_runtime_state(address) => None,
            Finding::Race { address, earlier } => Some(Fault {
                is_race: true,
                message: report::race(launch, numbering, address, [earlier, access]),
            }),
        }
    }

    fn is_runtime_state(&self, address: u64) -> bool {
        let launch = self.thread.launch();
        let shared_word = |address| self.thread.team.shared.word_at(launch, address);
        variables::is_runtime_state(launch.kernel, launch.geometry.threads_per_block(), address, shared_word)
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
        if let Some(block) = &thread.team.history {
            block.order.borrow_mut().fence(thread.index, effects, scope);
        }
    }
}
