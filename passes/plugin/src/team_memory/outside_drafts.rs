//! Globalized locals in ordinary device functions, and in kernels that stay as they are.

use crate::shelter;
use crate::team::shared_budget;
use ompforge_gpu::Target;
use ompforge_llvm::{Builder, Diagnostic, Function, Location, Module, Value, has_cycle, reachable};
use ompforge_openmp::{ConstantCopy, Effects, Globalized, Kernel, Program, Runtime};

/// A GPU reserves the largest stack for every thread that it can run.
const MOST_STACK_BYTES: u64 = 4096;

/// Puts locals back on the stack in functions during which no thread synchronizes with another,
/// since only that could let a second thread use their addresses. Returns whether there were any.
pub fn keep_unseen_locals_on_stack(module: Module) -> bool {
    let functions = reachable(Runtime::Allocate.callers(module).into_iter().map(Value::function), |_| None);
    let program = Program::new(module);
    let alone = |function: &Function| !program.effects_of_function(*function).contains(Effects::SYNCHRONIZES);
    let locals = functions.into_iter().filter(alone).flat_map(Globalized::all_in);
    let locals: Vec<Globalized> = locals.filter(|local| local.bytes <= MOST_STACK_BYTES).collect();
    let constants: Vec<ConstantCopy> =
        ConstantCopy::all(module).into_iter().filter(|each| alone(&each.owner)).collect();
    drop(program);
    constants.iter().for_each(|each| each.move_to_stack(each.owner));
    let owners = reachable(locals.iter().map(|local| local.call.function()), |_| None);
    owners.into_iter().filter(|owner| has_cycle(&owner.blocks())).for_each(shelter::always);
    locals.into_iter().map(Globalized::move_to_stack).count() + constants.len() > 0
}

/// LLVM's openmp-opt moves every local of constant size that it can to shared memory, with no limit.
/// This hides the sizes of those past a kernel's budget.
pub fn hold_llvm_to_budget(program: &Program, kernels: &[Kernel]) {
    for kernel in kernels {
        let Some(target) = Target::of(kernel.function) else { continue };
        let mut left = shared_budget(program, target, kernel.function, true);
        let mut locals: Vec<Globalized> =
            program.reached_from(kernel.function).into_iter().flat_map(Globalized::all_in).collect();
        locals.sort_by_key(|local| local.bytes);
        for local in locals {
            match left.checked_sub(local.bytes.next_multiple_of(Globalized::ALIGNMENT.into())) {
                Some(rest) => left = rest,
                None => hide_size(&local),
            }
        }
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
