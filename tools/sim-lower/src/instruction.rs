//! Questions about an instruction.

use std::iter::successors;

use crate::api::{Block, Value, opcode, ordering};
use crate::ir::{self, counted};

impl Value {
    /// Whether it calls that intrinsic, of whatever types.
    pub fn calls(self, intrinsic: &str) -> bool {
        let name = self.as_call().map(|call| call.callee().name()).unwrap_or_default();
        name.strip_prefix(intrinsic).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    }

    pub fn is_atomic(self) -> bool {
        match self.opcode() {
            opcode::LOAD | opcode::STORE => self.ordering() != ordering::NOT_ATOMIC,
            code => matches!(code, opcode::ATOMIC_RMW | opcode::CMPXCHG),
        }
    }

    pub fn is_atomic_or_volatile(self) -> bool {
        self.is_atomic() || matches!(self.opcode(), opcode::LOAD | opcode::STORE) && self.is_volatile() != 0
    }

    /// The `alloca` that a pointer plainly points into.
    pub fn local(self) -> Option<Value> {
        match self.as_instruction()?.opcode() {
            opcode::ALLOCA => Some(self),
            opcode::GEP | opcode::ADDRSPACE_CAST => self.operand(0).local(),
            _ => None,
        }
    }

    /// A phi's values, with the blocks that they come from.
    pub fn incoming(self) -> Vec<(Value, Block)> {
        (0..self.operand_count()).map(|index| (self.operand(index), self.incoming_block(index))).collect()
    }

    pub fn text(self) -> String {
        // To print it in its place, LLVM would first number the whole module.
        let copy = self.detached_copy();
        let text = ir::string(copy.print());
        copy.delete();
        text
    }

    /// `file:line`
    pub fn source_line(self) -> Option<String> {
        (self.line() != 0).then(|| format!("{}:{}", counted(|length| self.file(length)), self.line()))
    }

    /// An access that the optimizer has moved or merged has no line. What it loads or stores may have one.
    pub fn nearest_with_line(self) -> Option<Value> {
        const MOST_STEPS: usize = 4;
        let step = |value: &Value| match self.opcode() {
            opcode::STORE => (value.operand_count() > 0).then(|| value.operand(0).as_instruction())?,
            _ => value.users().pop(),
        };
        successors(Some(self), step).take(MOST_STEPS).find(|value| value.line() != 0)
    }

    pub fn replace_and_erase(self, with: Value) {
        if self.first_use().is_some() {
            self.replace_uses(with);
        }
        self.erase();
    }
}
