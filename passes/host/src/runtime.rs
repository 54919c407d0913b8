//! Calls of the host runtime in `runtime/`, and its way into a module.

use ompforge_abi::host::Function;
use ompforge_llvm::{Builder, Module, Value};

const BITCODE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/runtime.bc"));
/// Objects from different releases then link together, each with its own runtime.
const PREFIX: &str = concat!("ompforge_", env!("RUNTIME_VERSION"), "_");

pub const POLL_BEFORE_SLEEPING: Function = Function { name: "poll_before_sleeping", signature: "v" };
pub const ALWAYS_SPIN: Function = Function { name: "always_spin", signature: "v" };
pub const MAILBOX_DEVICE: Function = Function { name: "mailbox_device", signature: "lll" };
pub const MAILBOX_SUITS: Function = Function { name: "mailbox_suits", signature: "lpppllpll" };
pub const MAILBOX_TAKE: Function = Function { name: "mailbox_take", signature: "pll" };
pub const MAILBOX_RETURN: Function = Function { name: "mailbox_return", signature: "vlp" };

pub fn call(b: &Builder, function: &Function, arguments: &[Value]) -> Value {
    let (module, name) = (b.module(), format!("{PREFIX}{}", function.name));
    b.call(module.declare(&name, module.function_type(function.signature), &["nounwind"]), arguments)
}

pub fn is_called(module: Module, function: &Function) -> bool {
    module.function(&format!("{PREFIX}{}", function.name)).is_some()
}

/// Defines what the other steps have called. Returns whether the module changed.
pub fn link_runtime(module: Module) -> bool {
    let is_needed =
        module.functions().iter().any(|each| each.is_declaration() && each.name().starts_with(PREFIX));
    if is_needed {
        module.link_library(BITCODE, PREFIX);
    }
    is_needed
}
