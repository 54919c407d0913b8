//! What every value offers, be it an instruction, an argument or a constant.

use crate::sys::core::*;
use crate::sys::prelude::LLVMValueRef;
use crate::{Function, Global, Op, Type, Value, linked_list, shim, string_from};
use std::fmt;

impl Value {
    pub(crate) fn non_null(raw: LLVMValueRef) -> Option<Value> {
        (!raw.is_null()).then_some(Value(raw))
    }

    pub(crate) fn is(self, test: unsafe extern "C" fn(LLVMValueRef) -> LLVMValueRef) -> bool {
        !unsafe { test(self.0) }.is_null()
    }

    pub fn ty(self) -> Type {
        Type(unsafe { LLVMTypeOf(self.0) })
    }

    pub fn name(self) -> String {
        let mut length = 0;
        unsafe { string_from(LLVMGetValueName2(self.0, &mut length), length) }
    }

    pub fn set_name(self, name: &str) {
        unsafe { LLVMSetValueName2(self.0, name.as_ptr().cast(), name.len()) }
    }

    pub fn is_instruction(self) -> bool {
        self.is(LLVMIsAInstruction)
    }

    pub fn is_argument(self) -> bool {
        self.is(LLVMIsAArgument)
    }

    pub fn is_constant(self) -> bool {
        self.is(LLVMIsAConstant)
    }

    /// Whether this is `undef` or `poison`.
    pub fn is_undefined(self) -> bool {
        self.is(LLVMIsAUndefValue)
    }

    pub fn is_zero(self) -> bool {
        self.is_constant() && unsafe { LLVMIsNull(self.0) != 0 }
    }

    pub fn is_inline_assembly(self) -> bool {
        self.is(LLVMIsAInlineAsm)
    }

    pub fn as_function(self) -> Option<Function> {
        self.is(LLVMIsAFunction).then_some(Function(self))
    }

    pub fn as_global(self) -> Option<Global> {
        self.is(LLVMIsAGlobalVariable).then_some(Global(self))
    }

    pub fn is_global_alias(self) -> bool {
        self.is(LLVMIsAGlobalAlias)
    }

    /// What an alias stands for, unless a linker may replace it. Any other value is itself.
    pub fn resolve_alias(self) -> Value {
        if self.is_global_alias() && !unsafe { shim::ompforge_is_interposable(self.0) } {
            return Value(unsafe { LLVMAliasGetAliasee(self.0) }).resolve_alias();
        }
        self
    }

    /// The sign-extended value of an integer constant of at most 64 bits.
    pub fn as_int(self) -> Option<i64> {
        let fits = self.is(LLVMIsAConstantInt) && self.ty().int_bits()? <= 64;
        fits.then(|| unsafe { LLVMConstIntGetSExtValue(self.0) })
    }

    pub fn as_float(self) -> Option<f64> {
        self.is(LLVMIsAConstantFP).then(|| unsafe { LLVMConstRealGetDouble(self.0, &mut 0) })
    }

    /// The contents of a constant array of bytes.
    pub fn as_bytes(self) -> Option<Vec<u8>> {
        let mut length = 0;
        (self.is(LLVMIsAConstantDataArray) && unsafe { LLVMIsConstantString(self.0) } != 0).then(|| unsafe {
            let start = LLVMGetAsString(self.0, &mut length);
            std::slice::from_raw_parts(start.cast(), length).to_vec()
        })
    }

    /// A field or element of a constant aggregate.
    pub fn element(self, index: u32) -> Option<Value> {
        self.is_constant().then(|| Value::non_null(unsafe { LLVMGetAggregateElement(self.0, index) }))?
    }

    /// The opcode of an instruction or a constant expression.
    pub fn op(self) -> Option<Op> {
        let code = if self.is_instruction() {
            unsafe { LLVMGetInstructionOpcode(self.0) }
        } else {
            self.is(LLVMIsAConstantExpr).then(|| unsafe { LLVMGetConstOpcode(self.0) })?
        };
        Some(match Op::from(code) {
            // It gives the same number, and only promises that no pointer is made from that.
            #[cfg(any(feature = "llvm22", feature = "llvm23"))]
            Op::PtrToAddr => Op::PtrToInt,
            op => op,
        })
    }

    pub fn has_op(self, op: Op) -> bool {
        self.op() == Some(op)
    }

    /// The operands of an instruction or constant. Globals and functions count as having none.
    pub fn operands(self) -> Vec<Value> {
        if !self.is(LLVMIsAUser) || self.is(LLVMIsAGlobalValue) {
            return Vec::new();
        }
        let count = unsafe { LLVMGetNumOperands(self.0) } as u32;
        (0..count).map(|index| Value(unsafe { LLVMGetOperand(self.0, index) })).collect()
    }

    pub fn operand(self, index: usize) -> Value {
        assert!(self.is(LLVMIsAUser) && index < unsafe { LLVMGetNumOperands(self.0) } as usize);
        Value(unsafe { LLVMGetOperand(self.0, index as u32) })
    }

    pub fn set_operand(self, index: usize, value: Value) {
        assert_eq!(self.operand(index).ty(), value.ty());
        unsafe { LLVMSetOperand(self.0, index as u32, value.0) }
    }

    pub fn replace_operand(self, old: Value, new: Value) {
        for (index, _) in self.operands().into_iter().enumerate().filter(|&(_, operand)| operand == old) {
            self.set_operand(index, new);
        }
    }

    /// One entry for each use.
    pub fn users(self) -> Vec<Value> {
        let uses = linked_list(unsafe { LLVMGetFirstUse(self.0) }, LLVMGetNextUse);
        uses.into_iter().map(|each| Value(unsafe { LLVMGetUser(each) })).collect()
    }

    pub fn is_unused(self) -> bool {
        unsafe { LLVMGetFirstUse(self.0) }.is_null()
    }

    pub fn replace_uses(self, new: Value) {
        assert_eq!(self.ty(), new.ty());
        if self != new {
            unsafe { LLVMReplaceAllUsesWith(self.0, new.0) }
        }
    }

    /// The allocation that a pointer is derived from by offsets and casts.
    pub fn underlying_object(self) -> Value {
        Value(unsafe { shim::ompforge_underlying_object(self.0) })
    }

    /// Looks through the given one-operand conversions.
    pub fn strip(self, conversions: &[Op]) -> Value {
        match self.op() {
            Some(op) if conversions.contains(&op) => self.operand(0).strip(conversions),
            _ => self,
        }
    }

    /// The alignment of a global, an alloca or a memory access.
    pub fn alignment(self) -> u32 {
        unsafe { LLVMGetAlignment(self.0) }
    }

    pub fn set_alignment(self, bytes: u32) {
        unsafe { LLVMSetAlignment(self.0, bytes) }
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        unsafe {
            let text = LLVMPrintValueToString(self.0);
            let written = out.write_str(std::ffi::CStr::from_ptr(text).to_string_lossy().trim());
            LLVMDisposeMessage(text);
            written
        }
    }
}
