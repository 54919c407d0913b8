//! Watching a compilation from inside: deciding which optional passes run, and saving the IR.

use crate::sys::bit_writer::LLVMWriteBitcodeToMemoryBuffer;
use crate::sys::core::*;
use crate::sys::prelude::LLVMModuleRef as ModuleRef;
use crate::{Module, c_string, string_from};
use std::cell::Cell;
use std::ffi::{CStr, c_char, c_void};

type Answer = unsafe extern "C" fn(*mut c_void, *const c_char, *const c_char) -> bool;

unsafe extern "C" {
    fn ompforge_instrumentation(builder: *mut c_void) -> *mut c_void;
    fn ompforge_set_gate(module: ModuleRef, optimizer: *mut c_void, ask: Answer, state: *mut c_void);
    fn ompforge_has_gate(module: ModuleRef) -> bool;
    fn ompforge_ask_gate(module: ModuleRef, pass: *const c_char, target: *const c_char) -> bool;
    fn ompforge_llvm_flag(name: *const c_char) -> bool;
    fn ompforge_set_llvm_option(name: *const c_char, value: *const c_char);
}

thread_local! {
    /// The callbacks of the pipeline that this thread built last, and so is running.
    pub(crate) static INSTRUMENTATION: Cell<*mut c_void> = const { Cell::new(std::ptr::null_mut()) };
}

/// # Safety
/// `builder` is an `llvm::PassBuilder`.
pub(crate) unsafe fn note_pipeline(builder: *mut c_void) {
    INSTRUMENTATION.set(unsafe { ompforge_instrumentation(builder) });
}

/// Whether a gate is being asked about a pass made by [`crate::plugin::add_pass`]: they share one C++ name.
pub fn is_plugin_pass(name: &str) -> bool {
    name.contains("Pass<") && name.ends_with("ModuleIR>")
}

/// Whether the user gave LLVM `-openmp-opt-disable-spmdization`.
pub fn llvm_keeps_kernels_generic() -> bool {
    unsafe { ompforge_llvm_flag(c"openmp-opt-disable-spmdization".as_ptr()) }
}

/// Makes the back end print a function to standard error after each of its passes.
pub fn trace_back_end(function: &str) {
    for (name, value) in [(c"print-after-all", "true"), (c"filter-print-funcs", function)] {
        unsafe { ompforge_set_llvm_option(name.as_ptr(), c_string(value).as_ptr()) }
    }
}

impl Module {
    /// From now on an optional pass of the optimizer or the back end runs only if `gate(pass, target)`.
    pub fn set_gate<F: FnMut(&str, &str) -> bool + 'static>(self, gate: F) {
        unsafe extern "C" fn ask<F: FnMut(&str, &str) -> bool>(
            gate: *mut c_void,
            pass: *const c_char,
            target: *const c_char,
        ) -> bool {
            let [pass, target] = [pass, target].map(|text| unsafe { CStr::from_ptr(text) }.to_string_lossy());
            unsafe { (*gate.cast::<F>())(&pass, &target) }
        }
        let state = Box::into_raw(Box::new(gate)).cast();
        unsafe { ompforge_set_gate(self.0, INSTRUMENTATION.get(), ask::<F>, state) }
    }

    pub fn has_gate(self) -> bool {
        unsafe { ompforge_has_gate(self.0) }
    }

    pub fn ask_gate(self, pass: &str, target: &str) -> bool {
        unsafe { ompforge_ask_gate(self.0, c_string(pass).as_ptr(), c_string(target).as_ptr()) }
    }

    pub fn source_file(self) -> String {
        let mut length = 0;
        unsafe { string_from(LLVMGetSourceFileName(self.0, &mut length), length) }
    }

    pub fn bitcode(self) -> Vec<u8> {
        unsafe {
            let buffer = LLVMWriteBitcodeToMemoryBuffer(self.0);
            let bytes =
                std::slice::from_raw_parts(LLVMGetBufferStart(buffer).cast(), LLVMGetBufferSize(buffer));
            let copy = bytes.to_vec();
            LLVMDisposeMemoryBuffer(buffer);
            copy
        }
    }
}
