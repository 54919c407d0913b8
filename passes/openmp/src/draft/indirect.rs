//! The functions that a call through a pointer can reach, when the kernel itself shows them all.

use ompforge_abi::FUNCTION_LOOKUP;
use ompforge_llvm::{Function, Op, Uses, Value, reachable};

pub fn targets(call: Value, most: usize) -> Option<Vec<Function>> {
    let mut complete = true;
    let found = reachable([pointer_of(call)], |value| {
        sources(value).unwrap_or_else(|| {
            complete = false;
            Vec::new()
        })
    });
    let functions = found.into_iter().filter_map(Value::as_function);
    // A table may hold functions of other types, which this call cannot legally reach.
    let targets: Vec<Function> = functions.filter(|function| function.ty() == call.called_type()).collect();
    (complete && (1..=most).contains(&targets.len())).then_some(targets)
}

/// Makes a call choose among `targets`. Returns false, and changes nothing, if one does not fit it.
pub fn call_directly(call: Value, targets: &[Function]) -> bool {
    let (called, pointer) = (call.called_value(), pointer_of(call));
    let fits = call.call_directly(targets);
    if fits && called != pointer {
        called.replace_and_erase(pointer);
    }
    fits
}

/// What clang 23 asks the runtime about before it calls it. If all targets are known, it is the answer too.
fn pointer_of(call: Value) -> Value {
    let called = call.called_value();
    let is_lookup = called.callee().is_some_and(|callee| callee.name() == FUNCTION_LOOKUP);
    if is_lookup { called.operand(0) } else { called }
}

/// The values that `value` can be a copy of, or for a constant, those that it holds.
fn sources(value: Value) -> Option<Vec<Value>> {
    match value.op() {
        Some(Op::Phi | Op::AddrSpaceCast) => Some(value.operands()),
        Some(Op::Select) => Some(value.operands()[1..].to_vec()),
        Some(Op::Load) if !value.is_ordered() => contents(value.operand(0)),
        _ if value.resolve_alias() != value => Some(vec![value.resolve_alias()]),
        _ => (value.is_constant() && !value.is_global_alias()).then(|| value.operands()),
    }
}

/// Everything that is ever written to the object behind `pointer`.
fn contents(pointer: Value) -> Option<Vec<Value>> {
    let object = pointer.underlying_object();
    if let Some(global) = object.as_global() {
        return Some(vec![global.fixed_contents()?]);
    }
    let uses = object.has_op(Op::Alloca).then(|| Uses::of(object)).filter(Uses::is_complete)?;
    let written = |write: &Value| match write.op() {
        Some(Op::Store) => Some(write.operand(0)),
        _ if write.callee_starts_with("llvm.memset") => Some(write.operand(1)),
        _ if write.is_memory_intrinsic() => {
            write.operand(1).underlying_object().as_global()?.fixed_contents()
        }
        _ => None,
    };
    uses.writes.iter().map(written).collect()
}
