//! Editing global symbols: their metadata, their linkage and the constants that hold their addresses.

use crate::sys::core::*;
use crate::sys::prelude::{
    LLVMBuilderRef, LLVMMetadataRef, LLVMModuleRef as ModuleRef, LLVMTypeRef, LLVMValueRef as ValueRef,
};
use crate::sys::target::*;
use crate::sys::target_machine::*;
use crate::sys::{LLVMAttributeFunctionIndex as ON_FUNCTION, LLVMTypeKind};
use crate::{
    Builder, CAPABILITIES, Function, Global, Linkage, Module, Op, Type, Value, c_string, linked_list,
    reachable,
};
use std::collections::HashMap;
use std::ffi::{c_char, c_void};

unsafe extern "C" {
    fn ompforge_attachment(global: ValueRef, kind: *const c_char) -> ValueRef;
    fn ompforge_set_attachment(global: ValueRef, kind: *const c_char, node: LLVMMetadataRef);
    fn ompforge_make_declaration(global: ValueRef);
    fn ompforge_is_plain_data(ty: LLVMTypeRef) -> bool;
    fn ompforge_expand_constant_users(constants: *const Value, count: usize);
    fn ompforge_erase_alias(alias: ValueRef);
    fn ompforge_keep_alive(module: ModuleRef, globals: *const Value, count: usize);
    fn ompforge_stop_keeping_alive(module: ModuleRef, globals: *const Value, count: usize);
    fn ompforge_remove_dead_constants(constant: ValueRef);
    fn ompforge_erase_with_inputs(instruction: ValueRef);
    fn ompforge_explicit_use(builder: LLVMBuilderRef, nothing: ValueRef, used: ValueRef);
    fn ompforge_offset_in_row(step: ValueRef, module: ModuleRef, row_bytes: u64, bytes: &mut u64) -> bool;
    fn ompforge_skip_pass(optimizer: *mut c_void, class: *const c_char);
}

/// Whether the AMDGPU back end raises the alignment of an LDS definition that already has an address.
pub const REALIGNS_PLACED_LDS: bool = CAPABILITIES.realigns_placed_lds;

/// Leaves LLVM's pass with this C++ class name out of the pipeline that is being built.
pub fn skip_pass(class: &str) {
    unsafe { ompforge_skip_pass(crate::gate::INSTRUMENTATION.get(), c_string(class).as_ptr()) }
}

fn tuple(ty: Type, fields: &[Value]) -> LLVMMetadataRef {
    let mut fields: Vec<_> = fields.iter().map(|field| unsafe { LLVMValueAsMetadata(field.0) }).collect();
    unsafe { LLVMMDNodeInContext2(ty.context(), fields.as_mut_ptr(), fields.len()) }
}

fn values(globals: &[Global]) -> Vec<Value> {
    globals.iter().map(|global| global.0).collect()
}

impl Value {
    /// The metadata tuple of this kind on a global or function. Deleted values are left out.
    pub fn attachment(self, kind: &str) -> Option<Vec<Value>> {
        assert!(self.is(LLVMIsAGlobalObject));
        let node = Value::non_null(unsafe { ompforge_attachment(self.0, c_string(kind).as_ptr()) })?;
        let mut fields = vec![std::ptr::null_mut(); unsafe { LLVMGetMDNodeNumOperands(node.0) } as usize];
        unsafe { LLVMGetMDNodeOperands(node.0, fields.as_mut_ptr()) };
        Some(fields.into_iter().filter_map(Value::non_null).collect())
    }

    pub fn attach(self, kind: &str, fields: &[Value]) {
        assert!(self.is(LLVMIsAGlobalObject));
        unsafe { ompforge_set_attachment(self.0, c_string(kind).as_ptr(), tuple(self.ty(), fields)) }
    }

    pub fn detach(self, kind: &str) {
        assert!(self.is(LLVMIsAGlobalObject));
        unsafe { ompforge_set_attachment(self.0, c_string(kind).as_ptr(), std::ptr::null_mut()) }
    }

    /// What an alias stands for in this module, even if a linker may replace it.
    pub fn aliasee(self) -> Option<Value> {
        self.is(LLVMIsAGlobalAlias).then(|| Value(unsafe { LLVMAliasGetAliasee(self.0) }))
    }

    /// Makes the users of an alias use what it stands for.
    pub fn erase_alias(self) {
        assert!(self.is(LLVMIsAGlobalAlias));
        unsafe { ompforge_erase_alias(self.0) }
    }

    /// Erases an unused instruction without side effects, and whatever only it used.
    pub fn erase_with_inputs(self) {
        assert!(self.is_instruction());
        unsafe { ompforge_erase_with_inputs(self.0) }
    }

    /// A constant pointer as an integer of type `ty`.
    pub fn address_as(self, ty: Type) -> Value {
        assert!(self.is_constant());
        Value(unsafe { LLVMConstPtrToInt(self.0, ty.0) })
    }

    /// Whether a call itself, rather than its callee, has this string attribute.
    pub fn has_call_attribute(self, key: &str) -> bool {
        assert!(self.is_call());
        let (key, length) = (key.as_ptr().cast(), key.len() as _);
        !unsafe { LLVMGetCallSiteStringAttribute(self.0, ON_FUNCTION, key, length) }.is_null()
    }

    pub fn remove_call_attribute(self, key: &str) {
        assert!(self.is_call());
        unsafe { LLVMRemoveCallSiteStringAttribute(self.0, ON_FUNCTION, key.as_ptr().cast(), key.len() as _) }
    }

    /// Whether nothing outside the module can name this global or function.
    pub fn is_local_symbol(self) -> bool {
        assert!(self.is(LLVMIsAGlobalValue));
        matches!(unsafe { LLVMGetLinkage(self.0) }.into(), Linkage::Internal | Linkage::Private)
    }
}

