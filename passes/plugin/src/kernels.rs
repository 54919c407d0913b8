//! Takes each kernel through `omp-loops`, `omp-reduce`, `omp-team-memory` and `omp-spmd` as one transaction.
//!
//! The runtime's state can go only when all of a kernel's constructs are lowered, so the four passes
//! edit one draft. Asking for a pass by name picks the kernels that it has work in. Disabling one
//! leaves the kernels that need it as they are; only loops can also be lowered without tuning.

use crate::runner::Stage;
use crate::team::{self, Rewrite};
use crate::{loops, races, reduce, spmd, team_memory};
use ompforge_gpu::{LaunchBounds, Target, set_launch_bounds};
use ompforge_llvm::{Diagnostic, Function, Location, Module};
use ompforge_openmp::{Draft, Effects, Kernel, Mode, Obstacle, Program, Refusal, Runtime};
use ompforge_options::{Options, Pass};
use std::collections::BTreeSet;

pub const PASSES: [Pass; 4] = [Pass::Spmd, Pass::Loops, Pass::Reduce, Pass::TeamMemory];

/// On a kernel that a compile step left alone, the id of the remark that said why.
const KEPT: &str = "ompforge-kept";

/// `chosen` are the enabled passes that were asked for. Returns whether the module changed.
pub fn run(module: Module, stage: Stage, options: &Options, chosen: &[Pass]) -> bool {
    if stage != Stage::LinkStart {
        Kernel::unreadable(module).into_iter().for_each(report_unreadable);
    }
    let kernels: Vec<Kernel> =
        Kernel::all(module).into_iter().filter(|kernel| is_due(kernel, stage)).collect();
    let replaced_locks = chosen.contains(&Pass::Spmd) && spmd::replace_runtime_locks(module);
    let moves_locals = stage != Stage::LinkStart && options.enabled(Pass::TeamMemory);
    // What a kernel needs is judged on the code as clang emitted it.
    let program = Program::new(module);
    let work: Vec<_> = kernels.iter().map(|kernel| passes_with_work(&program, kernel)).collect();
    drop(program);
    let moved_locals = moves_locals && team_memory::keep_unseen_locals_on_stack(module);

    let program = Program::new(module);
    let (mut launch_bounds, mut kept) = (Vec::new(), Vec::new());
    for (kernel, work) in kernels.into_iter().zip(work) {
        let options = &crate::bisect::options_for(kernel.function, chosen, options);
        if !chosen.iter().any(|pass| work.contains(pass) && options.enabled(*pass)) {
            continue;
        }
        match rewrite(&program, &kernel, options, &work) {
            Ok(bounds) => {
                launch_bounds.push((kernel.function, bounds));
            }
            Err(refusal) => {
                report(&kernel, &refusal, options);
                if stage == Stage::CompileStart {
                    kernel.function.set_attribute(KEPT, refusal.obstacle.id());
                }
                kept.push(kernel);
            }
        }
    }
    set_launch_bounds(module, &launch_bounds);
    if chosen.contains(&Pass::TeamMemory) {
        team_memory::hold_llvm_to_budget(&program, &kept);
    }
    drop(program);
    let marked_combiners = match stage {
        Stage::CompileStart => reduce::keep_combiners_for_link(&waiting_for_link(module)),
        Stage::LinkStart => reduce::release_combiners(module),
        _ => false,
    };
    // A draft that was thrown away may leave functions and variables behind too.
    let changed =
        replaced_locks || marked_combiners || moved_locals || !launch_bounds.is_empty() || !kept.is_empty();
    // At the link, LLVM may yet add calls of runtime functions that are unused now.
    if changed && stage != Stage::LinkStart {
        module.run_passes("globaldce");
    }
    changed
}

/// The kernels that a device link may yet rewrite, and the users of the runtime that it may inline into one.
pub fn waiting_for_link(module: Module) -> Vec<Function> {
    if Runtime::is_linked_into(module) {
        return Vec::new();
    }
    let kernels = Kernel::all(module).into_iter().filter(|kernel| is_due(kernel, Stage::LinkStart));
    let program = Program::new(module);
    let is_callee = |each: &Function| {
        let is_exported = !each.value().is_local_symbol() && each.attribute("kernel").is_none();
        is_exported && program.effects_of_function(*each).contains(Effects::RUNTIME)
    };
    let callees = program.own_functions().into_iter().filter(is_callee);
    program.reached_from_all(&kernels.map(|kernel| kernel.function).chain(callees).collect::<Vec<_>>())
}

