//! Builds straight-line code in front of an instruction, at that instruction's source position.

use crate::sys::core::*;
use crate::sys::prelude::LLVMBuilderRef;
use crate::{AtomicOrdering, AtomicRMWBinOp, Function, IntPredicate, Module, Op, Type, Value};
use crate::{c_string, shim};
use std::ffi::c_char;

pub(crate) const UNNAMED: *const c_char = c"".as_ptr();

pub struct Builder {
    builder: LLVMBuilderRef,
    next: Value,
}

macro_rules! binary {
    ($($name:ident => $op:ident),*) => {$(
        pub fn $name(&self, left: Value, right: Value) -> Value {
            self.binary(Op::$op, left, right)
        }
    )*};
}

macro_rules! comparisons {
    ($($name:ident => $predicate:ident),*) => {$(
        pub fn $name(&self, left: Value, right: Value) -> Value {
            self.compare(IntPredicate::$predicate, left, right)
        }
    )*};
}

impl Builder {
    pub fn before(next: Value) -> Builder {
        assert!(next.is_instruction());
        Builder { builder: unsafe { LLVMCreateBuilderInContext(next.ty().context()) }, next }
    }

    /// Builds right after an instruction, or after the last phi beside it.
    pub fn after(previous: Value) -> Builder {
        if previous.has_op(Op::Phi) {
            return Builder::before(previous.block().first_after_phis());
        }
        Builder::before(previous.next().expect("not a terminator"))
    }

    /// The instruction in front of which code is built.
    pub fn position(&self) -> Value {
        self.next
    }

    pub fn module(&self) -> Module {
        self.next.module()
    }

    /// Positions anew each time, since splitting a block moves `next`.
    pub(crate) fn raw(&self) -> LLVMBuilderRef {
        unsafe { shim::ompforge_position_builder(self.builder, self.next.0) };
        self.builder
    }

    pub fn i32(&self, value: u32) -> Value {
        self.module().int(32).constant(value.into())
    }

    pub fn i64(&self, value: u64) -> Value {
        self.module().int(64).constant(value)
    }

    pub fn bool(&self, value: bool) -> Value {
        self.module().int(1).constant(value.into())
    }

    pub fn binary(&self, op: Op, left: Value, right: Value) -> Value {
        assert_eq!(left.ty(), right.ty());
        Value(unsafe { LLVMBuildBinOp(self.raw(), op.into(), left.0, right.0, UNNAMED) })
    }

    binary!(add => Add, sub => Sub, mul => Mul, udiv => UDiv, urem => URem);
    binary!(and => And, or => Or, xor => Xor, shl => Shl, lshr => LShr);

    /// A sum that is poison if it leaves the range of the signed or the unsigned type.
    pub fn add_in_range(&self, left: Value, right: Value, signed: bool) -> Value {
        let sum = self.add(left, right);
        if sum.is_instruction() {
            unsafe { (LLVMSetNUW(sum.0, 1), LLVMSetNSW(sum.0, signed.into())) };
        }
        sum
    }

    pub fn compare(&self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        assert_eq!(left.ty(), right.ty());
        Value(unsafe { LLVMBuildICmp(self.raw(), predicate.into(), left.0, right.0, UNNAMED) })
    }

    comparisons!(eq => EQ, ne => NE, ult => ULT, ule => ULE, slt => SLT);

    pub fn is_zero(&self, value: Value) -> Value {
        self.eq(value, value.ty().zero())
    }

    pub fn not(&self, value: Value) -> Value {
        Value(unsafe { LLVMBuildNot(self.raw(), value.0, UNNAMED) })
    }

    pub fn negate(&self, value: Value) -> Value {
        let build = if value.ty().is_float() { LLVMBuildFNeg } else { LLVMBuildNeg };
        Value(unsafe { build(self.raw(), value.0, UNNAMED) })
    }

    pub fn freeze(&self, value: Value) -> Value {
        Value(unsafe { LLVMBuildFreeze(self.raw(), value.0, UNNAMED) })
    }

