//! Happens-before among the threads of a launch.
//!
//! A release reaches an acquire through a barrier, or through a chain of atomics on one address. It gets
//! only as far as the narrowest scope on the way, be it a fence's or an atomic's.

use std::mem::take;

use ompforge_sim_abi::Scope;
use ompforge_sim_abi::effect::{ACQUIRES, READS, RELEASES, SEQUENTIAL, WRITES};
use rustc_hash::FxHashMap;

use super::clock::{Clock, LastJoin};

const SCOPES: [Scope; 4] = [Scope::Thread, Scope::Warp, Scope::Block, Scope::Device];
const DEVICE: usize = Scope::Device as usize;

/// A thread's number in the launch is its block's, followed by `block_bits` for its index in the block.
#[derive(Clone, Copy)]
pub struct Numbering {
    pub warp_bits: u32,
    pub block_bits: u32,
    pub launch_bits: u32,
}

impl Numbering {
    /// The narrowest scope that holds both threads.
    pub fn distance(self, one: u32, other: u32) -> Scope {
        match one ^ other {
            0 => Scope::Thread,
            differing if differing >> self.warp_bits == 0 => Scope::Warp,
            differing if differing >> self.block_bits == 0 => Scope::Block,
            _ => Scope::Device,
        }
    }
}

/// What a thread knew at a release, and its own time then.
#[derive(Clone, Default)]
struct Release {
    known: Clock,
    time: u32,
}

impl Release {
    fn is_empty(&self) -> bool {
        self.time == 0 && self.known.is_empty()
    }
}

#[derive(Clone, Default)]
struct View {
    releases: u32,
    known: Clock,
    /// By scope: its last release fence, which its later atomic writes pass on.
    released: [Release; SCOPES.len()],
    /// By scope: what it has been passed, and will know after an acquire fence.
    observed: [Clock; SCOPES.len()],
    /// The OpenMP runtime's barrier on AMD has a sequentially consistent fence on each side, and LLVM's
    /// optimizer deletes the second. So the first stands for both.
    acquires_at_barrier: bool,
    time_at_barrier: u32,
}

impl View {
    fn release(&mut self) -> Release {
        self.releases += 1;
        Release { known: self.known.clone(), time: self.releases }
    }
}

/// What the atomics on each address pass on to the whole device.
pub type DeviceReleases = FxHashMap<u64, Clock>;

/// Its methods take a thread's index in the block.
pub struct BlockOrder {
    numbering: Numbering,
    first: u32,
    amd: bool,
    views: Vec<View>,
    /// What the atomics on each address pass on to one warp, or else to this block.
    releases: FxHashMap<(u64, Option<u32>), Clock>,
    last_join: LastJoin,
}

impl BlockOrder {
    pub fn new(numbering: Numbering, block: u32, threads: u32, amd: bool) -> BlockOrder {
        BlockOrder {
            numbering,
            first: block << numbering.block_bits,
            amd,
            views: vec![View::default(); threads as usize],
            releases: FxHashMap::default(),
            last_join: LastJoin::default(),
        }
    }

    pub fn number(&self, index: u32) -> u32 {
        self.first + index
    }

    pub fn time(&self, index: u32) -> u32 {
        self.views[index as usize].releases + 1
    }

    /// Whether what the thread with that number did at `time` happens before this one's next access.
    pub fn knows(&self, index: u32, number: u32, time: u32, in_shared_memory: bool) -> bool {
        in_shared_memory && time <= self.views[(number - self.first) as usize].time_at_barrier
            || time <= self.views[index as usize].known.time_of(number)
    }

