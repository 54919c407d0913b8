//! The device runtime's assertions, which a constant from clang turns on or off.

use ompforge_llvm::{Function, Module};
use std::collections::HashSet;

/// The functions that still test that constant, because no optimizer has run on them since the link.
pub fn functions_with_assertions(module: Module) -> HashSet<Function> {
    let switch = module.global(ompforge_abi::DEBUG_SWITCH).filter(|global| global.fixed_contents().is_some());
    let users = switch.into_iter().flat_map(|global| global.value().users());
    users.filter(|user| user.is_instruction()).map(|user| user.function()).collect()
}
