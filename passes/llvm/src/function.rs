//! Functions.

use crate::sys::LLVMAttributeFunctionIndex as ON_FUNCTION;
use crate::sys::core::*;
use crate::{
    Block, Builder, Function, Module, Op, Type, Value, c_string, linked, linked_list, shim, string_from,
};

impl Function {
    pub fn value(self) -> Value {
        self.0
    }

    pub fn name(self) -> String {
        self.0.name()
    }

    pub fn module(self) -> Module {
        Module(unsafe { LLVMGetGlobalParent(self.0.0) })
    }

    pub fn ty(self) -> Type {
        Type(unsafe { LLVMGlobalGetValueType(self.0.0) })
    }

    pub fn is_variadic(self) -> bool {
        unsafe { LLVMIsFunctionVarArg(self.ty().0) != 0 }
    }

    pub fn calling_convention(self) -> u32 {
        unsafe { LLVMGetFunctionCallConv(self.0.0) }
    }

    pub fn set_calling_convention(self, convention: u32) {
        unsafe { LLVMSetFunctionCallConv(self.0.0, convention) }
    }

    pub fn is_declaration(self) -> bool {
        unsafe { LLVMIsDeclaration(self.0.0) != 0 }
    }

    /// Whether the body is here and no linker can swap it for one that behaves differently.
    pub fn has_final_body(self) -> bool {
        !self.is_declaration() && !unsafe { shim::ompforge_is_interposable(self.0.0) }
    }

    /// Whether a link would fail if another object defined it too.
    pub fn is_defined_only_here(self) -> bool {
        !self.is_declaration() && unsafe { LLVMGetLinkage(self.0.0) } == crate::Linkage::External.into()
    }

    pub fn is_intrinsic(self) -> bool {
        unsafe { LLVMGetIntrinsicID(self.0.0) != 0 }
    }

    pub fn can_inline(self) -> bool {
        self.has_final_body() && !self.is_variadic() && unsafe { shim::ompforge_inline_is_viable(self.0.0) }
    }

    pub fn parameters(self) -> Vec<Value> {
        linked_list(unsafe { LLVMGetFirstParam(self.0.0) }, LLVMGetNextParam).into_iter().map(Value).collect()
    }

    pub fn blocks(self) -> Vec<Block> {
        let first = unsafe { LLVMGetFirstBasicBlock(self.0.0) };
        linked_list(first, LLVMGetNextBasicBlock).into_iter().map(Block).collect()
    }

    pub fn entry(self) -> Block {
        assert!(!self.is_declaration());
        Block(unsafe { LLVMGetEntryBasicBlock(self.0.0) })
    }

    pub fn instructions(self) -> Vec<Value> {
        self.instructions_where(|_| true)
    }

    /// Tests each instruction while it is in the cache, which a large function does not fit.
    pub fn instructions_where(self, is_wanted: impl FnMut(&Value) -> bool) -> Vec<Value> {
        let first = unsafe { LLVMGetFirstBasicBlock(self.0.0) };
        let blocks = linked(first, LLVMGetNextBasicBlock).map(Block);
        blocks.flat_map(Block::lazily).filter(is_wanted).collect()
    }

    pub fn calls(self) -> Vec<Value> {
        self.instructions_where(|each| each.is_call())
    }

    /// In no particular order, and without a walk through the whole body.
    pub fn calls_of(self, callee: Function) -> Vec<Value> {
        let is_ours = |user: &Value| user.callee() == Some(callee) && user.function() == self;
        callee.value().users().into_iter().filter(is_ours).collect()
    }

    pub fn with_op(self, op: Op) -> Vec<Value> {
        self.instructions_where(|each| each.has_op(op))
    }

    /// Gathers the fixed-size allocas of the entry block at its top, and builds right after them.
    pub fn prologue(self) -> Builder {
        let is_slot = |each: &Value| each.has_op(Op::Alloca) && each.operand(0).is_constant();
        let (slots, code): (Vec<_>, Vec<_>) = self.entry().instructions().into_iter().partition(is_slot);
        slots.into_iter().for_each(|slot| slot.move_before(code[0]));
        Builder::before(code[0])
    }

    /// Gives a declaration a body that returns at once, with no defined value, and builds in front of that.
    pub fn define(self) -> Builder {
        assert!(self.is_declaration());
        let context = self.ty().context();
        unsafe {
            let raw = LLVMCreateBuilderInContext(context);
            LLVMPositionBuilderAtEnd(raw, LLVMAppendBasicBlockInContext(context, self.0.0, c"".as_ptr()));
            let result = Type(LLVMGetReturnType(self.ty().0));
            let end = Value(if result.is_void() {
                LLVMBuildRetVoid(raw)
            } else {
                LLVMBuildRet(raw, result.undef().0)
            });
            LLVMDisposeBuilder(raw);
            LLVMSetLinkage(self.0.0, crate::Linkage::Internal.into());
            Builder::before(end)
        }
    }

    /// A string attribute's value.
    pub fn attribute(self, key: &str) -> Option<String> {
        let mut length = 0;
        unsafe {
            let found =
                LLVMGetStringAttributeAtIndex(self.0.0, ON_FUNCTION, key.as_ptr().cast(), key.len() as _);
            (!found.is_null())
                .then(|| string_from(LLVMGetStringAttributeValue(found, &mut length), length as _))
        }
    }

