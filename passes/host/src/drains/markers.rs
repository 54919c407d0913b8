//! A function's *marker* tells other objects that it is aware of the queue.
//!
//! It is a hidden function, which the linker keeps only with the definition that it belongs to. It says whether
//! the name is still bound to that definition, since the loader may bind it to another library's.

use crate::runtime;
use ompforge_llvm::{Function, Op, Value};

fn declare(name: &str, like: Function) -> (Function, bool) {
    let (module, name) = (like.module(), runtime::versioned(name));
    let is_new = module.function(&name).is_none();
    (module.declare(&name, module.function_type("t"), &["nounwind"]), is_new)
}

pub fn define(function: Function) {
    let (marker, _) = declare(&function.name(), function);
    let (b, own) = (marker.define(), function.own_address());
    let is_bound = b.eq(function.value(), own);
    marker.with_op(Op::Return)[0].set_operand(0, is_bound);
    marker.link_like(function);
}

/// The address of the marker, which is null if the link has none.
pub fn of(callee: Function) -> Value {
    let (marker, is_new) = declare(&callee.name(), callee);
    if is_new {
        marker.make_optional();
    }
    marker.value()
}
