//! Questions about control flow: dominance, reachability and natural loops.

use crate::{Block, Function, Value, shim};
use std::collections::HashSet;
use std::ffi::c_void;
use std::hash::Hash;

/// Everything that `next` leads to from `roots`, roots included, each once and in a fixed order.
pub fn reachable<T, Next>(roots: impl IntoIterator<Item = T>, mut next: impl FnMut(T) -> Next) -> Vec<T>
where
    T: Copy + Eq + Hash,
    Next: IntoIterator<Item = T>,
{
    let mut seen = HashSet::new();
    let mut found: Vec<T> = roots.into_iter().filter(|&root| seen.insert(root)).collect();
    let mut visited = 0;
    while let Some(&item) = found.get(visited) {
        found.extend(next(item).into_iter().filter(|&other| seen.insert(other)));
        visited += 1;
    }
    found
}

/// Good until the function's control flow changes.
pub struct Dominators(*mut c_void);

impl Dominators {
    pub fn of(function: Function) -> Dominators {
        Dominators(unsafe { shim::ompforge_dominators(function.0.0) })
    }

    pub fn block_dominates(&self, a: Block, b: Block) -> bool {
        unsafe { shim::ompforge_block_dominates(self.0, a.0, b.0) }
    }

    /// The immediate dominator.
    pub fn parent(&self, block: Block) -> Option<Block> {
        let parent = unsafe { shim::ompforge_dominator_parent(self.0, block.0) };
        (!parent.is_null()).then_some(Block(parent))
    }

    /// Whether `value` is available, or has run, wherever `user` runs.
    pub fn dominates(&self, value: Value, user: Value) -> bool {
        !value.is_instruction() || unsafe { shim::ompforge_value_dominates(self.0, value.0, user.0) }
    }
}

impl Drop for Dominators {
    fn drop(&mut self) {
        unsafe { shim::ompforge_dominators_free(self.0) }
    }
}

/// A natural loop with one way in and one back edge.
#[derive(Clone, Debug)]
pub struct Loop {
    pub header: Block,
    /// The header's predecessor outside the loop.
    pub entering: Block,
    pub latch: Block,
    pub blocks: Vec<Block>,
    members: HashSet<Block>,
}

impl Loop {
    pub fn at(header: Block, dominators: &Dominators) -> Option<Loop> {
        let (latches, outside): (Vec<_>, Vec<_>) =
            header.predecessors().into_iter().partition(|&from| dominators.block_dominates(header, from));
        let (&[latch], &[entering]) = (&latches[..], &outside[..]) else { return None };
        Some(Loop::between(header, entering, latch))
    }

    /// The same loop, with the blocks that have come into it since.
    pub fn refreshed(&self) -> Loop {
        Loop::between(self.header, self.entering, self.latch)
    }

    /// The blocks on the ways from `header` to `latch`, with those two first.
    pub fn between(header: Block, entering: Block, latch: Block) -> Loop {
        let blocks =
            reachable([header, latch], |block| if block == header { vec![] } else { block.predecessors() });
        Loop { header, entering, latch, members: blocks.iter().copied().collect(), blocks }
    }

    pub fn contains(&self, block: Block) -> bool {
        self.members.contains(&block)
    }

    pub fn defines(&self, value: Value) -> bool {
        value.is_instruction() && self.contains(value.block())
    }

    pub fn instructions(&self) -> Vec<Value> {
        self.blocks.iter().flat_map(|block| block.instructions()).collect()
    }

    /// The edges that leave the loop.
    pub fn exits(&self) -> Vec<(Block, Block)> {
        let edges =
            self.blocks.iter().flat_map(|&from| from.successors().into_iter().map(move |to| (from, to)));
        edges.filter(|&(_, to)| !self.contains(to)).collect()
    }
}
