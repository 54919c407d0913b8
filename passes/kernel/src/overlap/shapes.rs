//! The loops of a kernel that LLVM has optimized.

use ompforge_llvm::{Dominators, Function, Loop, has_cycle};

pub fn loops(function: Function) -> Vec<Loop> {
    let dominators = Dominators::of(function);
    function.blocks().into_iter().filter_map(|header| Loop::at(header, &dominators)).collect()
}

/// Whether it holds no other loop, and leaves only at the end of an iteration.
pub fn is_plain(it: &Loop) -> bool {
    let inner: Vec<_> = it.blocks.iter().copied().filter(|&block| block != it.header).collect();
    matches!(it.exits()[..], [(from, _)] if from == it.latch)
        && it.latch.terminator().condition().is_some()
        && !has_cycle(&inner)
}
