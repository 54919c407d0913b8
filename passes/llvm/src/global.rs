//! Global variables.

use crate::sys::core::*;
use crate::{Global, Linkage, Module, Type, Value};

impl Global {
    pub fn value(self) -> Value {
        self.0
    }

    pub fn name(self) -> String {
        self.0.name()
    }

    pub fn module(self) -> Module {
        Module(unsafe { LLVMGetGlobalParent(self.0.0) })
    }

    /// The type of what the variable holds.
    pub fn ty(self) -> Type {
        Type(unsafe { LLVMGlobalGetValueType(self.0.0) })
    }

    pub fn bytes(self) -> u64 {
        self.module().size_of(self.ty())
    }

    pub fn address_space(self) -> u32 {
        self.0.ty().address_space().expect("a global is a pointer")
    }

    pub fn initializer(self) -> Option<Value> {
        Value::non_null(unsafe { LLVMGetInitializer(self.0.0) })
    }

    pub fn set_initializer(self, value: Value) {
        unsafe { LLVMSetInitializer(self.0.0, value.0) }
    }

    pub fn is_read_only(self) -> bool {
        unsafe { LLVMIsGlobalConstant(self.0.0) != 0 }
    }

    pub fn set_read_only(self) {
        unsafe { LLVMSetGlobalConstant(self.0.0, 1) }
    }

    /// The contents, if neither the program, a linker nor the host can change them.
    pub fn fixed_contents(self) -> Option<Value> {
        let replaceable = unsafe {
            crate::shim::ompforge_is_interposable(self.0.0) || LLVMIsExternallyInitialized(self.0.0) != 0
        };
        self.initializer().filter(|_| self.is_read_only() && !replaceable)
    }

    pub fn linkage(self) -> Linkage {
        unsafe { LLVMGetLinkage(self.0.0) }.into()
    }

    pub fn set_linkage(self, linkage: Linkage) {
        unsafe { LLVMSetLinkage(self.0.0, linkage.into()) }
    }

    pub fn erase(self) {
        unsafe { LLVMDeleteGlobal(self.0.0) }
    }
}
