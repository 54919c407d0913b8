//! Globalized locals in ordinary device functions, and in kernels that stay as they are.

use ompforge_abi::Lowering;
use ompforge_gpu::architecture_of;
use ompforge_llvm::{Builder, Diagnostic, Function, Location, Module, Value, has_cycle, reachable};
use ompforge_openmp::{ConstantCopy, Effects, Globalized, Kernel, Program, runtime, shelter};
use ompforge_plan::Card;
use ompforge_plan::cost::{shared_budget, split_at_budget};
use std::collections::HashSet;

/// Puts locals back on the stack in functions during which no thread synchronizes with another,
/// since only that could let a second thread use their addresses. Returns whether there were any.
pub fn keep_unseen_locals_on_stack(module: Module) -> bool {
    let functions =
        reachable(runtime::callers(module, Lowering::Allocate).into_iter().map(Value::function), |_| None);
    let program = Program::new(module);
    let alone = |function: &Function| !program.effects_of_function(*function).contains(Effects::SYNCHRONIZES);
    let crowded = too_large_for_recursion(&program, &functions);
    crowded.iter().copied().for_each(shelter::always);
    let functions = functions.into_iter().filter(|function| alone(function) && !crowded.contains(function));
    let fitting = |function| {
        split_at_budget(
            Globalized::all_in(function),
            |local| local.bytes,
            card_of(function).memory.function_stack_bytes,
        )
        .0
    };
    let locals: Vec<Globalized> = functions.flat_map(fitting).collect();
    let constants: Vec<ConstantCopy> =
        program.constant_copies().iter().copied().filter(|each| alone(&each.owner)).collect();
    drop(program);
    constants.iter().for_each(|each| each.move_to_stack(each.owner));
    let owners = reachable(locals.iter().map(|local| local.call.function()), |_| None);
    owners.into_iter().filter(|owner| has_cycle(&owner.blocks())).for_each(shelter::always);
    locals.into_iter().map(Globalized::move_to_stack).count() + constants.len() + crowded.len() > 0
}

/// Those of `functions` whose locals must stay on the heap. LLVM's openmp-opt must not see them either, since
/// it would give all levels of a recursion one copy.
fn too_large_for_recursion(program: &Program, functions: &[Function]) -> HashSet<Function> {
    if functions.is_empty() {
        return HashSet::new();
    }
    let recursive: Vec<Function> =
        program.own_functions().into_iter().filter(|&each| program.may_recurse(each)).collect();
    if recursive.is_empty() {
        return HashSet::new();
    }
    let below: HashSet<Function> = program.reached_from_all(&recursive).into_iter().collect();
    let shares_stack = |each: &Function| below.contains(each) || program.reaches_recursion(&each.calls());
    let is_large =
        |each: &Function| program.escaping_bytes(*each) > card_of(*each).memory.recursive_stack_bytes;
    functions.iter().copied().filter(shares_stack).filter(is_large).collect()
}

fn card_of(function: Function) -> Card {
    Card::of(&architecture_of(function))
}

/// LLVM's openmp-opt moves every local of constant size that it can to shared memory, with no limit.
/// This hides the sizes of those past a kernel's budget.
pub fn hold_llvm_to_budget(program: &Program, kernels: &[Kernel]) {
    for kernel in kernels {
        let budget =
            shared_budget(&card_of(kernel.function), program.declared_shared_bytes(kernel.function), true);
        let locals = program.reached_from(kernel.function).into_iter().flat_map(Globalized::all_in);
        split_at_budget(locals.collect(), |local| local.bytes, budget).1.iter().for_each(hide_size);
    }
}

fn hide_size(local: &Globalized) {
    let b = Builder::before(local.call);
    let size = local.call.operand(0);
    let hidden = b.load(size.ty(), b.module().add_global("local.size", size, 1).value());
    hidden.set_volatile();
    local.call.set_operand(0, hidden);
    let text = format!(
        "variable of {} bytes is too large for shared memory and stays on the device heap; shrink it for speed",
        local.bytes
    );
    local.call.function().diagnose(Diagnostic::Missed, Location::of(local.call), "OF303", &text);
}
