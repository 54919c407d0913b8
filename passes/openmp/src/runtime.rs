//! Calls of the device runtime, looked up in the ABI's table.

use ompforge_abi::{Abi, Call, DEVICE_ENVIRONMENT, Lowering, Observes, is_runtime_internal};
use ompforge_llvm::{Function, LLVM_VERSION, Module, Type, Value};

pub(crate) const ABI: &Abi = Abi::of(LLVM_VERSION);

/// In a draft, runtime calls go to attribute-free declarations under this prefix, so that LLVM's
/// clean-up passes cannot merge calls from different nesting levels.
pub(crate) const STAND_IN: &str = "ompforge.runtime.";

fn row_of_function(function: Function) -> Option<&'static Call> {
    let name = function.name();
    Call::named(name.strip_prefix(STAND_IN).unwrap_or(&name), LLVM_VERSION)
}

/// `None` for anything but a call of the runtime.
pub(crate) fn row(call: Value) -> Option<&'static Call> {
    Some(row_of_function(call.callee()?)?.checked(|| call.signature()))
}

pub fn lowering(call: Value) -> Option<Lowering> {
    row(call).map(|row| row.lowering)
}

/// Whatever the arguments of its calls.
pub(crate) fn lowering_of_function(function: Function) -> Option<Lowering> {
    row_of_function(function).map(|row| row.lowering)
}

pub fn observes(call: Value) -> Observes {
    row(call).map_or(Observes::empty(), |row| row.observes)
}

pub fn needs_state(call: Value) -> bool {
    lowering(call).is_some_and(Lowering::needs_state)
}

/// Whether a function is part of the runtime, be it in its interface or behind it.
pub fn owns(function: Function) -> bool {
    row_of_function(function).is_some() || is_runtime_internal(&function.name())
}

/// Whether clang has linked the runtime in, as it does unless a device link will optimize the module again.
pub fn is_linked_into(module: Module) -> bool {
    module.global(DEVICE_ENVIRONMENT).is_some()
}

/// The calls in `function` that need the runtime's state.
pub fn calls_in(function: Function) -> Vec<(Value, Lowering)> {
    let known = function.calls().into_iter().filter_map(|call| Some((call, lowering(call)?)));
    known.filter(|(_, lowering)| lowering.needs_state()).collect()
}

pub(crate) fn stand_in(module: Module, name: &str, ty: Type) -> Function {
    module.declare(&format!("{STAND_IN}{name}"), ty, &["convergent", "nounwind"])
}

/// The real function behind a call, be it a stand-in or not.
pub fn real_callee(call: Value) -> Function {
    let callee = call.callee().expect("a runtime call");
    let real = callee.name().strip_prefix(STAND_IN).and_then(|name| callee.module().function(name));
    real.unwrap_or(callee)
}

/// Every direct call in the module that is lowered in this way.
pub fn callers(module: Module, wanted: Lowering) -> Vec<Value> {
    let functions = module.functions().into_iter().filter(|&each| lowering_of_function(each) == Some(wanted));
    functions.flat_map(|each| each.value().users()).filter(|&user| lowering(user) == Some(wanted)).collect()
}
