//! Structured control flow for the [`Builder`]. Each construct splits the block at the builder's
//! position, and leaves the builder after the construct.

use crate::builder::UNNAMED;
use crate::sys::core::*;
use crate::{Block, Builder, Function, Value};

impl Builder {
    pub fn if_then(&self, condition: Value, then: impl FnOnce(&Builder)) {
        let head = self.position().block();
        let join = self.position().split_before();
        let arm = new_block(join, join);
        branch(head, condition, arm, join);
        then(&self.in_block(arm));
    }

    /// Returns the values of the arm that ran.
    pub fn if_else<const N: usize>(
        &self,
        condition: Value,
        then: impl FnOnce(&Builder) -> [Value; N],
        otherwise: impl FnOnce(&Builder) -> [Value; N],
    ) -> [Value; N] {
        let head = self.position().block();
        let join = self.position().split_before();
        let (yes, no) = (new_block(join, join), new_block(join, join));
        branch(head, condition, yes, no);
        let (yes, no) = (self.in_block(yes), self.in_block(no));
        let (yes_values, no_values) = (then(&yes), otherwise(&no));
        std::array::from_fn(|index| {
            let phi = self.phi(yes_values[index].ty());
            phi.add_incoming(yes_values[index], yes.position().block());
            phi.add_incoming(no_values[index], no.position().block());
            phi
        })
    }

    /// Runs `body` until it returns false with its next state. Returns the last such state.
    pub fn repeat<const N: usize>(
        &self,
        start: [Value; N],
        body: impl FnOnce(&Builder, [Value; N]) -> (Value, [Value; N]),
    ) -> [Value; N] {
        let head = self.position().block();
        let exit = self.position().split_before();
        let header = head.terminator().split_before();
        let inside = self.in_block(header);
        let state = start.map(|value| inside.phi(value.ty()));
        let (again, next) = body(&inside, state);
        let latch = inside.position().block();
        for index in 0..N {
            state[index].add_incoming(start[index], head);
            state[index].add_incoming(next[index], latch);
        }
        branch(latch, again, header, exit);
        next
    }

    /// A loop that is tested at its top.
    pub fn while_true(&self, condition: impl FnOnce(&Builder) -> Value, body: impl FnOnce(&Builder)) {
        let head = self.position().block();
        let exit = self.position().split_before();
        let header = head.terminator().split_before();
        let (test, inside) = (self.in_block(header), new_block(exit, header));
        let holds = condition(&test);
        branch(test.position().block(), holds, inside, exit);
        body(&self.in_block(inside));
    }

    /// Like [`Builder::repeat`], for a loop that is not worth the registers of unrolling.
    pub fn repeat_rolled<const N: usize>(
        &self,
        start: [Value; N],
        body: impl FnOnce(&Builder, [Value; N]) -> (Value, [Value; N]),
    ) -> [Value; N] {
        let last = self.repeat(start, body);
        self.position().block().predecessors()[0].terminator().set_loop_hint("llvm.loop.unroll.count", 1);
        last
    }

    /// Runs `body` for `first`, `first + step` and so on while below `end`, which must leave room for a step.
    pub fn for_range(&self, first: Value, end: Value, step: Value, body: impl FnOnce(&Builder, Value)) {
        self.if_then(self.ult(first, end), |b| {
            b.repeat_rolled([first], |b, [index]| {
                body(b, index);
                let next = b.add(index, step);
                (b.ult(next, end), [next])
            });
        });
    }

    /// Leaves a function that returns nothing.
    pub fn return_if(&self, condition: Value, first: impl FnOnce(&Builder)) {
        self.if_then(condition, |b| {
            first(b);
            let jump = b.position();
            unsafe { LLVMBuildRetVoid(b.raw()) };
            jump.erase();
        });
    }

    /// Runs `version` in place of the rest of a function that returns nothing, if `condition` holds. It is erased.
    pub fn return_from(&self, condition: Value, version: Function, arguments: &[Value]) {
        version.set_calling_convention(0);
        let mut call = None;
        self.return_if(condition, |b| call = Some(b.call(version, arguments)));
        assert!(call.is_some_and(Value::inline));
        version.erase();
    }

    /// Builds in a block that holds only a jump, at this builder's source position.
    fn in_block(&self, block: Block) -> Builder {
        let jump = block.terminator();
        unsafe {
            let here = LLVMGetCurrentDebugLocation2(self.raw());
            crate::sys::debuginfo::LLVMInstructionSetDebugLoc(jump.0, here);
        }
        Builder::before(jump)
    }
}

/// A block placed in front of `next` that jumps to `target`.
fn new_block(next: Block, target: Block) -> Block {
    let context = next.value().ty().context();
    unsafe {
        let block = LLVMInsertBasicBlockInContext(context, next.0, UNNAMED);
        let raw = LLVMCreateBuilderInContext(context);
        LLVMPositionBuilderAtEnd(raw, block);
        LLVMBuildBr(raw, target.0);
        LLVMDisposeBuilder(raw);
        Block(block)
    }
}

/// Replaces the jump that ends `block`.
fn branch(block: Block, condition: Value, yes: Block, no: Block) {
    let jump = block.terminator();
    unsafe { LLVMBuildCondBr(Builder::before(jump).raw(), condition.0, yes.0, no.0) };
    jump.erase();
}

impl Block {
    /// Replaces its terminator. The caller mends the phis on both sides.
    pub fn end_with_jump(self, to: Block) {
        let end = self.terminator();
        unsafe { LLVMBuildBr(Builder::before(end).raw(), to.0) };
        end.erase();
    }

    /// Makes the jump that ends it go to `past` unless `condition` holds. The caller completes the phis there.
    pub fn skip_unless(self, condition: Value, past: Block) {
        branch(self, condition, self.successors()[0], past);
    }
}

impl Value {
    /// Of a terminator. The caller mends the phis on both sides.
    pub fn replace_successor(self, old: Block, new: Block) {
        self.replace_operand(old.value(), new.value());
    }

    /// Runs the instructions from `self` to `last`, in one block, only if `condition` holds.
    /// Nothing after `last` may use their values.
    pub fn guard_through(self, last: Value, condition: Value) {
        let head = self.block();
        self.split_before();
        head.skip_unless(condition, last.next().expect("not a terminator").split_before());
    }
}
