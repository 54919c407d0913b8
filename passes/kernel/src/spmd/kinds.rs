//! Which threads must run each instruction of a sequential part.

use ompforge_llvm::{Function, Op, Uses, Value};
use ompforge_openmp::{Effects, Marker, Program};
use std::collections::HashSet;

/// What an instruction in a sequential part does.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Pure,
    /// Reads memory that threads share.
    Read,
    /// Must happen once for the team.
    Effect,
    /// Must happen in every thread. It may also read shared memory.
    EveryThread {
        reads: bool,
    },
}

pub struct Classifier<'a> {
    program: &'a Program,
    /// Pointers that may lead into a thread's own stack.
    private: HashSet<Value>,
    /// Those of them that lead nowhere else.
    only_private: HashSet<Value>,
}

impl<'a> Classifier<'a> {
    pub fn new(program: &'a Program, function: Function) -> Self {
        let objects: Vec<Uses> = function.with_op(Op::Alloca).into_iter().map(Uses::of).collect();
        let private = objects.iter().flat_map(|uses| &uses.derived).copied().collect();
        let only_private =
            objects.iter().filter(|uses| !uses.mixed).flat_map(|uses| &uses.derived).copied().collect();
        Classifier { program, private, only_private }
    }

    pub fn kind(&self, instruction: Value) -> Kind {
        let effects = self.program.effects(instruction);
        let reads = effects.contains(Effects::READS);
        let never_returns = instruction.next().is_some_and(|next| next.has_op(Op::Unreachable));
        let written = instruction
            .address()
            .or_else(|| instruction.is_memory_intrinsic().then(|| instruction.operand(0)));
        let is_own = |pointer: Value| {
            self.only_private.contains(&pointer) || pointer.underlying_object().has_op(Op::Alloca)
        };
        let writes_own_stack = instruction.may_write() && written.is_some_and(is_own);
        let derives_private = instruction.ty().is_pointer() && self.private.contains(&instruction);
        if never_returns {
            // Threads that skipped the call would run into undefined behaviour.
            Kind::EveryThread { reads: true }
        } else if effects.contains(Effects::WRITES) && !writes_own_stack {
            Kind::Effect
        } else if writes_own_stack || derives_private || is_structural(instruction) {
            Kind::EveryThread { reads }
        } else if reads {
            Kind::Read
        } else {
            Kind::Pure
        }
    }
}

fn is_structural(instruction: Value) -> bool {
    let is_note = instruction.callee().is_some_and(|callee| callee.is_intrinsic()) && instruction.may_write();
    instruction.has_op(Op::Phi)
        || instruction.next().is_none()
        || is_note
        || Marker::of(instruction).is_some()
}
