//! Keeps more of a thread's loads in flight, once LLVM has optimized its kernel.
//!
//! A thread waits at the first use of what it loads, and no load passes a store that might change its value.
//! `iterations` starts the loads of several iterations together, `pointers` learns from the launch which stores
//! are harmless, and `early_loads` moves the loads up.

mod early_loads;
mod iterations;
mod pointers;
mod shapes;

pub use pointers::add_version_for_pointers;

use ompforge_llvm::{Diagnostic, Function, Location};
use ompforge_plan::Card;

pub fn overlap_loads(kernel: Function, card: &Card) {
    if let Some(count) = iterations::interleave(kernel, card) {
        let text = format!("a thread starts the loads of {count} iterations together");
        kernel.diagnose(Diagnostic::Made, Location::of(kernel.value()), "OF150", &text);
    }
    early_loads::move_up_in_all_loops(kernel, card);
}