    pub fn select(&self, condition: Value, yes: Value, no: Value) -> Value {
        assert_eq!(yes.ty(), no.ty());
        Value(unsafe { LLVMBuildSelect(self.raw(), condition.0, yes.0, no.0, UNNAMED) })
    }

    pub fn umin(&self, left: Value, right: Value) -> Value {
        self.intrinsic("llvm.umin", &[left.ty()], &[left, right])
    }

    pub fn umax(&self, left: Value, right: Value) -> Value {
        self.intrinsic("llvm.umax", &[left.ty()], &[left, right])
    }

    /// `left - right`, or zero if that would be negative.
    pub fn saturating_sub(&self, left: Value, right: Value) -> Value {
        self.intrinsic("llvm.usub.sat", &[left.ty()], &[left, right])
    }

    pub fn cast(&self, op: Op, value: Value, to: Type) -> Value {
        Value(unsafe { LLVMBuildCast(self.raw(), op.into(), value.0, to.0, UNNAMED) })
    }

    /// Zero-extends or truncates an integer.
    pub fn resize(&self, value: Value, to: Type) -> Value {
        Value(unsafe { LLVMBuildIntCast2(self.raw(), value.0, to.0, 0, UNNAMED) })
    }

    pub fn widen(&self, value: Value) -> Value {
        self.resize(value, self.module().int(64))
    }

    pub fn narrow(&self, value: Value) -> Value {
        self.resize(value, self.module().int(32))
    }

    /// Converts between address spaces, or between a pointer and an integer, as the types ask.
    pub fn convert(&self, value: Value, to: Type) -> Value {
        match (value.ty().is_pointer(), to.is_pointer()) {
            _ if value.ty() == to => value,
            (true, true) => self.cast(Op::AddrSpaceCast, value, to),
            (true, false) => self.cast(Op::PtrToInt, value, to),
            (false, true) => self.cast(Op::IntToPtr, value, to),
            (false, false) => self.cast(Op::BitCast, value, to),
        }
    }

    pub fn generic(&self, pointer: Value) -> Value {
        self.convert(pointer, self.module().pointer(0))
    }

    /// `pointer` plus an unsigned number of bytes.
    pub fn offset(&self, pointer: Value, bytes: Value) -> Value {
        let (byte, mut bytes) = (self.module().int(8), self.widen(bytes));
        Value(unsafe { LLVMBuildGEP2(self.raw(), byte.0, pointer.0, &mut bytes.0, 1, UNNAMED) })
    }

    /// `pointer` plus an unsigned number of elements.
    pub fn element(&self, pointer: Value, index: Value, element_bytes: u64) -> Value {
        self.offset(pointer, self.mul(self.widen(index), self.i64(element_bytes)))
    }

    /// A stack slot in the entry block, in the target's stack address space.
    pub fn local(&self, ty: Type, alignment: u32) -> Value {
        let entry = Builder::before(self.next.function().entry().first());
        let slot = Value(unsafe { LLVMBuildAlloca(entry.raw(), ty.0, UNNAMED) });
        slot.set_alignment(slot.alignment().max(alignment));
        slot
    }

    /// Stack memory taken right here.
    pub fn local_bytes(&self, count: Value, alignment: u32) -> Value {
        let slot =
            Value(unsafe { LLVMBuildArrayAlloca(self.raw(), self.module().int(8).0, count.0, UNNAMED) });
        slot.set_alignment(alignment);
        slot
    }

    pub fn load(&self, ty: Type, pointer: Value) -> Value {
        Value(unsafe { LLVMBuildLoad2(self.raw(), ty.0, pointer.0, UNNAMED) })
    }

    pub fn store(&self, value: Value, pointer: Value) -> Value {
        Value(unsafe { LLVMBuildStore(self.raw(), value.0, pointer.0) })
    }

    pub fn copy_bytes(&self, to: Value, from: Value, bytes: Value) {
        self.intrinsic(
            "llvm.memcpy",
            &[to.ty(), from.ty(), bytes.ty()],
            &[to, from, bytes, self.bool(false)],
        );
    }