    /// NVIDIA has no fences or atomics for a warp.
    fn scopes_within(&self, scope: Scope) -> &'static [Scope] {
        let narrowest = if self.amd { Scope::Warp } else { Scope::Block };
        SCOPES.get(narrowest as usize..=scope as usize).unwrap_or_default()
    }

    pub fn fence(&mut self, index: u32, effects: u32, scope: Scope) {
        let (scopes, view) = (self.scopes_within(scope), &mut self.views[index as usize]);
        view.acquires_at_barrier |= effects & SEQUENTIAL != 0 && scope >= Scope::Block;
        if effects & ACQUIRES != 0 {
            for &scope in scopes {
                self.last_join.join(&mut view.known, &take(&mut view.observed[scope as usize]));
            }
        }
        if effects & RELEASES != 0 {
            let release = view.release();
            scopes.iter().for_each(|&scope| view.released[scope as usize] = release.clone());
        }
    }

    fn key(&self, index: u32, address: u64, scope: Scope) -> (u64, Option<u32>) {
        (address, (scope == Scope::Warp).then_some(index >> self.numbering.warp_bits))
    }

    pub fn read_atomically(&mut self, index: u32, atomic: Atomic, device: &DeviceReleases) {
        for &scope in self.scopes_within(atomic.scope) {
            let passed = match scope {
                Scope::Device => device.get(&atomic.address),
                _ => self.releases.get(&self.key(index, atomic.address, scope)),
            };
            let (Some(passed), view) = (passed, &mut self.views[index as usize]) else { continue };
            match atomic.effects & ACQUIRES {
                0 => view.observed[scope as usize].join(passed),
                _ => view.known.join(passed),
            }
        }
    }

    /// An update adds to what the address passes on, and a store replaces it.
    pub fn write_atomically(&mut self, index: u32, atomic: Atomic, device: &mut DeviceReleases) {
        if atomic.effects & (READS | WRITES) == WRITES {
            device.remove(&atomic.address);
            for scope in [Scope::Warp, Scope::Block] {
                self.releases.remove(&self.key(index, atomic.address, scope));
            }
        }
        let own = (atomic.effects & RELEASES != 0).then(|| self.views[index as usize].release());
        for &scope in self.scopes_within(atomic.scope) {
            let release = own.as_ref().unwrap_or(&self.views[index as usize].released[scope as usize]);
            if release.is_empty() {
                continue;
            }
            let passed = match scope {
                Scope::Device => device.entry(atomic.address).or_default(),
                _ => self.releases.entry(self.key(index, atomic.address, scope)).or_default(),
            };
            passed.join(&release.known);
            passed.raise(self.first + index, release.time, self.numbering.launch_bits);
        }
    }

    fn gather(&mut self, group: &[u32], mut release: impl FnMut(&mut View) -> Release) -> Clock {
        let (mut all, mut previous) = (Clock::default(), Clock::default());
        for &index in group {
            let Release { known, time } = release(&mut self.views[index as usize]);
            if !known.is(&previous) {
                all.join(&known);
                previous = known;
            }
            all.raise(self.first + index, time, self.numbering.launch_bits);
        }
        all
    }

    /// A barrier that orders memory by itself, as NVIDIA's do.
    pub fn synchronize(&mut self, group: &[u32]) {
        let all = self.gather(group, View::release);
        group.iter().for_each(|&index| self.views[index as usize].known = all.clone());
    }

    /// AMD's barriers only carry what fences release.
    fn pass_on(&mut self, group: &[u32], released: Clock, scope: Scope) {
        for &index in group {
            self.last_join.join(&mut self.views[index as usize].observed[scope as usize], &released);
        }
    }

    pub fn warp_barrier(&mut self, group: &[u32]) {
        if !self.amd {
            return self.synchronize(group);
        }
        let released = self.gather(group, |view| view.released[Scope::Warp as usize].clone());
        self.pass_on(group, released, Scope::Warp);
    }

    /// The `exited` threads count as arrived, with all their accesses complete.
    pub fn block_barrier(&mut self, arrived: &[u32], exited: &[u32]) {
        let group = [arrived, exited].concat();
        self.share_device_fences(&group);
        if !self.amd {
            return self.synchronize(&group);
        }
        let mut released = self.gather(arrived, |view| {
            view.released[Scope::Warp as usize] = Release::default();
            take(&mut view.released[Scope::Block as usize])
        });
        released.join(&self.gather(exited, View::release));
        self.pass_on(arrived, released, Scope::Block);
        for &index in arrived {
            if take(&mut self.views[index as usize].acquires_at_barrier) {
                self.fence(index, ACQUIRES, Scope::Block);
            }
        }
        // LDS serves its accesses in order, and the OpenMP runtime's barriers without fences count on that.
        self.views.iter_mut().for_each(|view| view.time_at_barrier = view.release().time);
    }

    /// A block shares a cache, so a barrier may stand between a fence and another thread's atomic.
    fn share_device_fences(&mut self, group: &[u32]) {
        let released = self.gather(group, |view| view.released[DEVICE].clone());
        let observed =
            self.gather(group, |view| Release { known: take(&mut view.observed[DEVICE]), time: 0 });
        for &index in group {
            let view = &mut self.views[index as usize];
            view.released[DEVICE] = Release { known: released.clone(), time: 0 };
            view.observed[DEVICE] = observed.clone();
        }
    }
}

#[derive(Clone, Copy)]
pub struct Atomic {
    pub address: u64,
    pub effects: u32,
    pub scope: Scope,
}
