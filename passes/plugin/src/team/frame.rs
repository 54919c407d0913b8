//! The memory that a team needs beside its threads' stacks, and whether each part fits in shared memory.
//!
//! What does not fit goes to the launch's scratch memory, which libomptarget allocates and frees.
//! The device heap is never used, so no result depends on its size.

use ompforge_gpu::Target;
use ompforge_llvm::{Builder, Function, Location, Value};
use ompforge_openmp::{Globalized, Marker, Program};

/// Every slot in scratch memory starts at a multiple of this.
pub const ALIGNMENT: u64 = Globalized::ALIGNMENT as u64;
/// Shared memory that the runtime takes for itself where it stays.
const RUNTIME_SHARED_BYTES: u64 = 4096;
/// Beside dynamic shared memory of unknown size, a kernel takes no more than the stock runtime would.
const BESIDE_DYNAMIC_BYTES: u64 = 1024;

/// The shared memory that a kernel's own variables, and the runtime if it stays, leave free.
pub fn shared_budget(program: &Program, target: Target, kernel: Function, with_runtime: bool) -> u64 {
    let declared: u64 = program.shared_variables(kernel).iter().map(|each| each.bytes()).sum();
    target
        .shared_memory_bytes()
        .saturating_sub(declared + if with_runtime { RUNTIME_SHARED_BYTES } else { 0 })
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Home {
    /// Must be in shared memory.
    Shared,
    /// The same, and of no use to a team that is one warp.
    BetweenWarps,
    /// Shared memory if it fits.
    Either,
    Scratch,
}

pub struct Slot {
    pub name: String,
    pub home: Home,
    /// `None` if only the launch knows.
    pub bytes: Option<u64>,
    pub alignment: u32,
    /// Whether every thread has its own `bytes`.
    pub for_each_thread: bool,
    /// Whether all teams get the same part. Only in scratch memory.
    pub for_all_teams: bool,
    pub location: Option<Location>,
}

impl Slot {
    pub fn shared(name: &str, bytes: u64) -> Slot {
        Slot {
            name: name.into(),
            home: Home::Shared,
            bytes: Some(bytes),
            alignment: 8,
            for_each_thread: false,
            for_all_teams: false,
            location: None,
        }
    }

    /// The space that a team takes, if it is constant.
    pub fn team_bytes(&self, threads: u32) -> Option<u64> {
        let one = self.bytes?.next_multiple_of(self.alignment.into());
        Some(if self.for_each_thread { one.saturating_mul(threads.into()) } else { one })
    }
}

#[derive(Default)]
pub struct Frame {
    pub slots: Vec<Slot>,
}

impl Frame {
    /// Returns the slot's number, for [`Frame::address`].
    pub fn add(&mut self, b: &Builder, slot: Slot) -> Value {
        self.slots.push(slot);
        b.i32(self.slots.len() as u32 - 1)
    }

    /// The team's part of a slot. `bytes` matters only if the slot's size is not constant.
    pub fn address(b: &Builder, slot: Value, bytes: Value) -> Value {
        Marker::Memory.call(b, &[slot, bytes])
    }

    /// Adds a slot of constant size and returns its address.
    pub fn allocate(&mut self, b: &Builder, slot: Slot) -> Value {
        Frame::address(b, self.add(b, slot), b.i64(0))
    }

    /// The distance between two threads' parts of a slot.
    pub fn thread_stride(b: &Builder, bytes: Value) -> Value {
        b.and(b.add(bytes, b.i64(ALIGNMENT - 1)), b.i64(!(ALIGNMENT - 1)))
    }

    /// Gives every slot its final home, the smallest first. Returns false if the musts exceed `budget`.
    pub fn settle_homes(&mut self, budget: u64, threads: u32, beside_dynamic: bool) -> bool {
        let spared = if beside_dynamic { budget.saturating_sub(BESIDE_DYNAMIC_BYTES) } else { 0 };
        self.slots.iter_mut().filter(|slot| slot.bytes.is_none()).for_each(|slot| slot.home = Home::Scratch);
        let mut slots: Vec<&mut Slot> =
            self.slots.iter_mut().filter(|slot| slot.home != Home::Scratch).collect();
        slots.sort_by_key(|slot| (slot.home == Home::Either, slot.team_bytes(threads)));
        let mut left = budget;
        for slot in slots {
            // Each variable may need padding in front of it.
            let bytes = slot.team_bytes(threads).expect("constant").next_multiple_of(ALIGNMENT);
            match (left.checked_sub(bytes), slot.home) {
                (Some(rest), Home::Either) if rest >= spared => (left, slot.home) = (rest, Home::Shared),
                (_, Home::Either) => slot.home = Home::Scratch,
                (Some(rest), _) => left = rest,
                (None, _) => return false,
            }
        }
        true
    }

    pub fn bytes_at(&self, home: Home, threads: u32) -> u64 {
        self.slots.iter().filter(|slot| slot.home == home).filter_map(|slot| slot.team_bytes(threads)).sum()
    }

    pub fn uses_scratch(&self) -> bool {
        self.slots.iter().any(|slot| slot.home == Home::Scratch)
    }
}
