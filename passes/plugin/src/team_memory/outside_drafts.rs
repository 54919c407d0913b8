//! Globalized locals in ordinary device functions, and in kernels that stay as they are.

use super::stack::{FUNCTION_BYTES, split_at_budget};
use crate::shelter;
use crate::team::shared_budget;
use ompforge_gpu::Target;
use ompforge_llvm::{Builder, Diagnostic, Function, Location, Module, Value, has_cycle, reachable};
use ompforge_openmp::{ConstantCopy, Effects, Globalized, Kernel, Program, Runtime};
use std::collections::HashSet;

/// Puts locals back on the stack in functions during which no thread synchronizes with another,
/// since only that could let a second thread use their addresses. Returns whether there were any.
pub fn keep_unseen_locals_on_stack(module: Module) -> bool {
    let functions = reachable(Runtime::Allocate.callers(module).into_iter().map(Value::function), |_| None);
    let program = Program::new(module);
    let alone = |function: &Function| !program.effects_of_function(*function).contains(Effects::SYNCHRONIZES);
    let mut functions: Vec<Function> = functions.into_iter().filter(alone).collect();
    if !functions.is_empty() {
        let beside_recursion = beside_recursion(&program);
        functions.retain(|function| !beside_recursion.contains(function));
    }
    let fitting = |function| split_at_budget(with_sizes(Globalized::all_in(function)), FUNCTION_BYTES).0;
    let locals: Vec<Globalized> = functions.into_iter().flat_map(fitting).map(|(local, _)| local).collect();
    let constants: Vec<ConstantCopy> =
        ConstantCopy::all(module).into_iter().filter(|each| alone(&each.owner)).collect();
    drop(program);
    constants.iter().for_each(|each| each.move_to_stack(each.owner));
    let owners = reachable(locals.iter().map(|local| local.call.function()), |_| None);
    owners.into_iter().filter(|owner| has_cycle(&owner.blocks())).for_each(shelter::always);
    locals.into_iter().map(Globalized::move_to_stack).count() + constants.len() > 0
}

/// The functions whose frames may share a stack with those of a recursion.
fn beside_recursion(program: &Program) -> HashSet<Function> {
    let functions = program.own_functions();
    let recursive: Vec<Function> =
        functions.iter().copied().filter(|&each| program.may_recurse(each)).collect();
    if recursive.is_empty() {
        return HashSet::new();
    }
    let above = functions.into_iter().filter(|&each| program.reaches_recursion(&each.calls()));
    above.chain(program.reached_from_all(&recursive)).collect()
}

fn with_sizes(locals: impl IntoIterator<Item = Globalized>) -> Vec<(Globalized, u64)> {
    locals.into_iter().map(|local| (local, local.bytes)).collect()
}

/// LLVM's openmp-opt moves every local of constant size that it can to shared memory, with no limit, and
/// even if a recursion needs it once for each level. This keeps it from both.
pub fn hold_llvm_to_budget(program: &Program, kernels: &[Kernel]) {
    for kernel in kernels {
        let Some(target) = Target::of(kernel.function) else { continue };
        let budget = shared_budget(program, target, kernel.function, true);
        let locals = program.reached_from(kernel.function).into_iter().flat_map(Globalized::all_in);
        let (recurring, others): (Vec<_>, Vec<_>) =
            locals.partition(|local| program.may_recurse(local.call.function()));
        recurring.iter().for_each(add_second_release);
        split_at_budget(with_sizes(others), budget).1.iter().for_each(|(local, _)| hide_size(local));
    }
}

/// LLVM then leaves the local out of shared memory, but may still return it to the stack.
fn add_second_release(local: &Globalized) {
    let [release] = local.releases()[..] else { return };
    let b = Builder::before(release);
    b.if_then(b.not(b.is_zero(hidden(&b, "local.never", b.i32(0)))), |b| {
        b.copy(release);
        b.intrinsic("llvm.trap", &[], &[]);
    });
}

fn hidden(b: &Builder, name: &str, constant: Value) -> Value {
    let load = b.load(constant.ty(), b.module().add_global(name, constant, 1).value());
    load.set_volatile();
    load
}

fn hide_size(local: &Globalized) {
    local.call.set_operand(0, hidden(&Builder::before(local.call), "local.size", local.call.operand(0)));
    let text = format!(
        "variable of {} bytes is too large for shared memory and stays on the device heap; shrink it for speed",
        local.bytes
    );
    local.call.function().diagnose(Diagnostic::Missed, Location::of(local.call), "OF303", &text);
}
