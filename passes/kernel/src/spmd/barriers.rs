//! Places a barrier wherever two accesses by different threads could otherwise overtake each other.
//!
//! Any two accesses are taken to touch the same memory. Reads need no barrier among themselves, nor
//! do the first thread's effects, and none is needed at the kernel's end.

use ompforge_llvm::{Block, Builder, Function, Value};
use ompforge_openmp::Marker;
use std::collections::HashMap;

#[derive(Clone, Copy)]
pub enum Access {
    AllRead = 1,
    FirstWrites = 2,
    AllWrite = 4,
}

/// The kinds of access since the last barrier, as bits.
type Pending = u8;

impl Access {
    fn conflicts_with(self, pending: Pending) -> bool {
        match self {
            Access::AllWrite => pending != 0,
            _ => pending & !(self as Pending) != 0,
        }
    }
}

/// `accesses` holds the instructions in front of which a barrier may go. Returns how many it inserted.
pub fn insert(function: Function, accesses: &HashMap<Value, Access>) -> usize {
    let mut on_entry: HashMap<Block, Pending> = HashMap::from([(function.entry(), 0)]);
    let mut unvisited = vec![function.entry()];
    while let Some(block) = unvisited.pop() {
        let (_, on_exit) = scan(block, on_entry[&block], accesses);
        for next in block.successors() {
            let known = on_entry.get(&next).copied();
            let merged = known.unwrap_or(0) | on_exit;
            if known != Some(merged) {
                on_entry.insert(next, merged);
                unvisited.push(next);
            }
        }
    }
    let blocks = function.blocks().into_iter().filter(|block| on_entry.contains_key(block));
    let places: Vec<Value> = blocks.flat_map(|block| scan(block, on_entry[&block], accesses).0).collect();
    places.iter().for_each(|&place| _ = Marker::Barrier.get(&Builder::before(place)));
    places.len()
}

/// Where a block needs barriers, and what is pending at its end.
fn scan(block: Block, mut pending: Pending, accesses: &HashMap<Value, Access>) -> (Vec<Value>, Pending) {
    let mut places = Vec::new();
    for instruction in block.instructions() {
        let Some(&access) = accesses.get(&instruction) else { continue };
        if access.conflicts_with(pending) {
            places.push(instruction);
            pending = 0;
        }
        pending |= access as Pending;
    }
    (places, pending)
}
