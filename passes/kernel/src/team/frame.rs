//! The slots of memory that a team needs beside its threads' stacks. Where each one lies is decided last.

use ompforge_abi::ALLOCATION_ALIGNMENT;
use ompforge_llvm::{Builder, Location, Value};
use ompforge_openmp::{Draft, Marker, Regions};
use ompforge_plan::facts::{self, Slot};
use std::collections::HashMap;

#[derive(Default)]
pub struct Frame {
    slots: Vec<(String, Slot)>,
    /// Where the program declares what a slot holds, if shrinking that would help.
    declarations: HashMap<usize, Location>,
}

impl Frame {
    /// Returns the slot's number, for [`Frame::address`].
    pub fn add(&mut self, b: &Builder, name: &str, slot: Slot) -> Value {
        self.slots.push((name.into(), slot));
        b.i32(self.slots.len() as u32 - 1)
    }

    /// For the slot that was added last.
    pub(super) fn note_declaration(&mut self, location: Location) {
        self.declarations.insert(self.slots.len() - 1, location);
    }

    /// The team's part of a slot. `bytes` matters only if the slot's size is not constant.
    pub fn address(b: &Builder, slot: Value, bytes: Value) -> Value {
        Marker::Memory.call(b, &[slot, bytes])
    }

    /// The slot of such an address.
    pub fn slot_of(address: Value) -> usize {
        address.operand(0).as_int().expect("the verifier has seen a slot number") as usize
    }

    /// Adds a slot of constant size and returns its address.
    pub fn allocate(&mut self, b: &Builder, name: &str, slot: Slot) -> Value {
        Frame::address(b, self.add(b, name, slot), b.i64(0))
    }

    /// The distance between two threads' parts of a slot.
    pub fn thread_stride(b: &Builder, bytes: Value) -> Value {
        let padding = u64::from(ALLOCATION_ALIGNMENT) - 1;
        b.and(b.add(bytes, b.i64(padding)), b.i64(!padding))
    }

    pub fn len(&self) -> usize {
        self.slots.len()
    }

    pub fn name(&self, slot: usize) -> &str {
        &self.slots[slot].0
    }

    pub fn declaration(&self, slot: usize) -> Option<Location> {
        self.declarations.get(&slot).copied()
    }

    pub fn facts(&self, draft: &Draft) -> facts::Frame {
        let regions = Regions::of(draft.function);
        let sequential = regions.sequential_blocks(draft.function);
        facts::Frame {
            sequential_instructions: sequential.map(|block| block.instructions().len()).sum(),
            slots: self.slots.iter().map(|&(_, slot)| slot).collect(),
            declared_bytes: draft.program.declared_shared_bytes(draft.function),
            uses_dynamic_memory: draft.program.uses_dynamic_memory(),
        }
    }
}
