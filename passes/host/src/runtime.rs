//! Calls of the host runtime in `runtime/`, and its way into a module.

use ompforge_abi::host::{Function, MEMSET};
use ompforge_llvm::{self as llvm, Builder, Module, Value};

const BITCODE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/runtime.bc"));
/// Objects from different releases then link together, each with its own runtime.
const PREFIX: &str = concat!("ompforge_", env!("RUNTIME_VERSION"), "_");

pub const INSTALL: Function = Function { name: "install", signature: "v" };
pub const ALWAYS_SPIN: Function = Function { name: "always_spin", signature: "v" };
pub const PROCESSORS: Function = Function { name: "processors", signature: "lll" };
pub const MAILBOX_DEVICE: Function = Function { name: "mailbox_device", signature: "llll" };
pub const MAILBOX_SUITS: Function = Function { name: "mailbox_suits", signature: "lpppllpll" };
pub const MAILBOX_TAKE: Function = Function { name: "mailbox_take", signature: "pll" };
pub const MAILBOX_RETURN: Function = Function { name: "mailbox_return", signature: "vlp" };
pub const LAUNCH: Function = Function { name: "launch", signature: "ippliippi" };
pub const TRY_TASK: Function = Function { name: "try_task", signature: "ipippi" };
pub const COPY_TASK: Function = Function { name: "copy_task", signature: "vppll" };
pub const STOP_QUEUEING: Function = Function { name: "stop_queueing", signature: "v" };
pub const DRAIN: Function = Function { name: "drain", signature: "v" };
pub const DRAIN_FOR_TASKWAIT: Function = Function { name: "drain_for_taskwait", signature: "v" };
pub const TOUCH: Function = Function { name: "touch", signature: "vpli" };
pub const RELEASE: Function = Function { name: "release_arrays", signature: "v" };
pub const FILL: Function = Function { name: "fill", signature: MEMSET.signature };
pub const DIMENSION: Function = Function { name: "dimension", signature: "llllllll" };
pub const UPDATE: Function = Function { name: "update", signature: "vplipppppp" };
pub const EXPECT_LAUNCH: Function = Function { name: "expect_launch", signature: "v" };
pub const BEFORE_CALL: Function = Function { name: "before_call", signature: "vpp" };
pub const BEFORE_AWARE_CALL: Function = Function { name: "before_aware_call", signature: "v" };
pub const CALLER_DRAINS: Function = Function { name: "caller_drains", signature: "i" };

/// On a call of libomptarget or libomp that is made only if the runtime declines.
pub const FALLBACK: &str = "ompforge.fallback";

pub fn symbol(name: &str) -> String {
    format!("{PREFIX}{name}")
}

/// A name that follows one of the program's, and that only this release knows.
pub fn versioned(name: &str) -> String {
    format!("{name}.{PREFIX}aware")
}

pub fn declare(module: Module, function: &Function) -> llvm::Function {
    module.declare(&symbol(function.name), module.function_type(function.signature), &["nounwind"])
}

pub fn call(b: &Builder, function: &Function, arguments: &[Value]) -> Value {
    b.call(declare(b.module(), function), arguments)
}

/// Whether some thread has launched lately.
pub fn is_watched(b: &Builder) -> Value {
    let (module, name) = (b.module(), symbol("watch"));
    let count = module.global(&name).unwrap_or_else(|| {
        let count = module.add_global(&name, b.i32(0), 0);
        count.make_declaration();
        count.value().hide();
        count
    });
    b.not(b.is_zero(b.atomic_load(module.int(32), count.value(), "")))
}

pub fn reads_watch(instruction: Value) -> bool {
    instruction.address().is_some_and(|address| address.name() == symbol("watch"))
}

pub fn is_own(callee: llvm::Function) -> bool {
    callee.name().starts_with(PREFIX)
}

pub fn is(callee: llvm::Function, function: &Function) -> bool {
    callee.name().strip_prefix(PREFIX) == Some(function.name)
}

pub fn is_called(module: Module, function: &Function) -> bool {
    module.function(&symbol(function.name)).is_some()
}

/// Defines what the other steps have called. Returns whether the module changed.
pub fn link_runtime(module: Module) -> bool {
    let is_needed = module.functions().iter().any(|&each| each.is_declaration() && is_own(each));
    if is_needed {
        module.link_library(BITCODE, PREFIX);
    }
    is_needed
}