    pub fn set_attribute(self, key: &str, value: &str) {
        let (key_length, value_length) = (key.len() as _, value.len() as _);
        let (context, key, value) = (self.ty().context(), key.as_ptr().cast(), value.as_ptr().cast());
        unsafe {
            let attribute = LLVMCreateStringAttribute(context, key, key_length, value, value_length);
            LLVMAddAttributeAtIndex(self.0.0, ON_FUNCTION, attribute);
        }
    }

    pub fn remove_attribute(self, key: &str) {
        unsafe {
            LLVMRemoveStringAttributeAtIndex(self.0.0, ON_FUNCTION, key.as_ptr().cast(), key.len() as _)
        }
    }

    /// Whether it has one of LLVM's own attributes, such as `noinline`.
    pub fn has_flag(self, flag: &str) -> bool {
        !unsafe { LLVMGetEnumAttributeAtIndex(self.0.0, ON_FUNCTION, flag_id(flag)) }.is_null()
    }

    /// `memory` as a flag means `memory(none)`.
    pub fn add_flags(self, flags: &[&str]) {
        for flag in flags {
            let attribute = unsafe { LLVMCreateEnumAttribute(self.ty().context(), flag_id(flag), 0) };
            unsafe { LLVMAddAttributeAtIndex(self.0.0, ON_FUNCTION, attribute) }
        }
    }

    pub fn remove_flags(self, flags: &[&str]) {
        flags
            .iter()
            .for_each(|flag| unsafe { LLVMRemoveEnumAttributeAtIndex(self.0.0, ON_FUNCTION, flag_id(flag)) });
    }

    pub fn parameter_has_flag(self, parameter: usize, flag: &str) -> bool {
        !unsafe { LLVMGetEnumAttributeAtIndex(self.0.0, parameter as u32 + 1, flag_id(flag)) }.is_null()
    }

    /// Withdraws the promise that only this parameter reaches its memory.
    pub fn remove_no_alias(self, parameter: usize) {
        unsafe { LLVMRemoveEnumAttributeAtIndex(self.0.0, parameter as u32 + 1, flag_id("noalias")) }
    }

    /// Keeps LLVM from inlining it, removing it or changing its parameters.
    pub fn keep_apart(self) {
        self.remove_flags(&["alwaysinline"]);
        self.add_flags(&["noinline"]);
        self.module().keep_alive(&[crate::Global(self.0)]);
    }

    /// Leaves a body that does nothing, for a function that the back end must not see.
    pub fn empty(self) {
        let donor = self.module().add_function("", self.ty());
        donor.define();
        self.adopt_body(donor);
    }

    /// An internal copy in the same module.
    pub fn duplicate(self) -> Function {
        Function(Value(unsafe { shim::ompforge_clone_function(self.0.0) }))
    }

    /// Replaces the body with that of `donor`, which is erased.
    pub fn adopt_body(self, donor: Function) {
        assert_eq!(self.ty(), donor.ty());
        unsafe { shim::ompforge_adopt_body(self.0.0, donor.0.0) }
    }

    /// Allocates the object for one [`Function::renew`] now. A later one might get a deleted function's address.
    pub fn reserve_renewal(self) {
        unsafe { shim::ompforge_reserve_renewal(self.0.0) }
    }

    /// Moves it to a new object, of which no cache of LLVM's knows. This handle is then void.
    pub fn renew(self) {
        unsafe { shim::ompforge_renew(self.0.0) }
    }

    pub fn erase(self) {
        assert!(self.0.is_unused(), "{} is still used", self.name());
        unsafe { LLVMDeleteFunction(self.0.0) }
    }

    /// Fails with the complaints of LLVM's verifier.
    pub fn verify(self) -> Result<(), String> {
        let complaints = unsafe { shim::ompforge_verify_function(self.0.0) };
        if complaints.is_null() {
            return Ok(());
        }
        let text = unsafe { std::ffi::CStr::from_ptr(complaints) }.to_string_lossy().trim().into();
        unsafe { LLVMDisposeMessage(complaints) };
        Err(text)
    }

    /// Folds constant branches and drops what they cut off.
    pub fn remove_unreachable_blocks(self) {
        unsafe { shim::ompforge_remove_unreachable_blocks(self.0.0) }
    }

    /// Runs LLVM's function passes, named as for `opt -passes`.
    pub fn run_passes(self, pipeline: &str) {
        unsafe { shim::ompforge_run_function_passes(self.0.0, c_string(pipeline).as_ptr()) }
    }

    /// Moves blocks with one entry, the first, into a new function that takes one structure or nothing.
    pub fn extract(blocks: &[Block]) -> Option<Function> {
        let extracted = unsafe { shim::ompforge_extract_blocks(blocks.as_ptr().cast(), blocks.len()) };
        Value::non_null(extracted).map(Function)
    }
}

pub(crate) fn flag_id(flag: &str) -> u32 {
    unsafe { LLVMGetEnumAttributeKindForName(flag.as_ptr().cast(), flag.len()) }
}
