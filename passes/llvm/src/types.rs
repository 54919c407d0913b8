//! Types, and the constants that are made from them.

use crate::sys::LLVMTypeKind as Kind;
use crate::sys::core::*;
use crate::sys::prelude::LLVMContextRef;
use crate::{Type, Value};

impl Type {
    fn kind(self) -> Kind {
        unsafe { LLVMGetTypeKind(self.0) }
    }

    pub(crate) fn context(self) -> LLVMContextRef {
        unsafe { LLVMGetTypeContext(self.0) }
    }

    pub fn is_void(self) -> bool {
        self.kind() == Kind::LLVMVoidTypeKind
    }

    pub fn is_pointer(self) -> bool {
        self.kind() == Kind::LLVMPointerTypeKind
    }

    /// Whether this is `float` or `double`.
    pub fn is_float(self) -> bool {
        matches!(self.kind(), Kind::LLVMFloatTypeKind | Kind::LLVMDoubleTypeKind)
    }

    pub fn is_single(self) -> bool {
        self.kind() == Kind::LLVMFloatTypeKind
    }

    /// The width of an integer type.
    pub fn int_bits(self) -> Option<u32> {
        (self.kind() == Kind::LLVMIntegerTypeKind).then(|| unsafe { LLVMGetIntTypeWidth(self.0) })
    }

    /// The address space of a pointer type.
    pub fn address_space(self) -> Option<u32> {
        self.is_pointer().then(|| unsafe { LLVMGetPointerAddressSpace(self.0) })
    }

    /// The element type of an array type.
    pub fn element(self) -> Option<Type> {
        (self.kind() == Kind::LLVMArrayTypeKind).then(|| Type(unsafe { LLVMGetElementType(self.0) }))
    }

    /// The fields of a structure type. Other types have none.
    pub fn fields(self) -> Vec<Type> {
        let is_structure = self.kind() == Kind::LLVMStructTypeKind;
        let count = if is_structure { unsafe { LLVMCountStructElementTypes(self.0) } } else { 0 };
        (0..count).map(|index| Type(unsafe { LLVMStructGetTypeAtIndex(self.0, index) })).collect()
    }

    pub fn array(self, length: u64) -> Type {
        Type(unsafe { LLVMArrayType2(self.0, length) })
    }

    /// The type of functions that return `self`.
    pub fn function(self, parameters: &[Type]) -> Type {
        Type(unsafe { LLVMFunctionType(self.0, parameters.as_ptr() as _, parameters.len() as _, 0) })
    }

    /// An integer constant, truncated to this type.
    pub fn constant(self, value: u64) -> Value {
        let bits = self.int_bits().expect("an integer type").min(64);
        Value(unsafe { LLVMConstInt(self.0, value & (u64::MAX >> (64 - bits)), 0) })
    }

    pub fn zero(self) -> Value {
        Value(unsafe { LLVMConstNull(self.0) })
    }

    pub fn undef(self) -> Value {
        Value(unsafe { LLVMGetUndef(self.0) })
    }

    /// A constant of this named structure type.
    pub fn structure(self, fields: &[Value]) -> Value {
        Value(unsafe { LLVMConstNamedStruct(self.0, fields.as_ptr() as _, fields.len() as _) })
    }

    /// A constant array with elements of this type.
    pub fn array_constant(self, elements: &[Value]) -> Value {
        Value(unsafe { LLVMConstArray2(self.0, elements.as_ptr() as _, elements.len() as _) })
    }
}
