//! Loops whose unrolling depends on what a team turns out to be.

use ompforge_llvm::{Block, Function, Value};

/// On the back edge of an unrolled loop that stores into a local array.
const FILLS_ARRAY: &str = "ompforge.fills";

pub fn note_array_filling(back_edge: Value) {
    back_edge.set_tag(FILLS_ARRAY, true);
}

/// Call this on each finished version of a kernel. Without a `count`, LLVM chooses.
pub fn finish(function: Function, count: Option<u32>) {
    for back_edge in
        function.blocks().into_iter().map(Block::terminator).filter(|each| each.has_tag(FILLS_ARRAY))
    {
        back_edge.set_tag(FILLS_ARRAY, false);
        count.inspect(|&count| back_edge.set_loop_hint("llvm.loop.unroll.count", count));
    }
}

/// A hint on a loop of which no iteration writes the program's data that another reads, if there are several teams.
const INDEPENDENT: &str = "ompforge.independent";

pub fn note_independent_iterations(back_edge: Value) {
    back_edge.set_loop_hint(INDEPENDENT, 1);
}

pub fn has_independent_iterations(back_edge: Value) -> bool {
    back_edge.loop_flag(INDEPENDENT) == Some(true)
}

/// This replaces any other hint.
pub fn forbid(back_edge: Value) {
    back_edge.set_loop_hint("llvm.loop.unroll.count", 1);
}
