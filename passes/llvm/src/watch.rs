//! Hooks around LLVM's own passes in the pipeline that is being built. Passes go by their C++ class names.

use crate::gate::INSTRUMENTATION;
use crate::plugin::guarded;
use crate::sys::prelude::LLVMModuleRef as ModuleRef;
use crate::{Module, c_string};
use std::ffi::{c_char, c_void};

type Hook = extern "C" fn(ModuleRef);

unsafe extern "C" {
    fn ompforge_around_module_pass(optimizer: *mut c_void, class: *const c_char, before: Hook, after: Hook);
    fn ompforge_drop_loop_hints_before(
        optimizer: *mut c_void,
        class: *const c_char,
        functions: *const c_char,
        hints: *const c_char,
    );
    fn ompforge_skip_call_graph_pass(optimizer: *mut c_void, class: *const c_char, attribute: *const c_char);
}

/// Hooks may change only attributes, since LLVM keeps its analyses across them.
pub trait AroundPass {
    const CLASS: &str;
    fn before(module: Module);
    fn after(module: Module);
}

pub fn around_module_pass<A: AroundPass>() {
    extern "C" fn before<A: AroundPass>(module: ModuleRef) {
        guarded(|| A::before(Module(module)));
    }
    extern "C" fn after<A: AroundPass>(module: ModuleRef) {
        guarded(|| A::after(Module(module)));
    }
    let class = c_string(A::CLASS);
    unsafe { ompforge_around_module_pass(INSTRUMENTATION.get(), class.as_ptr(), before::<A>, after::<A>) }
}

/// Keeps a pass over the call graph away from functions that have `attribute`.
pub fn skip_call_graph_pass(class: &str, attribute: &str) {
    let (class, attribute) = (c_string(class), c_string(attribute));
    unsafe { ompforge_skip_call_graph_pass(INSTRUMENTATION.get(), class.as_ptr(), attribute.as_ptr()) }
}

/// Before a function pass, takes loop hints out of functions. Both are given by how their names start.
pub fn drop_loop_hints_before(class: &str, functions: &str, hints: &str) {
    let [class, functions, hints] = [class, functions, hints].map(c_string);
    unsafe {
        ompforge_drop_loop_hints_before(
            INSTRUMENTATION.get(),
            class.as_ptr(),
            functions.as_ptr(),
            hints.as_ptr(),
        )
    }
}
