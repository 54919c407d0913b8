//! Symbols that say something to other objects, through the linker.

use crate::sys::LLVMVisibility::{LLVMHiddenVisibility, LLVMProtectedVisibility};
use crate::sys::core::*;
use crate::sys::prelude::LLVMValueRef as ValueRef;
use crate::{Function, Global, Linkage, Value};

unsafe extern "C" {
    fn ompforge_link_like(companion: ValueRef, function: ValueRef);
    fn ompforge_own_address(function: ValueRef) -> ValueRef;
    fn ompforge_is_dso_local(function: ValueRef) -> bool;
    fn ompforge_shares_comdat(function: ValueRef) -> bool;
    fn ompforge_add_constructor(function: ValueRef, priority: i32);
}

impl Function {
    pub fn linkage(self) -> Linkage {
        unsafe { LLVMGetLinkage(self.0.0) }.into()
    }

    /// A new internal function for the same processor, which the caller must define.
    pub fn helper(self, name: &str, ty: crate::Type) -> Function {
        let helper = self.module().add_function(name, ty);
        unsafe { LLVMSetLinkage(helper.0.0, Linkage::Internal.into()) };
        helper.add_flags(&["convergent", "nounwind"]);
        for attribute in ["target-cpu", "target-features"] {
            self.attribute(attribute).inspect(|value| helper.set_attribute(attribute, value));
        }
        helper
    }

    /// Whether the loader cannot bind its name to another library's function.
    pub fn is_bound_locally(self) -> bool {
        unsafe { ompforge_is_dso_local(self.0.0) }
    }

    /// Whether the linker keeps or drops it with a group that is named after something else.
    pub fn shares_comdat(self) -> bool {
        unsafe { ompforge_shares_comdat(self.0.0) }
    }

    /// Makes a declaration null unless something defines it. If it were hidden too, gold would not.
    pub fn make_optional(self) {
        unsafe { LLVMSetLinkage(self.0.0, Linkage::ExternalWeak.into()) };
    }

    /// Makes this definition weak and hidden, and has the linker drop it with that of `other`.
    pub fn link_like(self, other: Function) {
        unsafe { ompforge_link_like(self.0.0, other.0.0) }
    }

    /// The address of this very definition, even if the linker or the loader binds its name to another.
    pub fn own_address(self) -> Value {
        Value(unsafe { ompforge_own_address(self.0.0) })
    }

    /// Lower priorities run first.
    pub fn run_at_start(self, priority: i32) {
        unsafe { ompforge_add_constructor(self.0.0, priority) }
    }
}

impl Global {
    /// Makes it one variable for all the objects of a device image, which the host can find and set.
    pub fn share_with_host(self) {
        self.set_linkage(Linkage::WeakAny);
        unsafe { LLVMSetVisibility(self.0.0, LLVMProtectedVisibility) };
        unsafe { LLVMSetExternallyInitialized(self.0.0, 1) };
    }
}

impl Value {
    /// Says that a symbol belongs to this program or shared library alone.
    pub fn hide(self) {
        assert!(self.is(LLVMIsAGlobalValue));
        unsafe { LLVMSetVisibility(self.0, LLVMHiddenVisibility) }
    }
}
