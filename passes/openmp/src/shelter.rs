//! The mark of a function that LLVM's `openmp-opt` must leave alone.

use ompforge_llvm::Function;

pub const ATTRIBUTE: &str = "ompforge-sheltered";
const ALWAYS: &str = "always";

/// For a function that a pass has left in a shape that `openmp-opt` gets wrong, whoever calls it.
pub fn always(function: Function) {
    function.set_attribute(ATTRIBUTE, ALWAYS);
}

pub fn is_always(function: Function) -> bool {
    function.attribute(ATTRIBUTE).as_deref() == Some(ALWAYS)
}
