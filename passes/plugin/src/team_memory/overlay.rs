//! Finds team objects that can use the same memory, because one is done with before the other begins.
//!
//! The two must lie in different regions or in sequential code, where `omp-spmd` puts a barrier
//! between any access and a later write.

use ompforge_llvm::{Block, Uses, Value, reachable};
use ompforge_openmp::{Region, Regions};
use std::collections::HashSet;

/// Sharing less than this is not worth the lost alias information.
const FEWEST_BYTES: u64 = 256;

struct Lifetime {
    blocks: HashSet<Block>,
    regions: HashSet<Region>,
    /// The blocks that can run with or after an access.
    later: HashSet<Block>,
}

impl Lifetime {
    fn of(object: Value, regions: &Regions) -> Option<Lifetime> {
        object.allocated_bytes().filter(|&bytes| bytes >= FEWEST_BYTES)?;
        let uses = Some(Uses::of(object)).filter(|uses| uses.is_complete() && !uses.mixed)?;
        let blocks: HashSet<Block> = uses.accesses().map(Value::block).collect();
        Some(Lifetime {
            regions: blocks.iter().filter_map(|&block| regions.place_of_block(block).region).collect(),
            later: reachable(blocks.iter().copied(), Block::successors).into_iter().collect(),
            blocks,
        })
    }

    fn is_apart_from(&self, other: &Lifetime) -> bool {
        let ordered = self.blocks.is_disjoint(&other.later) || other.blocks.is_disjoint(&self.later);
        ordered && self.regions.is_disjoint(&other.regions)
    }
}

/// Splits `objects` into groups whose members may overlap.
pub fn groups(objects: &[Value], regions: &Regions) -> Vec<Vec<Value>> {
    let mut groups: Vec<Vec<(Value, Option<Lifetime>)>> = Vec::new();
    for &object in objects {
        let lifetime = Lifetime::of(object, regions);
        let apart = |(_, other): &(Value, Option<Lifetime>)| {
            lifetime.as_ref().zip(other.as_ref()).is_some_and(|(mine, other)| mine.is_apart_from(other))
        };
        match groups.iter_mut().find(|group| group.iter().all(apart)) {
            Some(group) => group.push((object, lifetime)),
            None => groups.push(vec![(object, lifetime)]),
        }
    }
    groups.into_iter().map(|group| group.into_iter().map(|(object, _)| object).collect()).collect()
}
