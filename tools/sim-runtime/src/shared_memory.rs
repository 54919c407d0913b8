//! A block's shared memory.

use std::cell::{Cell, OnceCell};

use ompforge_sim_abi::{DYNAMIC_SLOT, FIRST_VARIABLE_SLOT, FRAME_SLOT, SLOT_BYTES};

use crate::launch::Launch;

/// A slot is filled with garbage when it is first used.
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

    /// Where the bytes are in host memory, or else what is wrong with an access to them.
    pub fn translate(&self, launch: &Launch, address: u32, bytes: u64) -> Result<*mut u8, String> {
        let (slot, offset) = slot_and_offset(address);
        let size = slot_bytes(launch, slot);
        if bytes > size.saturating_sub(offset) {
            return Err(outside(launch, slot, offset, bytes));
        }
        let memory = self.slots[slot].get_or_init(|| garbage(launch, size));
        Ok(memory.as_ptr().cast::<u8>().cast_mut().wrapping_add(offset as usize))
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
fn outside(launch: &Launch, slot: usize, offset: u64, bytes: u64) -> String {
    // Just below a slot is a negative offset into it.
    let below = offset > SLOT_BYTES / 2;
    let (slot, offset) =
        (slot + usize::from(below), offset as i64 - if below { SLOT_BYTES as i64 } else { 0 });
    let owner = match slot {
        FRAME_SLOT => "the frame",
        DYNAMIC_SLOT => "dynamic shared memory",
        _ => "a variable",
    };
    let size = slot_bytes(launch, slot);
    format!(
        "shared-memory access outside the frame: {bytes} bytes at offset {offset} of {owner} of {size} bytes"
    )
}
