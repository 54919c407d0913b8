//! IR helpers over inkwell. All unsafe code, the C++ shim and LLVM version differences live here.
//!
//! Rewriting treats instructions, constants and arguments alike, so this crate wraps inkwell's
//! typed values in one copyable [`Value`]. As in inkwell, a handle is good until its object is
//! erased, or until [`Function::run_passes`] or inlining replaces it.

mod aggregates;
mod aliases;
mod annotations;
mod atomics;
mod block;
mod builder;
mod cfg;
mod components;
mod control;
mod diagnostic;
mod float;
mod function;
pub mod gate;
mod global;
mod handles;
mod hoist;
mod instruction;
mod linkage;
mod module;
pub mod plugin;
mod pointer;
mod shim;
mod signature;
pub mod symbols;
mod types;
mod value;
pub mod watch;

pub use aliases::{Aliases, CopiedBlocks};
pub use builder::Builder;
pub use cfg::{Dominators, Loop, reachable};
pub use components::{components, has_cycle, repeating};
pub use diagnostic::{Diagnostic, Location};
pub use handles::{Block, Function, Global, Module, Type, Value};
pub use hoist::Expression;
pub use inkwell::module::Linkage;
pub use inkwell::values::InstructionOpcode as Op;
pub use inkwell::{AtomicOrdering, AtomicRMWBinOp, FloatPredicate, IntPredicate};
pub use module::Tuple;
pub use pointer::Uses;

use inkwell::llvm_sys as sys;
use ompforge_abi::Capabilities;
use std::ffi::{CString, c_char};

/// The major version of the LLVM that this build loads into.
pub const LLVM_VERSION: u32 = include!(concat!(env!("OUT_DIR"), "/version"));
pub const CAPABILITIES: Capabilities = Capabilities::of(LLVM_VERSION);

fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', " ")).expect("no NUL is left")
}

/// # Safety
/// `start` is null or points to `length` bytes.
unsafe fn string_from(start: *const c_char, length: usize) -> String {
    if start.is_null() {
        return String::new();
    }
    String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(start.cast(), length) }).into()
}

/// Collects one of LLVM's linked lists, so that the caller may edit it while iterating.
fn linked_list<T>(first: *mut T, next: unsafe extern "C" fn(*mut T) -> *mut T) -> Vec<*mut T> {
    linked(first, next).collect()
}

fn linked<T>(first: *mut T, next: unsafe extern "C" fn(*mut T) -> *mut T) -> impl Iterator<Item = *mut T> {
    let present = |item: *mut T| (!item.is_null()).then_some(item);
    std::iter::successors(present(first), move |&item| present(unsafe { next(item) }))
}
