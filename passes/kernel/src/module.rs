//! Takes each kernel of a module through the four passes as one transaction.
//!
//! The runtime's state can go only when all of a kernel's constructs are lowered, so the four passes
//! edit one draft. Asking for a pass by name picks the kernels that it has work in. Disabling one
//! leaves the kernels that need it as they are; only loops can also be lowered without tuning.

use crate::twins::Twins;
use crate::{link, memory, pipeline, spmd};
use ompforge_abi::Lowering;
use ompforge_gpu::{prepare_launch_bounds, set_launch_bounds};
use ompforge_llvm::{Diagnostic, Function, Location, Module};
use ompforge_openmp::{Kernel, Obstacle, Program, Refusal, runtime};
use ompforge_options::{Options, Pass};
use std::collections::BTreeSet;

pub const PASSES: [Pass; 4] = [Pass::Spmd, Pass::Loops, Pass::Reduce, Pass::TeamMemory];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Occasion {
    /// On a file as clang emitted it. The driver may repeat this.
    Compile,
    /// On the linked files, for the kernels that wait for that.
    Link,
    /// With nothing before or after.
    Alone,
}

/// `chosen` are the enabled passes that were asked for. `options_for` may disable more for one kernel.
/// Returns whether the module changed.
pub fn run(
    module: Module,
    occasion: Occasion,
    chosen: &[Pass],
    options: &Options,
    options_for: impl Fn(Function) -> Options,
) -> bool {
    if occasion != Occasion::Link {
        Kernel::unreadable(module).into_iter().for_each(report_unreadable);
    }
    let is_due = |kernel: &Kernel| match occasion {
        Occasion::Compile => !kernel.is_rewritten() && !link::was_kept(kernel),
        Occasion::Link => link::waits_for_link(kernel),
        Occasion::Alone => !kernel.is_rewritten(),
    };
    let kernels: Vec<Kernel> = Kernel::all(module).into_iter().filter(is_due).collect();
    kernels.iter().for_each(|kernel| prepare_launch_bounds(kernel.function));
    let twins = (occasion == Occasion::Link).then(|| Twins::put_in_place(module, &kernels));
    let replaced_calls = chosen.contains(&Pass::Spmd)
        && (spmd::run_tasks_at_once(module) | spmd::replace_runtime_locks(module));
    // What a kernel needs is judged on the code as clang emitted it.
    let program = Program::new(module);
    let work: Vec<_> = kernels.iter().map(|kernel| passes_with_work(&program, kernel)).collect();
    drop(program);
    let moves_locals = occasion != Occasion::Link && options.enabled(Pass::TeamMemory);
    let moved_locals = moves_locals && memory::keep_unseen_locals_on_stack(module);

    let program = Program::new(module);
    let (mut launch_bounds, mut kept, mut has_rewritten) = (Vec::new(), Vec::new(), false);
    for (kernel, work) in kernels.into_iter().zip(work) {
        let options = &options_for(kernel.function);
        if !chosen.iter().any(|pass| work.contains(pass) && options.enabled(*pass)) {
            continue;
        }
        let outcome = match work.iter().find(|&&pass| pass != Pass::Loops && !options.enabled(pass)) {
            Some(pass) => Err(Obstacle::Disabled(pass.name()).at(kernel.function.value())),
            None => pipeline::rewrite(&program, &kernel, options),
        };
        match outcome {
            Ok(threads) => {
                has_rewritten = true;
                launch_bounds.extend(threads.map(|threads| (kernel.function, threads)));
            }
            Err(refusal) => {
                report(&kernel, &refusal, options);
                if occasion == Occasion::Compile {
                    link::note_kept(&kernel, &refusal.obstacle);
                }
                kept.push(kernel);
            }
        }
    }
    if chosen.contains(&Pass::TeamMemory) {
        memory::hold_llvm_to_budget(&program, &kept);
    }
    drop(program);
    let had_twins = twins.is_some_and(Twins::clear_away);
    // This may outdate the kernels' handles.
    set_launch_bounds(module, &launch_bounds);
    let marked_combiners = match occasion {
        Occasion::Compile => link::keep_combiners_for_link(&link::waiting_for_link(module)),
        Occasion::Link => link::release_combiners(module),
        Occasion::Alone => false,
    };
    // A draft that was thrown away may leave functions and variables behind too.
    let changed =
        replaced_calls || had_twins || marked_combiners || moved_locals || has_rewritten || !kept.is_empty();
    // At the link, LLVM may yet add calls of runtime functions that are unused now.
    if changed && occasion != Occasion::Link {
        module.run_passes("globaldce");
    }
    changed
}

fn passes_with_work(program: &Program, kernel: &Kernel) -> BTreeSet<Pass> {
    let calls = program.reached_from(kernel.function).into_iter().flat_map(runtime::calls_in);
    let passes = calls.filter_map(|(_, lowering)| match lowering {
        Lowering::KernelStart => Some(Pass::Loops),
        Lowering::Reduce { .. } => Some(Pass::Reduce),
        Lowering::Allocate => Some(Pass::TeamMemory),
        _ => None,
    });
    passes.chain(kernel.configuration.is_generic().then_some(Pass::Spmd)).collect()
}

fn report(kernel: &Kernel, refusal: &Refusal, options: &Options) {
    let state = if kernel.configuration.is_generic() { "stays in generic mode" } else { "left as it was" };
    let (id, text) = (refusal.obstacle.id(), format!("kernel {state}: {}", refusal.obstacle));
    let fault = if options.fatal_faults { Diagnostic::Error } else { Diagnostic::Warning };
    match refusal.obstacle {
        Obstacle::InvalidDraft(_) => kernel.function.diagnose(fault, refusal.location, id, &text),
        Obstacle::UnknownShape(_) => {
            kernel.function.diagnose(Diagnostic::Missed, refusal.location, id, &text)
        }
        _ => kernel.report_missed(refusal.location, id, &text),
    }
}

fn report_unreadable(kernel: Function) {
    let obstacle = Obstacle::unknown_shape("its launch configuration");
    let text = format!("kernel left as it was: {obstacle}");
    kernel.diagnose(Diagnostic::Missed, Location::of(kernel.value()), obstacle.id(), &text);
}
