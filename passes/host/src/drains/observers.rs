//! What one instruction of the host's code means to kernels that are queued.
//!
//! A queued kernel touches only the device's own memory. So plain loads and stores cannot tell that it has not
//! ended, and neither can code that does only those.

use crate::runtime::{self, LAUNCH, TRY_TASK, UPDATE};
use ompforge_abi::host::QUIET_CALLS;
use ompforge_abi::library::is_math;
use ompforge_abi::symbol::demangle;
use ompforge_llvm::{Function, Op, Value};
use std::fmt;

/// Of ISO C's library. None reads a clock, writes output or calls the program. Nor does any hold a lock, as `malloc`
/// does, which a drain in a signal's handler might need.
const QUIET_LIBRARY: &str = "memchr memcmp bcmp memcpy memmove memset \
    strchr strcmp strcpy strlen strncmp strncpy strrchr strstr";
/// These only look as if they wrote memory.
const QUIET_INTRINSICS: &str = "lifetime. assume stack va_ prefetch masked. invariant. experimental.noalias \
    experimental.constrained. sideeffect donothing pseudoprobe fake.use";
/// No program defines such a name, so the plugin has not compiled it.
const RESERVED: [&str; 10] =
    ["__", "omp_", "llvm_omp_", "_ZSt", "_ZNS", "_ZNKS", "_Zn", "_Zd", "printf", "puts"];

#[derive(Clone, Copy, PartialEq)]
pub enum Meaning {
    Quiet,
    Observer(Observer),
    /// May leave work queued.
    Launch,
    /// Of one of the program's own functions.
    Call(Function),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Observer {
    Callee(Function),
    IndirectCall,
    Update,
    Assembly,
    Ordering,
    Unwinding,
}

impl fmt::Display for Observer {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Observer::Callee(callee) => {
                write!(out, "'{}' may read a clock, print or use the device", demangle(&callee.name()))
            }
            Observer::IndirectCall => {
                out.write_str("a call through a pointer may read a clock, print or use the device")
            }
            Observer::Update => out.write_str("a target update uses the device"),
            Observer::Assembly => out.write_str("inline assembly may read a clock"),
            Observer::Ordering => out.write_str("an atomic or volatile access may signal another thread"),
            Observer::Unwinding => out.write_str("an exception leaves for an unknown handler"),
        }
    }
}

impl Meaning {
    pub fn of(instruction: Value) -> Meaning {
        if instruction.is_ordered() && !runtime::reads_watch(instruction) {
            return Meaning::Observer(Observer::Ordering);
        }
        if instruction.has_op(Op::Resume) {
            return Meaning::Observer(Observer::Unwinding);
        }
        match instruction.callee() {
            _ if !instruction.is_call() => Meaning::Quiet,
            Some(callee) => Meaning::of_call(instruction, callee),
            None if instruction.called_value().is_inline_assembly() => Meaning::Observer(Observer::Assembly),
            None => Meaning::Observer(Observer::IndirectCall),
        }
    }

    fn of_call(call: Value, callee: Function) -> Meaning {
        let (name, observer) = (callee.name(), Meaning::Observer(Observer::Callee(callee)));
        if let Some(rest) = name.strip_prefix("llvm.") {
            let is_note = QUIET_INTRINSICS.split(' ').any(|prefix| rest.starts_with(prefix));
            return if is_note || call.is_memory_intrinsic() || !call.may_write() {
                Meaning::Quiet
            } else {
                observer
            };
        }
        if runtime::is(callee, &UPDATE) {
            return Meaning::Observer(Observer::Update);
        }
        if runtime::is_own(callee) {
            let launches = runtime::is(callee, &LAUNCH) || runtime::is(callee, &TRY_TASK);
            return if launches { Meaning::Launch } else { Meaning::Quiet };
        }
        let is_listed = |list: &str| list.split(' ').any(|each| each == name);
        if !callee.is_declaration() {
            Meaning::Call(callee)
        } else if is_math(&name) || is_listed(QUIET_LIBRARY) || is_listed(QUIET_CALLS) {
            Meaning::Quiet
        } else if RESERVED.iter().any(|prefix| name.starts_with(prefix)) || name.contains('@') {
            observer
        } else {
            Meaning::Call(callee)
        }
    }
}
