//! What a [`Value`] offers when it is an instruction.

use crate::sys::core::*;
use crate::{Block, FloatPredicate, Function, IntPredicate, Module, Op, Type, Value, c_string, shim};

impl Value {
    pub fn block(self) -> Block {
        assert!(self.is_instruction(), "{self:?} is no instruction");
        Block(unsafe { LLVMGetInstructionParent(self.0) })
    }

    pub fn function(self) -> Function {
        self.block().function()
    }

    pub fn module(self) -> Module {
        self.function().module()
    }

    pub fn next(self) -> Option<Value> {
        Value::non_null(unsafe { LLVMGetNextInstruction(self.0) })
    }

    pub fn previous(self) -> Option<Value> {
        Value::non_null(unsafe { LLVMGetPreviousInstruction(self.0) })
    }

    /// The instructions that can run right before this one.
    pub fn predecessors(self) -> Vec<Value> {
        let in_blocks = || self.block().predecessors().into_iter().map(Block::terminator).collect();
        self.previous().map_or_else(in_blocks, |previous| vec![previous])
    }

    pub fn erase(self) {
        assert!(self.is_unused(), "{self:?} is still used");
        unsafe { LLVMInstructionEraseFromParent(self.0) }
    }

    pub fn replace_and_erase(self, new: Value) {
        self.replace_uses(new);
        self.erase();
    }

    pub fn move_before(self, next: Value) {
        unsafe { shim::ompforge_move_before(self.0, next.0) }
    }

    /// Starts a new block at this instruction. The old block keeps its predecessors.
    pub fn split_before(self) -> Block {
        Block(unsafe { shim::ompforge_split_before(self.0) })
    }

    pub fn may_read(self) -> bool {
        unsafe { shim::ompforge_may_read(self.0) }
    }

    pub fn may_write(self) -> bool {
        unsafe { shim::ompforge_may_write(self.0) }
    }

    /// Whether running it where it would not have run changes nothing.
    pub fn is_speculatable(self) -> bool {
        unsafe { shim::ompforge_is_speculatable(self.0) }
    }

    /// Whether this is an atomic or volatile access, or a fence.
    pub fn is_ordered(self) -> bool {
        unsafe { shim::ompforge_is_ordered(self.0) }
    }

    pub fn set_volatile(self) {
        unsafe { LLVMSetVolatile(self.0, 1) }
    }

    pub fn drop_poison_flags(self) {
        unsafe { shim::ompforge_drop_poison_flags(self.0) }
    }

    /// Attaches, or with `false` removes, metadata that carries no data.
    pub fn set_tag(self, tag: &str, present: bool) {
        let context = self.ty().context();
        unsafe {
            let empty = LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, std::ptr::null_mut(), 0));
            LLVMSetMetadata(self.0, self.tag_id(tag), if present { empty } else { std::ptr::null_mut() });
        }
    }

    pub fn has_tag(self, tag: &str) -> bool {
        !unsafe { LLVMGetMetadata(self.0, self.tag_id(tag)) }.is_null()
    }

    fn tag_id(self, tag: &str) -> u32 {
        unsafe { LLVMGetMDKindIDInContext(self.ty().context(), tag.as_ptr().cast(), tag.len() as _) }
    }

    /// Replaces the hints on a loop's back edge with this one.
    pub fn set_loop_hint(self, name: &str, number: u32) {
        unsafe { shim::ompforge_set_loop_hint(self.0, c_string(name).as_ptr(), number) }
    }

    /// The value of a loop's hint, on its back edge. One that holds no number is true.
    pub fn loop_flag(self, name: &str) -> Option<bool> {
        let value = unsafe { shim::ompforge_loop_flag(self.0, c_string(name).as_ptr()) };
        (value >= 0).then_some(value > 0)
    }

    pub fn int_predicate(self) -> Option<IntPredicate> {
        self.has_op(Op::ICmp).then(|| IntPredicate::from(unsafe { LLVMGetICmpPredicate(self.0) }))
    }

    pub fn float_predicate(self) -> Option<FloatPredicate> {
        self.has_op(Op::FCmp).then(|| FloatPredicate::from(unsafe { LLVMGetFCmpPredicate(self.0) }))
    }

    /// The type that an alloca holds.
    pub fn allocated_type(self) -> Type {
        assert!(self.has_op(Op::Alloca));
        Type(unsafe { LLVMGetAllocatedType(self.0) })
    }

    /// The size of an alloca, if it is constant.
    pub fn allocated_bytes(self) -> Option<u64> {
        self.module().size_of(self.allocated_type()).checked_mul(self.operand(0).as_int()? as u64)
    }

    /// The type that a `getelementptr` steps over.
    pub fn stepped_type(self) -> Type {
        assert!(self.has_op(Op::GetElementPtr));
        Type(unsafe { LLVMGetGEPSourceElementType(self.0) })
    }

    /// The address that a load, store or atomic operation touches.
    pub fn address(self) -> Option<Value> {
        match self.op()? {
            Op::Load | Op::AtomicRMW | Op::AtomicCmpXchg => Some(self.operand(0)),
            Op::Store => Some(self.operand(1)),
            _ => None,
        }
    }

    /// Whether this is a `br`, with or without a condition.
    pub fn is_branch(self) -> bool {
        #[cfg(feature = "llvm23")]
        return self.has_op(Op::UncondBr) || self.has_op(Op::CondBr);
        #[cfg(not(feature = "llvm23"))]
        return self.has_op(Op::Br);
    }

    /// The condition of a two-way branch.
    pub fn condition(self) -> Option<Value> {
        (self.is_branch() && self.operands().len() == 3).then(|| self.operand(0))
    }

    pub fn set_condition(self, condition: Value) {
        assert!(self.condition().is_some());
        self.set_operand(0, condition);
    }

    /// A phi's values, each with the block that it comes from.
    pub fn incoming(self) -> Vec<(Value, Block)> {
        assert!(self.has_op(Op::Phi));
        let edge =
            |i| unsafe { (Value(LLVMGetIncomingValue(self.0, i)), Block(LLVMGetIncomingBlock(self.0, i))) };
        (0..unsafe { LLVMCountIncoming(self.0) }).map(edge).collect()
    }

    pub fn incoming_from(self, block: Block) -> Option<Value> {
        self.incoming().into_iter().find(|&(_, from)| from == block).map(|(value, _)| value)
    }

    pub fn add_incoming(self, mut value: Value, mut from: Block) {
        unsafe { LLVMAddIncoming(self.0, &mut value.0, &mut from.0, 1) }
    }
}