    pub fn copy_aligned(&self, to: Value, from: Value, bytes: Value, alignment: u32) {
        unsafe { LLVMBuildMemCpy(self.raw(), to.0, alignment, from.0, alignment, bytes.0) };
    }

    /// A relaxed atomic load. `scope` names the threads that it is atomic among.
    pub fn atomic_load(&self, ty: Type, pointer: Value, scope: &str) -> Value {
        let load = self.load(ty, pointer);
        unsafe { LLVMSetOrdering(load.0, AtomicOrdering::Monotonic.into()) };
        scoped(load, scope)
    }

    /// A relaxed read-modify-write. Returns the old value.
    pub fn atomic(&self, op: AtomicRMWBinOp, pointer: Value, value: Value, scope: &str) -> Value {
        let relaxed = AtomicOrdering::Monotonic.into();
        scoped(
            Value(unsafe { LLVMBuildAtomicRMW(self.raw(), op.into(), pointer.0, value.0, relaxed, 0) }),
            scope,
        )
    }

    /// A relaxed compare-and-swap of an integer. Returns the old value.
    pub fn compare_and_swap(&self, pointer: Value, expected: Value, new: Value, scope: &str) -> Value {
        let relaxed = || AtomicOrdering::Monotonic.into();
        let pair = unsafe {
            LLVMBuildAtomicCmpXchg(self.raw(), pointer.0, expected.0, new.0, relaxed(), relaxed(), 0)
        };
        Value(unsafe { LLVMBuildExtractValue(self.raw(), scoped(Value(pair), scope).0, 0, UNNAMED) })
    }

    pub fn fence(&self, ordering: AtomicOrdering, scope: &str) {
        scoped(Value(unsafe { LLVMBuildFence(self.raw(), ordering.into(), 0, UNNAMED) }), scope);
    }

    pub fn call(&self, function: Function, arguments: &[Value]) -> Value {
        let call = self.call_pointer(function.ty(), function.0, arguments);
        unsafe { LLVMSetInstructionCallConv(call.0, function.calling_convention()) };
        call
    }

    pub fn call_pointer(&self, ty: Type, callee: Value, arguments: &[Value]) -> Value {
        let (list, count) = (arguments.as_ptr() as _, arguments.len() as _);
        Value(unsafe { LLVMBuildCall2(self.raw(), ty.0, callee.0, list, count, UNNAMED) })
    }

    /// Inline assembly with no operands, across which no access to memory moves.
    pub fn ordered_assembly(&self, text: &str) {
        let (ty, clobbers) = (self.module().function_type("v"), "~{memory}");
        let dialect = crate::sys::LLVMInlineAsmDialect::LLVMInlineAsmDialectATT;
        let [(text, length), (clobbers, count)] =
            [text, clobbers].map(|each| (each.as_ptr() as _, each.len()));
        let assembly = unsafe { LLVMGetInlineAsm(ty.0, text, length, clobbers, count, 1, 0, dialect, 0) };
        self.call_pointer(ty, Value(assembly), &[]);
    }

    pub fn intrinsic(&self, name: &str, overloads: &[Type], arguments: &[Value]) -> Value {
        self.call(self.module().intrinsic(name, overloads), arguments)
    }

    /// A phi with no edges yet, at the top of this block.
    pub fn phi(&self, ty: Type) -> Value {
        Value(unsafe { LLVMBuildPhi(Builder::before(self.next.block().first()).raw(), ty.0, UNNAMED) })
    }

    /// Inserts a copy of an instruction.
    pub fn copy(&self, instruction: Value) -> Value {
        let copy = Value(unsafe { LLVMInstructionClone(instruction.0) });
        unsafe { LLVMInsertIntoBuilder(self.raw(), copy.0) };
        copy
    }
}

fn scoped(atomic: Value, scope: &str) -> Value {
    unsafe { shim::ompforge_set_sync_scope(atomic.0, c_string(scope).as_ptr()) };
    atomic
}

impl Drop for Builder {
    fn drop(&mut self) {
        unsafe { LLVMDisposeBuilder(self.builder) }
    }
}
