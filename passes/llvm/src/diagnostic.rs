//! Remarks and errors, delivered through LLVM so that the driver's flags and formats apply.

use crate::sys::prelude::{LLVMMetadataRef, LLVMModuleRef as ModuleRef, LLVMValueRef as ValueRef};
use crate::{Function, Module, Value, c_string};
use std::ffi::c_char;

unsafe extern "C" {
    fn ompforge_location(at: ValueRef) -> LLVMMetadataRef;
    fn ompforge_diagnose(
        function: ValueRef,
        at: LLVMMetadataRef,
        kind: Diagnostic,
        id: *const c_char,
        text: *const c_char,
    );
    fn ompforge_module_error(module: ModuleRef, text: *const c_char);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Diagnostic {
    Made,
    Missed,
    Analysis,
    Error,
    Warning,
}

/// A source position. It outlives the instruction that it came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location(LLVMMetadataRef);

impl Location {
    /// The position of an instruction, or the first line of a function.
    pub fn of(at: Value) -> Location {
        assert!(at.is_instruction() || at.as_function().is_some());
        Location(unsafe { ompforge_location(at.0) })
    }
}

impl Function {
    /// Reports `text` with its `id` appended. An error fails the compilation.
    pub fn diagnose(self, kind: Diagnostic, at: Location, id: &str, text: &str) {
        let (text, id) = (c_string(&format!("{text} [{id}]")), c_string(id));
        unsafe { ompforge_diagnose(self.0.0, at.0, kind, id.as_ptr(), text.as_ptr()) }
    }
}

impl Module {
    /// Fails the compilation with an error that belongs to no function.
    pub fn error(self, text: &str) {
        unsafe { ompforge_module_error(self.0, c_string(&format!("ompforge: {text}")).as_ptr()) }
    }
}
