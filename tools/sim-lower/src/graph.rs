//! The order and the loops of a function's blocks.

use std::collections::{HashMap, HashSet};

use crate::api::{Block, Value};

/// A function's blocks in reverse post-order.
pub struct Graph {
    pub blocks: Vec<Block>,
    rank: HashMap<Block, usize>,
}

impl Graph {
    pub fn of(function: Value) -> Graph {
        let entry = function.blocks()[0];
        let (mut blocks, mut seen) = (Vec::new(), HashSet::from([entry]));
        let mut path = vec![(entry, entry.successors())];
        while let Some((block, unvisited)) = path.last_mut() {
            match unvisited.pop() {
                Some(next) => path.extend(seen.insert(next).then(|| (next, next.successors()))),
                None => {
                    blocks.push(*block);
                    path.pop();
                }
            }
        }
        blocks.reverse();
        Graph { rank: blocks.iter().copied().zip(0..).collect(), blocks }
    }

    /// Whether an edge between them would go forward. None does from an unreachable block.
    pub fn precedes(&self, from: Block, to: Block) -> bool {
        self.rank.get(&from).is_some_and(|&rank| rank < self.rank[&to])
    }

    /// Each loop's blocks from header to latch, outer loops first.
    pub fn loops(&self) -> Vec<Vec<Block>> {
        let mut loops = Vec::new();
        for &latch in &self.blocks {
            let headers = latch.successors().into_iter().filter(|next| self.rank[next] <= self.rank[&latch]);
            loops.extend(headers.map(|header| self.body(header, latch)));
        }
        loops.sort_by_key(|body| self.rank[&body[0]]);
        loops
    }

    fn body(&self, header: Block, latch: Block) -> Vec<Block> {
        let mut body = HashSet::from([header, latch]);
        let candidates = &self.blocks[self.rank[&header]..];
        loop {
            let size = body.len();
            for block in candidates.iter().rev() {
                if block.successors().iter().any(|next| *next != header && body.contains(next)) {
                    body.insert(*block);
                }
            }
            if body.len() == size {
                let others =
                    candidates.iter().copied().filter(|block| *block != latch && body.contains(block));
                return others.chain([latch]).collect();
            }
        }
    }

    /// Reverse post-order, but with each loop's blocks together.
    pub fn execution_order(&self, loops: &[Vec<Block>]) -> Vec<Block> {
        let mut order = self.blocks.clone();
        order.sort_by_cached_key(|block| {
            let headers = loops.iter().filter(|body| body.contains(block)).map(|body| &body[0]);
            headers.chain([block]).map(|block| self.rank[block]).collect::<Vec<_>>()
        });
        order
    }
}
