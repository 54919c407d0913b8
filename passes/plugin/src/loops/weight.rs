//! A rough measure of how many registers a loop wants.

use ompforge_gpu::is_math_library;
use ompforge_llvm::{Function, Loop, Op, Value, has_cycle};
use ompforge_openmp::{Program, Runtime};

/// In instructions, before optimization.
const LIGHT: usize = 100;
/// Math wrappers call the library, which calls an intrinsic.
const CALL_DEPTH: u32 = 3;

/// Whether the loop is a little arithmetic on what it loads, so that only memory limits its speed.
pub fn is_light(shape: &Loop) -> bool {
    weight(shape.instructions(), CALL_DEPTH).is_some_and(|weight| weight <= LIGHT)
}

/// Whether the loop would be light but for its divisions and calls of the math library.
pub fn is_moderate(shape: &Loop) -> bool {
    let is_math = |each: &Value| each.has_op(Op::FDiv) || calls_only_math(*each, CALL_DEPTH);
    let rest = shape.instructions().into_iter().filter(|each| !is_math(each)).collect();
    !has_inner_loop(shape) && weight(rest, CALL_DEPTH).is_some_and(|weight| weight <= LIGHT)
}

/// Also looks through the wrappers in clang's headers, which hold a single call.
fn calls_only_math(call: Value, depth: u32) -> bool {
    call.callee().is_some_and(|callee| {
        let wraps = || {
            let mut calls = callee.calls().into_iter().filter(|each| !each.calls("llvm.lifetime."));
            matches!((calls.next(), calls.next()), (Some(only), None) if calls_only_math(only, depth - 1))
        };
        is_math_library(&callee.name())
            || call.calls("llvm.sqrt")
            || (depth > 0 && callee.blocks().len() == 1 && wraps())
    })
}

pub fn has_inner_loop(shape: &Loop) -> bool {
    has_cycle(&shape.blocks[1..])
}

/// Whether an iteration holds a loop, perhaps in one of the program's own functions.
pub fn runs_a_loop(shape: &Loop, program: &Program) -> bool {
    let callees = shape.instructions().into_iter().filter_map(Value::callee);
    let is_users = |each: &Function| Runtime::of_function(*each).is_none() && !is_math_library(&each.name());
    let mut reached = callees.filter(is_users).flat_map(|callee| program.reached_from(callee));
    has_inner_loop(shape) || reached.any(|each| has_cycle(&each.blocks()))
}

/// Whether everything that a function calls is so small that LLVM inlines it.
pub fn calls_only_light_functions(function: Function) -> bool {
    let callees = function.calls().into_iter().filter(|call| !call.calls("ompforge"));
    callees.into_iter().all(|call| weight(vec![call], CALL_DEPTH).is_some_and(|weight| weight <= LIGHT))
}

fn weight(instructions: Vec<Value>, depth: u32) -> Option<usize> {
    let one = |instruction: Value| match instruction.op()? {
        // These become calls of routines with register needs of their own.
        Op::FDiv | Op::FRem => None,
        _ if instruction.calls("llvm.sqrt") || instruction.calls("llvm.nvvm.sqrt") => None,
        Op::Alloca => Some(0),
        Op::Call if instruction.calls("llvm.lifetime.") || instruction.calls("__nvvm_reflect") => Some(0),
        Op::Call if !instruction.calls("llvm.") => {
            let callee = instruction
                .callee()
                .filter(|callee| callee.has_final_body() && !callee.has_flag("noinline"))?;
            if !callee.has_flag("alwaysinline") && has_cycle(&callee.blocks()) {
                return None;
            }
            // Most of an unoptimized function only moves values through its stack.
            let moves = |each: &Value| each.address().is_some_and(|address| address.has_op(Op::Alloca));
            weight(
                callee.instructions().into_iter().filter(|each| !moves(each)).collect(),
                depth.checked_sub(1)?,
            )
        }
        _ => Some(1),
    };
    instructions.into_iter().map(one).sum()
}
