//! The regions that must keep the runtime's state.

use crate::{Effects, Program, Region, Regions, runtime};
use ompforge_llvm::{Block, Value};

/// The first call in a region that the draft cannot see into, and that may look at the runtime's state.
pub struct Observer {
    pub call: Value,
    pub region: Region,
    pub blocks: Vec<Block>,
}

impl Observer {
    pub fn all(program: &Program, regions: &Regions) -> Vec<Observer> {
        let observes = |&call: &Value| {
            runtime::lowering(call).is_none() && program.effects(call).intersects(Effects::OBSERVES)
        };
        let found = regions.outermost.iter().filter_map(|(region, blocks)| {
            let call = blocks
                .iter()
                .flat_map(|block| block.instructions())
                .filter(|each| each.is_call())
                .find(observes)?;
            Some(Observer { call, region: *region, blocks: blocks.clone() })
        });
        found.collect()
    }
}
