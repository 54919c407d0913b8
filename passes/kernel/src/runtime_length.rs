//! Array sections whose length is known only at run time.
//!
//! For these clang emits a combiner that uses a length from another function, which is invalid IR,
//! and tells the runtime the size of one element. So the combiner is repaired before anything else
//! looks at it, and a reduction that then is not rewritten is an error, never a wrong answer.

use either::{Left, Right};
use ompforge_abi::Lowering;
use ompforge_llvm::{Diagnostic, Function, Location, Module, Op, Value, reachable};
use ompforge_openmp::{Kernel, combiner_of, runtime};
use std::collections::HashSet;
use std::iter::successors;

const REPAIRED: &str = "ompforge-runtime-length";

fn reductions(module: Module) -> impl Iterator<Item = (Value, Function)> {
    let calls = [false, true]
        .into_iter()
        .flat_map(move |across_teams| runtime::callers(module, Lowering::Reduce { across_teams }));
    calls.filter_map(|call| Some((call, combiner_of(call)?)))
}

/// Makes such combiners valid by having them fold one element. Returns whether there were any.
pub fn repair_combiners(module: Module) -> bool {
    let mut repaired = false;
    for (_, combiner) in reductions(module) {
        let own = combiner.parameters();
        let is_foreign = |value: &Value| match value.is_instruction() {
            true => value.function() != combiner,
            false => value.is_argument() && !own.contains(value),
        };
        for instruction in combiner.instructions() {
            for length in instruction.operands().into_iter().filter(is_foreign) {
                let is_length = length.ty().int_bits().is_some();
                instruction.replace_operand(
                    length,
                    if is_length { length.ty().constant(1) } else { length.ty().undef() },
                );
                combiner.set_attribute(REPAIRED, "");
                repaired = true;
            }
        }
    }
    repaired
}

/// Reports what the front-end hook let through and no pass has rewritten. Returns whether there was any.
pub fn reject_unsupported(module: Module) -> bool {
    let repaired = reductions(module).filter(|(_, combiner)| combiner.attribute(REPAIRED).is_some());
    let reduction = "a reduction of run-time length works only in a kernel that ompforge rewrites; \
                     -Rpass-missed=ompforge says why this one was not";
    let array = "a variable-length array works on this GPU only in the body of a kernel that ompforge \
                 rewrites; give it a constant size";
    let reductions = repaired.map(|(call, _)| (call, "OF400", reduction));
    let faults: Vec<_> =
        reductions.chain(stack_arrays(module).into_iter().map(|at| (at, "OF401", array))).collect();

    let mut reported = HashSet::new();
    for &(at, id, text) in &faults {
        let (function, location) = (at.function(), Location::of(at));
        let line = Kernel::source_line(function);
        if reported.insert(line.map_or(Right(function), Left)) {
            function.diagnose(
                Diagnostic::Error,
                location,
                id,
                &format!("{}{text}", Kernel::place_of(function)),
            );
        }
    }
    // LLVM goes on after an error, and its back end would crash on these.
    let functions = reachable(faults.iter().map(|(at, ..)| at.function()), |_| None);
    functions.into_iter().for_each(Function::empty);
    !faults.is_empty()
}

/// The variable-length arrays that only the hook admitted.
fn stack_arrays(module: Module) -> Vec<Value> {
    if ompforge_gpu::has_variable_length_arrays(module) || module.flag("openmp-device").is_none() {
        return Vec::new();
    }
    // clang saves the stack in front of such an array, unlike a call of alloca.
    let saves = module.functions().into_iter().filter(|each| each.name().starts_with("llvm.stacksave"));
    let after = saves
        .flat_map(|each| each.value().users())
        .flat_map(|save| successors(save.next(), |each| each.next()).take(2));
    after.filter(|each| each.has_op(Op::Alloca) && !each.operand(0).is_constant()).collect()
}
