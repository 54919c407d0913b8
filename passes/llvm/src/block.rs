//! Basic blocks.

use crate::sys::core::*;
use crate::{Block, Function, Op, Value, shim};

impl Block {
    pub(crate) fn value(self) -> Value {
        Value(unsafe { LLVMBasicBlockAsValue(self.0) })
    }

    pub fn function(self) -> Function {
        Function(Value(unsafe { LLVMGetBasicBlockParent(self.0) }))
    }

    pub fn instructions(self) -> Vec<Value> {
        self.lazily().collect()
    }

    pub(crate) fn lazily(self) -> impl Iterator<Item = Value> {
        let first = Value::non_null(unsafe { LLVMGetFirstInstruction(self.0) });
        std::iter::successors(first, |each| each.next())
    }

    pub fn first(self) -> Value {
        self.lazily().next().expect("a terminator")
    }

    pub fn phis(self) -> Vec<Value> {
        self.lazily().take_while(|each| each.has_op(Op::Phi)).collect()
    }

    pub fn first_after_phis(self) -> Value {
        self.lazily().find(|each| !each.has_op(Op::Phi)).expect("a terminator")
    }

    pub fn terminator(self) -> Value {
        Value::non_null(unsafe { LLVMGetBasicBlockTerminator(self.0) }).expect("a terminator")
    }

    /// For a two-way branch, the successor on true comes first.
    pub fn successors(self) -> Vec<Block> {
        let end = self.terminator().0;
        (0..unsafe { LLVMGetNumSuccessors(end) })
            .map(|i| Block(unsafe { LLVMGetSuccessor(end, i) }))
            .collect()
    }

    pub fn predecessors(self) -> Vec<Block> {
        self.value().users().into_iter().filter(|user| user.is_instruction()).map(Value::block).collect()
    }

    /// Returns a block that runs exactly when control passes from here to `to`.
    pub fn split_edge(self, to: Block) -> Block {
        Block(unsafe { shim::ompforge_split_edge(self.0, to.0) })
    }

    /// The same for all the edges from here to `to`, of which a switch may have several.
    pub fn split_edges(self, to: Block) -> Block {
        Block(unsafe { shim::ompforge_split_edges(self.0, to.0) })
    }

    /// Sends the one edge to `old` to `new` instead. The caller completes the phis of `new`.
    pub fn redirect(self, old: Block, new: Block) {
        unsafe { shim::ompforge_remove_predecessor(old.0, self.0) };
        self.terminator().replace_operand(old.value(), new.value());
    }
}
