//! A function's *marker* tells other objects that it is aware of the queue.
//!
//! It is a hidden function, which says whether the name, and the caller's idea of it, still lead to the definition
//! that it was made with. The linker may wrap or replace that, and the loader may prefer another library's.

use crate::runtime;
use ompforge_llvm::{Function, Op, Value};

fn declare(name: &str, like: Function) -> (Function, bool) {
    let (module, name) = (like.module(), runtime::versioned(name));
    let is_new = module.function(&name).is_none();
    (module.declare(&name, module.function_type("tp"), &["nounwind"]), is_new)
}

pub fn define(function: Function) {
    let (marker, _) = declare(&function.name(), function);
    let (b, own) = (marker.define(), function.own_address());
    let callee = marker.parameters()[0];
    let is_bound = b.and(b.eq(function.value(), own), b.or(b.is_zero(callee), b.eq(callee, own)));
    marker.with_op(Op::Return)[0].set_operand(0, is_bound);
    marker.link_like(function);
}

/// The address of the marker, which is null if the link has none, and its argument.
pub fn of(callee: Function) -> [Value; 2] {
    let (marker, is_new) = declare(&callee.name(), callee);
    if is_new {
        marker.make_optional();
    }
    // Taking an address binds the name at start-up, and a shared library may call functions that are never there.
    let module = callee.module();
    let may_be_shared = module.flag("PIC Level") > Some(0) && module.flag("PIE Level") <= Some(0);
    [marker.value(), if may_be_shared { module.pointer(0).zero() } else { callee.value() }]
}
