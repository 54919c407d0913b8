//! Every load, store and atomic that is not plainly to the thread's own stack passes through here. This
//! is where addresses are checked and translated, and where threads are preempted.

use std::cell::{Cell, OnceCell};
use std::{ptr, slice};

use ompforge_sim_abi::{DYNAMIC_SLOT, FIRST_VARIABLE_SLOT, FRAME_SLOT, SHARED_WINDOW, SLOT_BYTES};

use crate::launch::Launch;
use crate::thread::{self, Pause, Site, Thread};
use crate::{exports, stacks};

const HOST_ADDRESSES: std::ops::Range<u64> = 1 << 16..1 << 47;
const NVIDIA_SHARED_BYTES: u64 = 227 << 10;
const AMD_SHARED_BYTES: u64 = 64 << 10;

/// A block's shared memory. A slot is filled with garbage when it is first used.
pub struct SharedMemory {
    slots: Vec<OnceCell<Box<[Cell<u128>]>>>,
    static_bytes: Cell<u64>,
}

impl SharedMemory {
    pub fn new(launch: &Launch) -> SharedMemory {
        let slots = FIRST_VARIABLE_SLOT + launch.kernel.variable_count as usize;
        SharedMemory { slots: vec![OnceCell::new(); slots], static_bytes: Cell::new(0) }
    }

    fn translate(&self, thread: &Thread, address: u32, bytes: u64) -> *mut u8 {
        let (slot, offset) = ((u64::from(address) / SLOT_BYTES) as usize, u64::from(address) % SLOT_BYTES);
        let size = slot_bytes(thread.launch(), slot);
        if bytes > size.saturating_sub(offset) {
            outside(thread, slot, offset, bytes);
        }
        let memory = self.slots[slot].get_or_init(|| self.allocate(thread, slot, size));
        memory.as_ptr().cast::<u8>().cast_mut().wrapping_add(offset as usize)
    }

    #[cold]
    fn allocate(&self, thread: &Thread, slot: usize, size: u64) -> Box<[Cell<u128>]> {
        let launch = thread.launch();
        let limit = if launch.kernel.amd != 0 { AMD_SHARED_BYTES } else { NVIDIA_SHARED_BYTES };
        let used = self.static_bytes.get() + if slot == DYNAMIC_SLOT { 0 } else { size };
        if used > limit {
            thread.fail(&format!("the kernel uses {used} bytes of shared memory, and the limit is {limit}"));
        }
        self.static_bytes.set(used);
        let word = || Cell::new(u128::from(launch.garbage()) << 64 | u128::from(launch.garbage()));
        (0..size.div_ceil(16)).map(|_| word()).collect()
    }
}

fn slot_bytes(launch: &Launch, slot: usize) -> u64 {
    let kernel = launch.kernel;
    let variables = unsafe { slice::from_raw_parts(kernel.variable_bytes, kernel.variable_count as usize) };
    match slot {
        FRAME_SLOT => kernel.frame_bytes + launch.dynamic_shared_bytes,
        DYNAMIC_SLOT => launch.dynamic_shared_bytes,
        _ => variables.get(slot - FIRST_VARIABLE_SLOT).copied().unwrap_or(0),
    }
}

#[cold]
fn outside(thread: &Thread, slot: usize, offset: u64, bytes: u64) -> ! {
    // Just below a slot is a negative offset into it.
    let below = offset > SLOT_BYTES / 2;
    let (slot, offset) =
        (slot + usize::from(below), offset as i64 - if below { SLOT_BYTES as i64 } else { 0 });
    let owner = match slot {
        FRAME_SLOT => "the frame",
        DYNAMIC_SLOT => "dynamic shared memory",
        _ => "a variable",
    };
    let size = slot_bytes(thread.launch(), slot);
    thread.fail(&format!(
        "shared-memory access outside the frame: {bytes} bytes at offset {offset} of {owner} of {size} bytes"
    ))
}

pub fn is_shared(address: u64) -> bool {
    address >> 32 == SHARED_WINDOW >> 32
}

pub fn is_private(address: u64) -> bool {
    stacks::contains(address as usize)
}

/// Where a generic address is in host memory.
pub fn translate(thread: &Thread, address: u64, bytes: u64) -> *mut u8 {
    if bytes == 0 {
        return address as *mut u8;
    }
    if is_shared(address) {
        return thread.team.shared.translate(thread, address as u32, bytes);
    }
    if !HOST_ADDRESSES.contains(&address) {
        thread.fail(&format!("illegal memory access at {address:#x}"));
    }
    if is_private(address) && !thread.stack.contains(&(address as usize)) {
        thread.fail("access to another thread's stack, which a GPU thread cannot reach");
    }
    address as *mut u8
}

/// Tells a thread that spins from one that works: it reads the same value after the same accesses.
#[derive(Default)]
pub struct PollHistory {
    addresses_since: Cell<u64>,
    last: Cell<(u64, u64)>,
}

exports! {
    fn access(address: u64, bytes: u64, site: Site) -> *mut u8 {
        let thread = thread::at(site);
        match thread.budget.get() {
            0 => drop(thread.pause(Pause::Preempted)),
            left => thread.budget.set(left - 1),
        }
        thread.polls.addresses_since.update(|sum| sum.wrapping_add(address));
        translate(thread, address, bytes)
    }

    /// Comes between `access` and an atomic or volatile read.
    fn poll(address: *const u8, bytes: u64) {
        let thread = thread::current();
        let mut value = 0u64;
        unsafe { ptr::copy_nonoverlapping(address, (&raw mut value).cast(), bytes.min(8) as usize) };
        let seen = (thread.polls.addresses_since.take(), value);
        if thread.polls.last.replace(seen) == seen {
            thread.launch().stale_polls.update(|count| count + 1);
            thread.pause(Pause::Spinning);
        } else {
            thread.launch().stale_polls.set(0);
        }
    }
}
