//! Keeps LLVM's `openmp-opt` from a miscompile of loops that change a variable through a call.
//!
//! ```text
//! x = 1;
//! do { use(x); advance(&x); } while (…);     // openmp-opt makes this use(1)
//! ```
//!
//! It asks whether the callee can run between the store and the load, and overlooks the paths that pass the
//! load once before. A *shield*, a call that it cannot see into, at the top of the loop makes the answer yes.

use ompforge_llvm::{Block, Builder, Dominators, Function, Module, Value, reachable};
use ompforge_openmp::{Effects, Program, Runtime};

const SHIELD: &str = "ompforge_shield";

/// `rounds` is how often `openmp-opt` will see the whole module. Returns whether any loop needed a shield.
pub fn raise_shields(module: Module, rounds: u32) -> bool {
    let program = Program::new(module);
    let is_exposed =
        |each: &Function| !each.is_declaration() && !each.has_flag("optnone") && !Runtime::owns(*each);
    let functions = module.functions().into_iter().filter(is_exposed);
    let headers: Vec<Block> = functions.flat_map(|function| exposed_loops(&program, function)).collect();
    for header in headers.iter().filter(|header| !is_shield(header.first_after_phis())) {
        let b = Builder::before(header.first_after_phis());
        b.call(declaration(module), &[b.i32(rounds)]);
    }
    !headers.is_empty()
}

/// For LLVM's peephole hook, which follows each round. Returns whether the function changed.
pub fn wear_shields(function: Function) -> bool {
    if function.module().function(SHIELD).is_none_or(|shield| shield.value().is_unused()) {
        return false;
    }
    let shields: Vec<Value> = function.calls().into_iter().filter(|&call| is_shield(call)).collect();
    for &shield in &shields {
        match shield.operand(0).as_int() {
            Some(rounds @ 2..) => shield.set_operand(0, shield.operand(0).ty().constant(rounds as u64 - 1)),
            _ => shield.erase(),
        }
    }
    !shields.is_empty()
}

/// For the end of a pipeline, which may have had no such hook. Returns whether there was a shield.
pub fn drop_shields(module: Module) -> bool {
    let Some(shield) = module.function(SHIELD) else { return false };
    shield.value().users().into_iter().for_each(Value::erase);
    shield.erase();
    true
}

fn is_shield(instruction: Value) -> bool {
    instruction.calls(SHIELD)
}

/// It has no effects, but may throw, so nothing deletes it.
fn declaration(module: Module) -> Function {
    let ty = module.void().function(&[module.int(32)]);
    let shield = module.declare(SHIELD, ty, &["memory", "nofree", "nosync"]);
    shield.set_attribute("llvm.assume", "omp_no_openmp,ompx_spmd_amenable");
    shield
}

/// The headers of the loops that call one of the program's functions which writes memory.
fn exposed_loops(program: &Program, function: Function) -> Vec<Block> {
    let may_change = |call: &Value| {
        let visible = call.callee().is_none_or(|callee| !callee.is_declaration() && !Runtime::owns(callee));
        visible && program.effects(*call).contains(Effects::WRITES)
    };
    if !function.calls().iter().any(may_change) {
        return Vec::new();
    }
    let dominators = Dominators::of(function);
    let holds_call = |&header: &Block| {
        let latches =
            header.predecessors().into_iter().filter(|&from| dominators.block_dominates(header, from));
        let inside = reachable(latches, |block| if block == header { vec![] } else { block.predecessors() });
        inside.into_iter().flat_map(Block::instructions).any(|each| each.is_call() && may_change(&each))
    };
    function.blocks().into_iter().filter(holds_call).collect()
}