/// The device link may bring the callee that stopped the compile step. The driver may also repeat that step.
fn is_due(kernel: &Kernel, stage: Stage) -> bool {
    let kept = kernel.function.attribute(KEPT);
    let unknown_callees = [Obstacle::UnknownSequentialCall, Obstacle::UnknownCallInNarrowRegion];
    !kernel.is_rewritten()
        && match stage {
            Stage::CompileStart => kept.is_none(),
            Stage::LinkStart => {
                unknown_callees.iter().any(|each| kept.as_deref() == Some(each(String::new()).id()))
            }
            _ => true,
        }
}

fn passes_with_work(program: &Program, kernel: &Kernel) -> BTreeSet<Pass> {
    let calls = program.reached_from(kernel.function).into_iter().flat_map(Runtime::calls_in);
    let passes = calls.filter_map(|(_, runtime)| match runtime {
        Runtime::KernelStart => Some(Pass::Loops),
        Runtime::Reduce { .. } => Some(Pass::Reduce),
        Runtime::Allocate => Some(Pass::TeamMemory),
        _ => None,
    });
    passes.chain((kernel.configuration.mode == Mode::Generic).then_some(Pass::Spmd)).collect()
}

fn rewrite(
    program: &Program,
    kernel: &Kernel,
    options: &Options,
    work: &BTreeSet<Pass>,
) -> Result<LaunchBounds, Refusal> {
    let here = kernel.function.value();
    if let Some(pass) = work.iter().find(|&&pass| pass != Pass::Loops && !options.enabled(pass)) {
        return Err(Obstacle::Disabled(pass.name()).at(here));
    }
    let target = Target::of(kernel.function)
        .ok_or_else(|| Obstacle::UnknownShape("its code object version").at(here))?;
    let mut rewrite = Rewrite::new(Draft::open(program, kernel)?, target, options);
    rewrite.trace("flattening");
    races::warn_of_shared_writes(&rewrite.draft);
    loops::lower(&mut rewrite)?;
    spmd::lower_constructs(&mut rewrite);
    rewrite.draft.settle();
    rewrite.trace("omp-loops");
    reduce::lower(&mut rewrite)?;
    rewrite.draft.settle();
    rewrite.trace("omp-reduce");
    team_memory::place(&mut rewrite)?;
    spmd::guard_sequential_parts(&mut rewrite);
    rewrite.trace("omp-spmd");
    team::bind(&mut rewrite)?;
    rewrite.trace("binding");
    rewrite.draft.function.verify().map_err(|complaints| Obstacle::InvalidDraft(complaints).at(here))?;

    let configuration = &rewrite.draft.configuration;
    let threads =
        (configuration.max_threads != kernel.configuration.max_threads).then(|| configuration.largest_team());
    let registers = rewrite.registers.filter(|_| loops::calls_only_light_functions(rewrite.draft.function));
    let remarks = std::mem::take(&mut rewrite.remarks);
    rewrite.advice.iter().for_each(|advice| advice.publish(kernel.function));
    rewrite.draft.commit();
    for remark in remarks {
        kernel.function.diagnose(remark.kind, remark.location, remark.id, &remark.text);
    }
    Ok(LaunchBounds { threads, registers })
}

fn report(kernel: &Kernel, refusal: &Refusal, options: &Options) {
    let state =
        if kernel.configuration.mode == Mode::Generic { "stays in generic mode" } else { "left as it was" };
    let kind = match refusal.obstacle {
        Obstacle::InvalidDraft(_) if options.fatal_faults => Diagnostic::Error,
        Obstacle::InvalidDraft(_) => Diagnostic::Warning,
        _ => Diagnostic::Missed,
    };
    let text = format!("kernel {state}: {}", refusal.obstacle);
    kernel.function.diagnose(kind, refusal.location, refusal.obstacle.id(), &text);
}

fn report_unreadable(kernel: Function) {
    let obstacle = Obstacle::UnknownShape("its launch configuration");
    let text = format!("kernel left as it was: {obstacle}");
    kernel.diagnose(Diagnostic::Missed, Location::of(kernel.value()), obstacle.id(), &text);
}
