//! Runs a table of steps on a module. It owns disabling, timing and dumps.

use crate::stage::Stage;
use ompforge_gpu::is_gpu_module;
use ompforge_host::Offload;
use ompforge_llvm::Module;
use ompforge_options::{Options, Pass};
use std::cell::OnceCell;
use std::time::Instant;

pub struct Step {
    pub stages: &'static [Stage],
    pub side: Side,
    pub role: Role,
    /// Returns whether the module changed.
    pub run: fn(&Run) -> bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Device,
    Host,
    Both,
}

#[derive(Clone, Copy)]
pub enum Role {
    /// It runs if one of these passes is wanted, and is timed and dumped under their names.
    Is(&'static [Pass]),
    /// It runs if one of them is wanted.
    Serves(&'static [Pass]),
    Always,
}

/// One stage on one module.
pub struct Run {
    pub module: Module,
    pub stage: Stage,
    /// The one pass that opt asks for, if not the default set.
    pub only: Option<Pass>,
    pub options: Options,
    offload: OnceCell<Offload>,
}

impl Run {
    pub fn new(module: Module, stage: Stage, only: Option<Pass>, options: Options) -> Run {
        Run { module, stage, only, options, offload: OnceCell::new() }
    }

    pub fn offload(&self) -> &Offload {
        self.offload.get_or_init(|| Offload::read(self.module))
    }

    pub fn wanted(&self, passes: &[Pass]) -> Vec<Pass> {
        let is_default = |pass| pass != Pass::FpStrict || self.options.fp_strict.is_some();
        let is_wanted = |&pass: &Pass| {
            self.options.enabled(pass) && self.only.map_or(is_default(pass), |only| only == pass)
        };
        passes.iter().copied().filter(is_wanted).collect()
    }

    /// Returns whether the module changed.
    pub fn through(&self, steps: &[Step]) -> bool {
        let side = if is_gpu_module(self.module) { Side::Device } else { Side::Host };
        let due = steps
            .iter()
            .filter(|step| step.stages.contains(&self.stage) && [side, Side::Both].contains(&step.side));
        due.fold(false, |changed, step| self.take(step) | changed)
    }

    fn take(&self, step: &Step) -> bool {
        let running = match step.role {
            Role::Always => return (step.run)(self),
            Role::Serves(passes) => return !self.wanted(passes).is_empty() && (step.run)(self),
            Role::Is(passes) => self.wanted(passes),
        };
        if running.is_empty() {
            return false;
        }
        let names = running.iter().map(|pass| pass.name()).collect::<Vec<_>>().join(", ");
        let start = Instant::now();
        let changed = (step.run)(self);
        if self.options.time {
            eprintln!("ompforge: {names}: {:.1} ms", start.elapsed().as_secs_f64() * 1e3);
        }
        if running.iter().any(|pass| self.options.dump.contains(pass)) {
            eprintln!("; IR after {names}\n{}", self.module.print());
        }
        changed
    }
}