/// Calls.
impl Value {
    pub fn is_call(self) -> bool {
        matches!(self.op(), Some(Op::Call | Op::Invoke | Op::CallBr))
    }

    /// Whether the back end may, or must, make it a jump.
    pub fn is_tail_call(self) -> bool {
        self.has_op(Op::Call) && unsafe { LLVMIsTailCall(self.0) } != 0
    }

    /// Gives a call an attribute such as `cold`.
    pub fn add_call_flag(self, flag: &str) {
        let flag = unsafe { LLVMCreateEnumAttribute(self.ty().context(), crate::function::flag_id(flag), 0) };
        unsafe { LLVMAddCallSiteAttribute(self.0, crate::sys::LLVMAttributeFunctionIndex, flag) }
    }

    /// Calls a copy of the callee instead.
    pub fn set_callee(self, copy: Function) {
        self.set_operand(self.operands().len() - 1, copy.value());
    }

    pub fn clear_tail_mark(self) {
        if self.has_op(Op::Call) {
            unsafe { LLVMSetTailCall(self.0, 0) }
        }
    }

    pub fn called_value(self) -> Value {
        assert!(self.is_call());
        Value(unsafe { LLVMGetCalledValue(self.0) })
    }

    /// The function that a direct call names.
    pub fn callee(self) -> Option<Function> {
        self.is_call().then(|| self.called_value().resolve_alias().as_function())?
    }

    pub fn callee_starts_with(self, prefix: &str) -> bool {
        self.callee().is_some_and(|callee| callee.name().starts_with(prefix))
    }

    pub fn called_type(self) -> Type {
        assert!(self.is_call());
        Type(unsafe { LLVMGetCalledFunctionType(self.0) })
    }

    pub fn arguments(self) -> Vec<Value> {
        assert!(self.is_call());
        (0..unsafe { LLVMGetNumArgOperands(self.0) } as usize).map(|index| self.operand(index)).collect()
    }

    /// Returns false, and changes nothing, when LLVM cannot inline the call.
    #[must_use]
    pub fn inline(self) -> bool {
        let Some(callee) = self.callee() else { return false };
        self.set_operand(self.operands().len() - 1, callee.value());
        unsafe { shim::ompforge_inline(self.0) }
    }

    /// Calls `target` instead, and forgets what was known about the old callee.
    pub fn retarget(self, target: Function) {
        assert_eq!(self.called_type(), target.ty());
        unsafe { shim::ompforge_retarget_call(self.0, target.value().0) }
    }

    /// Turns an indirect call into a choice between direct calls of all its possible targets.
    /// Returns false, and changes nothing, when a target's type does not fit the call.
    pub fn call_directly(self, targets: &[Function]) -> bool {
        let fits = |target: &Function| unsafe { shim::ompforge_can_call_directly(self.0, target.value().0) };
        let Some((last, others)) = targets.split_last().filter(|_| targets.iter().all(fits)) else {
            return false;
        };
        for target in others {
            unsafe { shim::ompforge_call_directly_if_equal(self.0, target.value().0) }
        }
        unsafe { shim::ompforge_call_directly(self.0, last.value().0) }
        true
    }
}
