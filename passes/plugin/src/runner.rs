//! The one runner. It decides which passes run at a stage, and owns disabling, timing and dumps.

use crate::{fp_strict, host, kernels, reduce, shelter, spin, team_memory};
use ompforge_gpu::is_gpu_module;
use ompforge_llvm::Module;
use ompforge_openmp::name_kernels_after_configurations;
use ompforge_options::{Options, Pass};
use std::time::Instant;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stage {
    /// Asked for by name in opt: one pass, or the default set.
    Named(Option<Pass>),
    /// Before any of LLVM's passes: the only stage that sees clang's own structure.
    CompileStart,
    CompileEnd,
    LinkStart,
    LinkEnd,
}

pub struct Runner {
    pub stage: Stage,
    pub options: Options,
}

impl Runner {
    /// Returns whether the module changed.
    pub fn run(&self, module: Module) -> bool {
        let starts = matches!(self.stage, Stage::Named(_) | Stage::CompileStart) && is_gpu_module(module);
        // Neither of these can be disabled: without them clang's IR is invalid, or silently wrong.
        let mut changed = starts && reduce::repair_combiners(module);
        changed |= self.stage == Stage::LinkStart && self.wants(Pass::Lds) && ompforge_lds::open_for_link(module);
        changed |= self.keep_arithmetic_strict(module);
        changed |= self.rewrite_kernels(module);
        if matches!(self.stage, Stage::Named(_) | Stage::CompileStart) && !is_gpu_module(module) {
            for pass in host::PASSES {
                changed |= self.step(module, &[pass], || host::follow_advice(module, pass));
            }
            changed |= name_kernels_after_configurations(module);
            changed |= self.options.spin && spin::run(module);
        }
        changed |= starts && reduce::reject_unsupported(module);
        changed |= self.guard_against_later_steps(module);
        changed | self.lower_lds(module)
    }

    /// These serve all of the kernel passes, and go off only with the last of them.
    fn guard_against_later_steps(&self, module: Module) -> bool {
        is_gpu_module(module)
            && kernels::PASSES.into_iter().any(|pass| self.wants(pass))
            && match self.stage {
                Stage::CompileStart => shelter::choose(module, &kernels::waiting_for_link(module)),
                Stage::LinkStart => shelter::choose(module, &[]),
                Stage::CompileEnd => {
                    shelter::warn_of_link_without_plugin(module);
                    team_memory::merge_across_objects(module) | shelter::prepare_for_link(module)
                }
                Stage::LinkEnd | Stage::Named(_) => false,
            }
    }

    fn rewrite_kernels(&self, module: Module) -> bool {
        let chosen: Vec<Pass> = kernels::PASSES.into_iter().filter(|&pass| self.wants(pass)).collect();
        !matches!(self.stage, Stage::CompileEnd | Stage::LinkEnd)
            && is_gpu_module(module)
            && self.step(module, &chosen, || kernels::run(module, self.stage, &self.options, &chosen))
    }

    fn wants(&self, pass: Pass) -> bool {
        self.options.enabled(pass) && !matches!(self.stage, Stage::Named(Some(only)) if only != pass)
    }

    /// Comes last, when no pass will add a variable.
    fn lower_lds(&self, module: Module) -> bool {
        matches!(self.stage, Stage::Named(_) | Stage::LinkEnd)
            && self.step(module, &[Pass::Lds], || ompforge_lds::run(module))
    }

    /// Comes first at each stage, while named functions are not yet inlined.
    fn keep_arithmetic_strict(&self, module: Module) -> bool {
        let by_name = self.stage == Stage::Named(Some(Pass::FpStrict));
        if by_name || self.stage == Stage::CompileStart {
            fp_strict::survey(module, &self.options);
        }
        let at_link = matches!(self.stage, Stage::LinkStart | Stage::LinkEnd);
        (by_name || self.options.fp_strict.is_some() && !at_link)
            && self.step(module, &[Pass::FpStrict], || fp_strict::run(module, &self.options))
    }

    /// Runs `work` if one of the `passes` that it serves is enabled.
    fn step(&self, module: Module, passes: &[Pass], work: impl FnOnce() -> bool) -> bool {
        let running: Vec<Pass> = passes.iter().copied().filter(|&pass| self.wants(pass)).collect();
        if running.is_empty() {
            return false;
        }
        let names = running.iter().map(|pass| pass.name()).collect::<Vec<_>>().join(", ");
        let start = Instant::now();
        let changed = work();
        if self.options.time {
            eprintln!("ompforge: {names}: {:.1} ms", start.elapsed().as_secs_f64() * 1e3);
        }
        if running.iter().any(|pass| self.options.dump.contains(pass)) {
            eprintln!("; IR after {names}\n{}", module.print());
        }
        changed
    }
}