impl Global {
    pub fn make_declaration(self) {
        unsafe { ompforge_make_declaration(self.0.0) }
    }

    /// Whether this is the definition that every linker will keep.
    pub fn has_final_definition(self) -> bool {
        self.initializer().is_some() && !unsafe { crate::shim::ompforge_is_interposable(self.0.0) }
    }

    /// The stated alignment, or else that of the type.
    pub fn alignment(self) -> u32 {
        Some(self.0.alignment()).filter(|&bytes| bytes > 0).unwrap_or(self.module().alignment_of(self.ty()))
    }

    /// Forgets constant expressions that nothing uses any more.
    pub fn remove_dead_constants(self) {
        unsafe { ompforge_remove_dead_constants(self.0.0) }
    }

    /// The size of the field at `offset`, or of the whole variable if it is no structure.
    pub fn field_bytes(self, offset: u64) -> u64 {
        let (module, ty) = (self.module(), self.ty().0);
        unsafe {
            if LLVMGetTypeKind(ty) != LLVMTypeKind::LLVMStructTypeKind || LLVMCountStructElementTypes(ty) == 0
            {
                return self.bytes();
            }
            let field = LLVMElementAtOffset(LLVMGetModuleDataLayout(module.0), ty, offset);
            module.size_of(Type(LLVMStructGetTypeAtIndex(ty, field)))
        }
    }
}

impl Function {
    /// Forgets constant expressions that nothing uses any more.
    pub fn remove_dead_constants(self) {
        Global(self.0).remove_dead_constants()
    }
}

impl Type {
    /// The element type of a vector. Any other type is itself.
    pub fn scalar(self) -> Type {
        let is_vector = unsafe { LLVMGetTypeKind(self.0) } == LLVMTypeKind::LLVMVectorTypeKind;
        if is_vector { Type(unsafe { LLVMGetElementType(self.0) }) } else { self }
    }

    /// Whether it has a size and holds none of a target's own types.
    pub fn is_plain_data(self) -> bool {
        unsafe { ompforge_is_plain_data(self.0) }
    }
}

impl Module {
    pub fn aliases(self) -> Vec<Value> {
        let first = unsafe { LLVMGetFirstGlobalAlias(self.0) };
        linked_list(first, LLVMGetNextGlobalAlias).into_iter().map(Value).collect()
    }

    /// Takes the data layout of the module's target, as code generation does.
    pub fn use_target_layout(self) {
        let (triple, mut target) = (c_string(&self.triple()), std::ptr::null_mut());
        unsafe {
            assert!(LLVMGetTargetFromTriple(triple.as_ptr(), &mut target, std::ptr::null_mut()) == 0);
            let options = LLVMCreateTargetMachineOptions();
            let machine = LLVMCreateTargetMachineWithOptions(target, triple.as_ptr(), options);
            let layout = LLVMCreateTargetDataLayout(machine);
            LLVMSetModuleDataLayout(self.0, layout);
            LLVMDisposeTargetData(layout);
            LLVMDisposeTargetMachine(machine);
            LLVMDisposeTargetMachineOptions(options);
        }
    }

    pub fn add_named_tuple(self, name: &str, fields: &[Value]) {
        let node = unsafe { LLVMMetadataAsValue(self.context(), tuple(self.void(), fields)) };
        unsafe { LLVMAddNamedMetadataOperand(self.0, c_string(name).as_ptr(), node) }
    }

    /// Lists the globals in `llvm.compiler.used`.
    pub fn keep_alive(self, globals: &[Global]) {
        self.keep_symbols_alive(&values(globals));
    }

    /// The same for variables and functions.
    pub fn keep_symbols_alive(self, symbols: &[Value]) {
        if !symbols.is_empty() {
            unsafe { ompforge_keep_alive(self.0, symbols.as_ptr(), symbols.len()) }
        }
    }

    /// Takes the globals out of `llvm.used` and `llvm.compiler.used`.
    pub fn stop_keeping_alive(self, globals: &[Global]) {
        if !globals.is_empty() {
            unsafe { ompforge_stop_keeping_alive(self.0, values(globals).as_ptr(), globals.len()) }
        }
    }

    /// Turns constant expressions over the globals into instructions, so that each use can be edited alone.
    pub fn expand_constant_users(self, globals: &[Global]) {
        let outwards = |value: Value| if value.is_constant() { value.users() } else { vec![] };
        let mut phis = reachable(values(globals), outwards);
        phis.retain(|user| user.has_op(Op::Phi));
        unsafe { ompforge_expand_constant_users(values(globals).as_ptr(), globals.len()) };
        // LLVM 19 expands each edge of a phi apart, although edges from one block must agree.
        for phi in phis {
            let mut first = HashMap::new();
            for (index, (value, from)) in phi.incoming().into_iter().enumerate() {
                phi.set_operand(index, *first.entry(from).or_insert(value));
            }
        }
    }

    /// The bytes that a `getelementptr` moves within a row, if its variable indices step over whole rows.
    pub fn offset_in_row(self, step: Value, row_bytes: u64) -> Option<u64> {
        assert!(step.has_op(Op::GetElementPtr));
        let mut bytes = 0;
        unsafe { ompforge_offset_in_row(step.0, self.0, row_bytes, &mut bytes) }.then_some(bytes)
    }
}

impl Builder {
    /// Mentions a value in a way that the optimizer keeps and that emits no code.
    pub fn explicit_use(&self, value: Value) {
        let nothing = self.module().intrinsic("llvm.donothing", &[]);
        unsafe { ompforge_explicit_use(self.raw(), nothing.0.0, value.0) }
    }
}
