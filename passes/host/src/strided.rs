//! Makes a `target update` of a section with gaps move the right elements.
//!
//! The clang hook has put calls that describe its dimensions in place of its length. Their result now becomes the entry's
//! size, and the runtime takes that entry apart into runs of bytes.

use crate::runtime::{self, DIMENSION, UPDATE};
use ompforge_abi::host::{DIMENSION_MARKER, UPDATES};
use ompforge_llvm::{Builder, Diagnostic, Function, Location, Module, Op, Value};

/// Returns whether the module changed.
pub fn lower_strided_updates(module: Module) -> bool {
    let is_marker = |each: &Function| each.is_declaration() && each.name().contains(DIMENSION_MARKER);
    let Some(marker) = module.functions().into_iter().find(is_marker) else { return false };
    let is_inner =
        |call: &Value| call.users().iter().any(|user| user.is_call() && user.callee() == Some(marker));
    let outermost: Vec<Value> = marker.value().users().into_iter().filter(|call| !is_inner(call)).collect();
    outermost.into_iter().for_each(make_size);
    marker.value().replace_uses(runtime::declare(module, &DIMENSION).value());
    marker.erase();
    // One with `nowait` is in a task already.
    for call in UPDATES.iter().filter_map(|name| module.function(name)).flat_map(|it| it.value().users()) {
        runtime::call(&Builder::before(call), &UPDATE, &call.arguments()[..UPDATE.signature.len() - 1]);
        call.erase();
    }
    true
}

fn make_size(length: Value) {
    if let [size] = length.users()[..]
        && size.has_op(Op::Mul)
    {
        let text = "this section may have gaps, and only its own elements move";
        length.function().diagnose(Diagnostic::Made, Location::of(length), "OF708", text);
        return size.replace_and_erase(length);
    }
    // clang also asks where a structure's members end, for an entry that moves nothing.
    let chain = std::iter::successors(Some(length), |call| Some(call.operand(0)).filter(|it| it.is_call()));
    chain.collect::<Vec<_>>().into_iter().for_each(|call| call.replace_and_erase(call.ty().constant(1)));
}
