//! Keeps LLVM's `openmp-opt` from two ways in which it replaces a load by the wrong value.
//!
//! ```text
//! x = 1; do { use(x); advance(&x); } while (…);     // becomes use(1)
//! if (thread == 0) x = mine; barrier; use(x);       // becomes use(mine)
//! ```
//!
//! In the first it overlooks the paths that pass the load before they reach the callee. In the second it
//! forgets which thread stored. *Shields* make it give up: a call that it cannot see into at the top of the
//! loop, and an entry for the variable in `llvm.compiler.used`. No shield outlives its pipeline.

use ompforge_gpu::SHARED_ADDRESS_SPACE;
use ompforge_llvm::{Block, Builder, Dominators, Function, Global, Module, Uses, Value, reachable};
use ompforge_openmp::{Effects, Program, Runtime};
use std::collections::HashSet;

const SHIELD: &str = "ompforge_shield";

/// `rounds` is how often `openmp-opt` will see the whole module. Returns whether it added a shield.
pub fn raise_shields(module: Module, rounds: u32) -> bool {
    let program = Program::new(module);
    let functions: Vec<Function> =
        program.own_functions().into_iter().filter(|each| !each.has_flag("optnone")).collect();
    let headers = functions.iter().flat_map(|&function| exposed_loops(&program, function));
    let tops: Vec<Value> = headers.map(Block::first_after_phis).filter(|&top| !is_shield(top)).collect();
    for b in tops.iter().copied().map(Builder::before) {
        b.call(declaration(module), &[b.i32(rounds)]);
    }
    let variables = exposed_variables(&functions);
    variables.iter().for_each(|variable| variable.value().attach(SHIELD, &[]));
    module.keep_alive(&variables);
    !(tops.is_empty() && variables.is_empty())
}

/// For LLVM's peephole hook, which follows each round. Loops need no shield after the last. Returns whether the function changed.
pub fn wear_shields(function: Function) -> bool {
    if function.module().function(SHIELD).is_none() {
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
    let variables: Vec<Global> =
        module.globals().into_iter().filter(|each| each.value().attachment(SHIELD).is_some()).collect();
    module.stop_keeping_alive(&variables);
    for variable in &variables {
        variable.value().detach(SHIELD);
        variable.remove_dead_constants();
        if variable.value().is_unused() {
            variable.erase();
        }
    }
    let shield = module.function(SHIELD).inspect(|shield| {
        shield.value().users().into_iter().for_each(Value::erase);
        shield.erase();
    });
    shield.is_some() || !variables.is_empty()
}

fn is_shield(instruction: Value) -> bool {
    instruction.calls(SHIELD)
}

/// It has no effects but may throw, so nothing deletes it.
fn declaration(module: Module) -> Function {
    let ty = module.void().function(&[module.int(32)]);
    let shield = module.declare(SHIELD, ty, &["memory", "nofree", "nosync"]);
    shield.set_attribute("llvm.assume", "omp_no_openmp,ompx_spmd_amenable");
    shield
}

/// The variables that these functions may write, and whose every access `openmp-opt` could find.
fn exposed_variables(functions: &[Function]) -> Vec<Global> {
    let operands = functions.iter().flat_map(|each| each.instructions()).flat_map(Value::operands);
    let constants = reachable(operands.filter(|each| each.is_constant()), Value::operands);
    let is_exposed = |variable: &Global| {
        let uses = Uses::of(variable.value());
        let written = variable.address_space() == SHARED_ADDRESS_SPACE || !uses.writes.is_empty();
        let is_listed =
            uses.escapes.iter().flat_map(|user| user.users()).any(|list| list.name().starts_with("llvm."));
        written && !is_listed
    };
    let variables = constants.into_iter().filter(|each| each.as_global().is_some() && each.is_local_symbol());
    variables.filter_map(Value::as_global).filter(is_exposed).collect()
}

/// The headers of the loops that call one of the program's functions which writes memory.
fn exposed_loops(program: &Program, function: Function) -> Vec<Block> {
    let may_change = |call: &Value| {
        let visible = call.callee().is_none_or(|callee| !callee.is_declaration() && !Runtime::owns(callee));
        visible && program.effects(*call).contains(Effects::WRITES)
    };
    let calling: HashSet<Block> = function.calls().into_iter().filter(may_change).map(Value::block).collect();
    if calling.is_empty() {
        return Vec::new();
    }
    let dominators = Dominators::of(function);
    let holds_call = |&header: &Block| {
        let latches =
            header.predecessors().into_iter().filter(|&from| dominators.block_dominates(header, from));
        let inside = reachable(latches, |block| if block == header { vec![] } else { block.predecessors() });
        inside.iter().any(|block| calling.contains(block))
    };
    function.blocks().into_iter().filter(holds_call).collect()
}
