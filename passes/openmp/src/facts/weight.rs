//! A rough measure of how many registers some code wants, and of how long it runs.

use crate::Program;
use crate::effects::is_programs_own;
use ompforge_gpu::is_math_library;
use ompforge_llvm::{Function, Op, Value, has_cycle};
use std::collections::HashMap;

/// Math wrappers call the library, which calls an intrinsic.
const CALL_DEPTH: u32 = 3;

/// Remembers what it has found in callees.
#[derive(Default)]
pub struct Scale {
    weights: HashMap<(Function, u32), Option<usize>>,
    loops: HashMap<Function, bool>,
}

/// The weight of the heaviest call in a finished kernel, other than of the passes' own helpers.
pub fn heaviest_call(function: Function) -> Option<usize> {
    let (mut scale, mut calls) =
        (Scale::default(), function.calls().into_iter().filter(|call| !call.callee_starts_with("ompforge")));
    calls.try_fold(0, |most, call| Some(scale.weigh([call])?.max(most)))
}

impl Scale {
    pub fn weigh(&mut self, instructions: impl IntoIterator<Item = Value>) -> Option<usize> {
        instructions.into_iter().map(|each| self.of_instruction(each, CALL_DEPTH)).sum()
    }

    fn of_instruction(&mut self, instruction: Value, depth: u32) -> Option<usize> {
        match instruction.op()? {
            // These become calls of routines with register needs of their own.
            Op::FDiv | Op::FRem => None,
            _ if instruction.callee_starts_with("llvm.sqrt")
                || instruction.callee_starts_with("llvm.nvvm.sqrt") =>
            {
                None
            }
            Op::Alloca => Some(0),
            Op::Call
                if instruction.callee_starts_with("llvm.lifetime.")
                    || instruction.callee_starts_with("__nvvm_reflect") =>
            {
                Some(0)
            }
            Op::Call if !instruction.callee_starts_with("llvm.") => {
                let key @ (callee, depth) = (instruction.callee()?, depth.checked_sub(1)?);
                let weight = self.weights.get(&key).copied().unwrap_or_else(|| self.of_callee(callee, depth));
                *self.weights.entry(key).or_insert(weight)
            }
            _ => Some(1),
        }
    }

    fn of_callee(&mut self, callee: Function, depth: u32) -> Option<usize> {
        let is_inlined = callee.has_final_body()
            && !callee.has_flag("noinline")
            && (callee.has_flag("alwaysinline") || !has_cycle(&callee.blocks()));
        // Most of an unoptimized function only moves values through its stack.
        let moves = |each: &Value| each.address().is_some_and(|address| address.has_op(Op::Alloca));
        let work = is_inlined.then(|| callee.instructions())?.into_iter().filter(|each| !moves(each));
        work.map(|each| self.of_instruction(each, depth)).sum()
    }

    /// Whether an instruction runs a loop in one of the program's own functions, recurses, or copies any length.
    pub fn calls_a_loop(&mut self, instruction: Value, program: &Program) -> bool {
        let copies_any_length = |call: &Value| call.is_memory_intrinsic() && !call.operand(2).is_constant();
        let repeats =
            |each: Function| has_cycle(&each.blocks()) || each.calls().iter().any(copies_any_length);
        copies_any_length(&instruction)
            || instruction.callee().filter(|&callee| is_programs_own(callee)).is_some_and(|callee| {
                let search = || {
                    program
                        .reached_from(callee)
                        .into_iter()
                        .any(|each| repeats(each) || program.may_recurse(each))
                };
                *self.loops.entry(callee).or_insert_with(search)
            })
    }
}

/// Whether it is a division or a call of the math library.
pub fn is_math(instruction: Value) -> bool {
    instruction.has_op(Op::FDiv) || calls_only_math(instruction, CALL_DEPTH)
}

/// Also looks through the wrappers in clang's headers, which hold a single call.
fn calls_only_math(call: Value, depth: u32) -> bool {
    call.callee().is_some_and(|callee| {
        let wraps = || {
            let mut calls =
                callee.calls().into_iter().filter(|each| !each.callee_starts_with("llvm.lifetime."));
            matches!((calls.next(), calls.next()), (Some(only), None) if calls_only_math(only, depth - 1))
        };
        is_math_library(&callee.name())
            || call.callee_starts_with("llvm.sqrt")
            || (depth > 0 && callee.blocks().len() == 1 && wraps())
    })
}
