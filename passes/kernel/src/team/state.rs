//! All that changes while a draft is emitted, beside the draft itself.

use super::{Frame, ScratchMemory};
use ompforge_abi::Configuration;
use ompforge_gpu::Target;
use ompforge_llvm::{Diagnostic, Function, Location, Value};
use ompforge_openmp::{Draft, Kernel, Region, Remark};
use std::collections::HashMap;

pub struct Rewrite {
    pub function: Function,
    pub target: Target,
    /// The most threads that a launch gives a team.
    pub largest_team: u32,
    pub frame: Frame,
    pub scratch: ScratchMemory,
    pub(super) barrier_counters: HashMap<Region, Value>,
    remarks: Vec<Remark>,
}

impl Rewrite {
    pub fn new(draft: &Draft, target: Target, configuration: Configuration) -> Rewrite {
        let (frame, scratch, barrier_counters) = Default::default();
        Rewrite {
            function: draft.function,
            target,
            largest_team: configuration.largest_team(),
            frame,
            scratch,
            barrier_counters,
            remarks: draft.remarks.clone(),
        }
    }

    pub fn made(&mut self, id: &'static str, at: Value, text: impl Into<String>) {
        self.remarks.push((Diagnostic::Made, Location::of(at), id, text.into()));
    }

    pub fn missed(&mut self, id: &'static str, at: Value, text: &str) {
        self.missed_at(id, Location::of(at), text);
    }

    pub fn missed_at(&mut self, id: &'static str, location: Location, text: &str) {
        self.remarks.push((Diagnostic::Missed, location, id, text.into()));
    }

    /// Remarks wait until the draft has replaced its kernel.
    pub fn report(&self, kernel: &Kernel) {
        for (kind, location, id, text) in &self.remarks {
            match kind {
                Diagnostic::Missed => kernel.report_missed(*location, id, text),
                _ => kernel.function.diagnose(*kind, *location, id, text),
            }
        }
    }
}
