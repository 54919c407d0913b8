//! A rough measure of how many registers a loop wants.

use ompforge_llvm::{Block, Dominators, Function, Loop, Op, Value};

/// In instructions, before optimization.
const LIGHT: usize = 100;
/// Math wrappers call the library, which calls an intrinsic.
const CALL_DEPTH: u32 = 3;

/// Whether the loop is a little arithmetic on what it loads, so that only memory limits its speed.
pub fn is_light(shape: &Loop) -> bool {
    weight(shape.instructions(), CALL_DEPTH).is_some_and(|weight| weight <= LIGHT)
}

pub fn has_inner_loop(shape: &Loop) -> bool {
    has_loop_header(&shape.blocks[1..], shape.header.function())
}

fn has_loop_header(blocks: &[Block], function: Function) -> bool {
    let dominators = Dominators::of(function);
    let loops_back =
        |&block: &Block| block.predecessors().iter().any(|&from| dominators.block_dominates(block, from));
    blocks.iter().any(loops_back)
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
            if !callee.has_flag("alwaysinline") && has_loop_header(&callee.blocks(), callee) {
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
