//! Tells whether a loop holds all the instructions of some kind, without walking what lies outside it.

use ompforge_llvm::{Block, Value};
use std::collections::HashMap;

#[derive(Default)]
pub struct Census {
    by_block: HashMap<Block, usize>,
    total: usize,
}

impl Census {
    pub fn of(instructions: impl IntoIterator<Item = Value>) -> Census {
        let mut census = Census::default();
        for instruction in instructions {
            *census.by_block.entry(instruction.block()).or_default() += 1;
            census.total += 1;
        }
        census
    }

    /// No block may be named twice.
    pub fn are_all_in(&self, blocks: &[Block]) -> bool {
        blocks.iter().filter_map(|block| self.by_block.get(block)).sum::<usize>() == self.total
    }
}
