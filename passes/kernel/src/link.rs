//! What a compile step leaves for the device link, which may bring the callee that stopped a rewrite.

use ompforge_abi::Lowering;
use ompforge_llvm::{Function, Module};
use ompforge_openmp::{Effects, Kernel, Obstacle, Program, combiner_of, runtime};

/// On a kernel that a compile step left alone, the id of the remark that said why.
const KEPT: &str = "ompforge-kept";
/// On a combiner that is `noinline` only until the device link.
const KEPT_APART: &str = "ompforge-kept-apart";

pub fn note_kept(kernel: &Kernel, obstacle: &Obstacle) {
    kernel.function.set_attribute(KEPT, obstacle.id());
}

pub fn was_kept(kernel: &Kernel) -> bool {
    kernel.function.attribute(KEPT).is_some()
}

pub fn waits_for_link(kernel: &Kernel) -> bool {
    let kept = kernel.function.attribute(KEPT);
    let unknown_callees = [Obstacle::UnknownSequentialCall, Obstacle::UnknownCallInNarrowRegion];
    !kernel.is_rewritten()
        && unknown_callees.iter().any(|each| kept.as_deref() == Some(each(String::new()).id()))
}

/// The kernels that a device link may yet rewrite, and the users of the runtime that it may inline into one.
pub fn waiting_for_link(module: Module) -> Vec<Function> {
    if runtime::is_linked_into(module) {
        return Vec::new();
    }
    let kernels = Kernel::all(module).into_iter().filter(waits_for_link);
    let program = Program::new(module);
    let is_callee = |each: &Function| {
        let is_exported = !each.value().is_local_symbol() && each.attribute("kernel").is_none();
        is_exported && program.effects_of_function(*each).contains(Effects::RUNTIME)
    };
    let callees = program.own_functions().into_iter().filter(is_callee);
    program.reached_from_all(&kernels.map(|kernel| kernel.function).chain(callees).collect::<Vec<_>>())
}

/// Keeps LLVM from dissolving these functions' combiners before the device link has read them.
/// Returns whether there were any.
pub fn keep_combiners_for_link(waiting: &[Function]) -> bool {
    let calls = waiting.iter().copied().flat_map(runtime::calls_in);
    let reductions = calls.filter(|(_, lowering)| matches!(lowering, Lowering::Reduce { .. }));
    let combiners: Vec<Function> = reductions.filter_map(|(call, _)| combiner_of(call)).collect();
    for combiner in combiners.iter().filter(|each| !each.has_flag("noinline")) {
        combiner.set_attribute(KEPT_APART, "");
    }
    combiners.iter().for_each(|combiner| combiner.keep_apart());
    !combiners.is_empty()
}

/// For the reductions that the link has left to the runtime. Returns whether there were any.
pub fn release_combiners(module: Module) -> bool {
    let kept: Vec<Function> =
        module.functions().into_iter().filter(|each| each.attribute(KEPT_APART).is_some()).collect();
    for combiner in &kept {
        combiner.remove_attribute(KEPT_APART);
        combiner.remove_flags(&["noinline"]);
    }
    !kept.is_empty()
}
