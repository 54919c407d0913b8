//! The layouts and signatures that the passes take for granted, so that each is checked before it is used.

use crate::Runtime;
use ompforge_llvm::{Type, Value};

/// The configuration in a kernel's environment.
pub(crate) const CONFIGURATION: &str = "bbbiiiiii";
/// The record that the host hands to libomptarget for a launch, and the version that it names.
pub(crate) const LAUNCH_ARGUMENTS: &str = "iippppppllaai";
pub(crate) const LAUNCH_ARGUMENTS_VERSION: i64 = 3;

pub(crate) const ENTRY_PREFIX: &str = ".offloading.entry.";

/// An entry in the host's table of kernels, variables and requirements, by field number.
pub(crate) struct Entry {
    fields: &'static str,
    pub address: u32,
    pub name: u32,
    pub flags: u32,
    pub data: u32,
}

impl Entry {
    pub fn layout(ty: Type) -> Option<Entry> {
        let known = [
            Entry { fields: "pplii", address: 0, name: 1, flags: 3, data: 4 },
            Entry { fields: "lhhippllp", address: 4, name: 5, flags: 3, data: 7 },
        ];
        known.into_iter().find(|entry| has_fields(ty, entry.fields))
    }
}

/// Types are spelled with a letter each.
fn letter(ty: Type) -> char {
    match ty.int_bits() {
        Some(8) => 'b',
        Some(16) => 'h',
        Some(32) => 'i',
        Some(64) => 'l',
        _ if ty.is_pointer() => 'p',
        _ if ty.is_void() => 'v',
        _ if ty.element().is_some() => 'a',
        _ => '?',
    }
}

pub(crate) fn has_fields(ty: Type, fields: &str) -> bool {
    ty.fields().into_iter().map(letter).eq(fields.chars())
}

/// Whether a call's result and arguments are those that its lowering expects.
pub(crate) fn fits(call: Value, runtime: Runtime) -> bool {
    use Runtime::*;
    let signatures: &[&str] = match runtime {
        KernelStart => &["ipp"],
        KernelEnd => &["v"],
        Fork => &["vpiiiipppl", "vpiiiipppli"],
        Allocate => &["pl"],
        Free => &["vpl"],
        StaticLoop { .. } => &["vpiippppii", "vpiippppll"],
        DispatchStart { .. } => &["vpiiiiii", "vpiillll"],
        DispatchNext => &["ipipppp"],
        Reduce { across_teams: false } => &["iplppp"],
        Reduce { across_teams: true } => &["ippilppppppp"],
        Barrier => &["vpi"],
        FirstThread => &["ipi"],
        Masked => &["ipii"],
        EnterCritical | LeaveCritical => &["vpip"],
        ActiveLanes => &["l"],
        SyncLanes => &["vl"],
        HardwareThread | HardwareThreads | ThreadNum | NumThreads | MaxThreads => &["i"],
        TeamNum | NumTeams | Level | ActiveLevel => &["i"],
        AncestorThreadNum | TeamSize => &["ii"],
        Lock(crate::Lock::Test) => &["ip"],
        Lock(_) => &["vp"],
        // Nothing reads the arguments of these.
        Ignored | Heap | Hardware | Stateless | Unsupported | UnknownSignature => return true,
    };
    let types = std::iter::once(call).chain(call.arguments()).map(Value::ty);
    let signature: String = types.map(letter).collect();
    signatures.contains(&signature.as_str())
}
