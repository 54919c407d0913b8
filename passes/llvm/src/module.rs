//! Modules, their data layout, and the types of their context.

use crate::sys::core::*;
use crate::sys::prelude::LLVMContextRef;
use crate::sys::target::{LLVMABIAlignmentOfType, LLVMABISizeOfType, LLVMGetModuleDataLayout};
use crate::{Function, Global, Linkage, Module, Type, Value, c_string, linked_list, shim};
use inkwell::values::AsValueRef;
use std::mem::ManuallyDrop;

impl Module {
    /// Takes source positions out of functions that may hold none, and gives one to calls that lack it. Returns
    /// whether any changed.
    pub fn repair_locations(self) -> bool {
        let repair = |each: &Function| unsafe { crate::shim::ompforge_repair_locations(each.value().0) };
        self.functions().into_iter().filter(repair).count() > 0
    }

    /// The pass manager owns the module, so inkwell must not dispose of it.
    fn inkwell(&self) -> ManuallyDrop<inkwell::module::Module<'_>> {
        ManuallyDrop::new(unsafe { inkwell::module::Module::new(self.0) })
    }

    pub(crate) fn context(self) -> LLVMContextRef {
        unsafe { LLVMGetModuleContext(self.0) }
    }

    pub fn triple(self) -> String {
        self.inkwell().get_triple().as_str().to_string_lossy().into()
    }

    pub fn print(self) -> String {
        self.inkwell().print_to_string().to_string()
    }

    pub fn verify(self) -> Result<(), String> {
        self.inkwell().verify().map_err(|complaint| complaint.to_string())
    }

    /// The value of an integer module flag.
    pub fn flag(self, key: &str) -> Option<i64> {
        Tuple(Value(self.inkwell().get_flag(key)?.as_value_ref())).get(0)?.as_int()
    }

    /// Runs LLVM's module passes, named as for `opt -passes`.
    pub fn run_passes(self, pipeline: &str) {
        unsafe { shim::ompforge_run_module_passes(self.0, c_string(pipeline).as_ptr()) }
    }

    /// Adds what this module uses of a library, whose symbols get a prefix and merge within a program or a
    /// shared library. Handles of the declarations that this defines are then void.
    pub fn link_library(self, bitcode: &[u8], prefix: &str) {
        let prefix = c_string(prefix);
        assert!(unsafe {
            shim::ompforge_link_library(self.0, bitcode.as_ptr(), bitcode.len(), prefix.as_ptr())
        });
    }

    pub fn functions(self) -> Vec<Function> {
        let all = linked_list(unsafe { LLVMGetFirstFunction(self.0) }, LLVMGetNextFunction);
        all.into_iter().map(|raw| Function(Value(raw))).collect()
    }

    pub fn function(self, name: &str) -> Option<Function> {
        Value::non_null(unsafe { LLVMGetNamedFunction(self.0, c_string(name).as_ptr()) }).map(Function)
    }

    /// A new declaration, under a numbered name if this one is taken.
    pub fn add_function(self, name: &str, ty: Type) -> Function {
        Function(Value(unsafe { LLVMAddFunction(self.0, c_string(name).as_ptr(), ty.0) }))
    }

    /// The function of that name, declared with these flags if it is new.
    pub fn declare(self, name: &str, ty: Type, flags: &[&str]) -> Function {
        self.function(name).unwrap_or_else(|| {
            let function = self.add_function(name, ty);
            function.add_flags(flags);
            function
        })
    }

    pub fn intrinsic(self, name: &str, overloads: &[Type]) -> Function {
        let id = unsafe { LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len()) };
        assert!(id != 0, "LLVM has no intrinsic {name}");
        Function(Value(unsafe {
            LLVMGetIntrinsicDeclaration(self.0, id, overloads.as_ptr() as _, overloads.len())
        }))
    }

    pub fn globals(self) -> Vec<Global> {
        let all = linked_list(unsafe { LLVMGetFirstGlobal(self.0) }, LLVMGetNextGlobal);
        all.into_iter().map(|raw| Global(Value(raw))).collect()
    }

    pub fn global(self, name: &str) -> Option<Global> {
        Value::non_null(unsafe { LLVMGetNamedGlobal(self.0, c_string(name).as_ptr()) }).map(Global)
    }

    /// A new internal variable.
    pub fn add_global(self, name: &str, initializer: Value, address_space: u32) -> Global {
        let (ty, name) = (initializer.ty().0, c_string(name));
        let global =
            Global(Value(unsafe { LLVMAddGlobalInAddressSpace(self.0, ty, name.as_ptr(), address_space) }));
        global.set_initializer(initializer);
        global.set_linkage(Linkage::Internal);
        global
    }

    /// The bytes of `text` and a NUL, as a constant array.
    pub fn string(self, text: &str) -> Value {
        Value(unsafe { LLVMConstStringInContext2(self.context(), text.as_ptr().cast(), text.len(), 0) })
    }

    pub fn bytes(self, bytes: &[u8]) -> Value {
        Value(unsafe { LLVMConstStringInContext2(self.context(), bytes.as_ptr().cast(), bytes.len(), 1) })
    }

    /// The tuples in a named metadata list. Entries that are no values come back as metadata wrappers.
    pub fn named_tuples(self, name: &str) -> Vec<Tuple> {
        let name = c_string(name);
        unsafe {
            let count = LLVMGetNamedMetadataNumOperands(self.0, name.as_ptr());
            let mut nodes = vec![std::ptr::null_mut(); count as usize];
            LLVMGetNamedMetadataOperands(self.0, name.as_ptr(), nodes.as_mut_ptr());
            nodes.into_iter().map(|node| Tuple(Value(node))).collect()
        }
    }

    /// Adds `!{function, key, number}` to a named metadata list.
    pub fn annotate(self, list: &str, function: Function, key: &str, number: u32) {
        unsafe {
            let key = LLVMMDStringInContext2(self.context(), key.as_ptr().cast(), key.len());
            let number = LLVMValueAsMetadata(self.int(32).constant(number.into()).0);
            let mut parts = [LLVMValueAsMetadata(function.0.0), key, number];
            let tuple = LLVMMDNodeInContext2(self.context(), parts.as_mut_ptr(), parts.len());
            LLVMAddNamedMetadataOperand(
                self.0,
                c_string(list).as_ptr(),
                LLVMMetadataAsValue(self.context(), tuple),
            );
        }
    }

    pub fn size_of(self, ty: Type) -> u64 {
        unsafe { LLVMABISizeOfType(LLVMGetModuleDataLayout(self.0), ty.0) }
    }

    pub fn alignment_of(self, ty: Type) -> u32 {
        unsafe { LLVMABIAlignmentOfType(LLVMGetModuleDataLayout(self.0), ty.0) }
    }

    /// Splits a pointer into a base and a constant number of bytes.
    pub fn base_and_offset(self, pointer: Value) -> (Value, i64) {
        let mut bytes = 0;
        let base = Value(unsafe { shim::ompforge_strip_offset(pointer.0, self.0, &mut bytes) });
        (base, bytes)
    }

    pub fn void(self) -> Type {
        Type(unsafe { LLVMVoidTypeInContext(self.context()) })
    }

    pub fn int(self, bits: u32) -> Type {
        Type(unsafe { LLVMIntTypeInContext(self.context(), bits) })
    }

    pub fn pointer(self, address_space: u32) -> Type {
        Type(unsafe { LLVMPointerTypeInContext(self.context(), address_space) })
    }
}

/// A metadata tuple.
#[derive(Clone, Copy)]
pub struct Tuple(Value);

impl Tuple {
    /// The value at `index`; `None` past the end or for a deleted value.
    pub fn get(self, index: usize) -> Option<Value> {
        let present = index < unsafe { LLVMGetMDNodeNumOperands(self.0.0) } as usize;
        present.then(|| Value::non_null(unsafe { LLVMGetOperand(self.0.0, index as u32) }))?
    }

    pub fn text(self, index: usize) -> Option<String> {
        let mut length = 0;
        let start = unsafe { LLVMGetMDString(self.get(index)?.0, &mut length) };
        (!start.is_null()).then(|| unsafe { crate::string_from(start, length as usize) })
    }

    pub fn set(self, index: usize, value: Value) {
        unsafe { LLVMReplaceMDNodeOperandWith(self.0.0, index as u32, LLVMValueAsMetadata(value.0)) }
    }
}
