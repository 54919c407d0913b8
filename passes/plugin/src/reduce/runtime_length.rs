//! Array sections whose length is known only at run time.
//!
//! For these clang emits a combiner that uses a length from another function, which is invalid IR,
//! and tells the runtime the size of one element. So the combiner is repaired before anything else
//! looks at it, and a reduction that then is not rewritten is an error, never a wrong answer.

use ompforge_llvm::{Diagnostic, Function, Location, Module, Op, Value};
use ompforge_openmp::{Runtime, combiner_of};

const REPAIRED: &str = "ompforge-runtime-length";

fn reductions(module: Module) -> impl Iterator<Item = (Value, Function)> {
    let calls = [false, true]
        .into_iter()
        .flat_map(move |across_teams| Runtime::Reduce { across_teams }.callers(module));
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

/// Reports what the front-end hook let through and no pass has rewritten.
pub fn reject_unsupported(module: Module) {
    let error = |at: Value, id, text| at.function().diagnose(Diagnostic::Error, Location::of(at), id, text);
    let left: Vec<Value> = reductions(module)
        .filter(|(_, combiner)| combiner.attribute(REPAIRED).is_some())
        .map(|(call, _)| call)
        .collect();
    for &call in &left {
        let text = "a reduction of run-time length works only in a kernel that ompforge rewrites; \
                    -Rpass-missed=ompforge says why this one was not";
        error(call, "OF400", text);
    }
    if !left.is_empty()
        || ompforge_gpu::has_variable_length_arrays(module)
        || module.flag("openmp-device").is_none()
    {
        return;
    }
    // clang brackets a variable-length array, unlike a call of alloca, with a save of the stack.
    let saves = module.functions().into_iter().filter(|each| each.name().starts_with("llvm.stacksave"));
    for save in saves.flat_map(|each| each.value().users()) {
        let after = std::iter::successors(save.next(), |each| each.next());
        if let Some(array) =
            after.take(2).find(|each| each.has_op(Op::Alloca) && !each.operand(0).is_constant())
        {
            let text = "a variable-length array works on this GPU only in the body of a kernel that ompforge \
                        rewrites; give it a constant size";
            error(array, "OF401", text);
        }
    }
}
