//! Every load, store and atomic that is not plainly to the thread's own stack passes through here. This
//! is where addresses are checked and translated, and where threads are preempted.

use std::cell::{Cell, OnceCell};
use std::ptr;

use ompforge_sim_abi::{DYNAMIC_SLOT, FIRST_VARIABLE_SLOT, FRAME_SLOT, SHARED_WINDOW, SLOT_BYTES};

use crate::launch::Launch;
use crate::thread::{self, Pause, Site, Thread};
use crate::{exports, stacks};

const HOST_ADDRESSES: std::ops::Range<u64> = 1 << 16..1 << 47;

/// A block's shared memory. A slot is filled with garbage when it is first used.
pub struct SharedMemory {
    slots: Vec<OnceCell<Box<[Cell<u128>]>>>,
}

impl SharedMemory {
    pub fn new(launch: &Launch) -> SharedMemory {
        let slots = FIRST_VARIABLE_SLOT + launch.kernel.slot_variables.len();
        SharedMemory { slots: vec![OnceCell::new(); slots] }
    }

    /// `None` where no thread has been.
    pub fn word_at(&self, launch: &Launch, address: u64) -> Option<u64> {
        let (slot, offset) = slot_and_offset(address as u32);
        let memory = self.slots[slot].get().filter(|_| offset + 8 <= slot_bytes(launch, slot))?;
        Some(unsafe { memory.as_ptr().byte_add(offset as usize).cast::<u64>().read_unaligned() })
    }

    fn translate(&self, thread: &Thread, address: u32, bytes: u64) -> *mut u8 {
        let (slot, offset) = slot_and_offset(address);
        let size = slot_bytes(thread.launch(), slot);
        if bytes > size.saturating_sub(offset) {
            outside(thread, slot, offset, bytes);
        }
        let memory = self.slots[slot].get_or_init(|| garbage(thread.launch(), size));
        memory.as_ptr().cast::<u8>().cast_mut().wrapping_add(offset as usize)
    }
}

fn slot_and_offset(address: u32) -> (usize, u64) {
    ((u64::from(address) / SLOT_BYTES) as usize, u64::from(address) % SLOT_BYTES)
}

#[cold]
fn garbage(launch: &Launch, bytes: u64) -> Box<[Cell<u128>]> {
    let word = || Cell::new(u128::from(launch.garbage()) << 64 | u128::from(launch.garbage()));
    (0..bytes.div_ceil(16)).map(|_| word()).collect()
}

fn slot_bytes(launch: &Launch, slot: usize) -> u64 {
    let kernel = launch.kernel;
    match slot {
        FRAME_SLOT => kernel.frame_bytes + launch.dynamic_shared_bytes,
        DYNAMIC_SLOT => launch.dynamic_shared_bytes,
        _ => kernel.slot_variables.get(slot - FIRST_VARIABLE_SLOT).map_or(0, |variable| variable.bytes),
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

/// Like `translate`, for an access at which the thread may be preempted.
pub fn reach(thread: &Thread, address: u64, bytes: u64) -> *mut u8 {
    match thread.budget.get() {
        0 => drop(thread.pause(Pause::Preempted)),
        left => thread.budget.set(left - 1),
    }
    thread.polls.addresses_since.update(|sum| sum.wrapping_add(address));
    translate(thread, address, bytes)
}

exports! {
    fn access(address: u64, bytes: u64, site: Site) -> *mut u8 {
        reach(thread::at(site), address, bytes)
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
