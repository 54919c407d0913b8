//! What the kernel passes share while they rewrite one draft, and the last step, which maps teams
//! to the hardware.

mod bind;
mod frame;
mod runtime_state;
mod sync;

pub use bind::{FEWEST_WARP_TEAMS, bind};
pub use frame::{Frame, Home, Slot, shared_budget};
pub use runtime_state::regions_with_observers;

use ompforge_gpu::Target;
use ompforge_llvm::{Diagnostic, Location, Value};
use ompforge_openmp::{Advice, Draft, Effects, Mode, Region, Runtime};
use ompforge_options::Options;
use std::collections::HashMap;

pub struct Rewrite<'a> {
    pub draft: Draft<'a>,
    pub target: Target,
    pub options: &'a Options,
    pub observed: Observed,
    pub frame: Frame,
    /// Whether running fewer teams than were launched keeps the program's meaning.
    pub may_drop_teams: bool,
    /// Whether every thread acts as a team of its own, in a kernel with no parallel region.
    pub threads_are_teams: bool,
    /// More teams than this would only cost time.
    pub useful_teams: Option<u32>,
    /// The registers that are enough for each thread, where more threads at once are worth more.
    pub registers: Option<u32>,
    /// For the host, on how to launch the kernel.
    pub advice: Vec<Advice>,
    /// Whether some team waits until those before it have ended.
    pub counts_finished_teams: bool,
    /// Reported only if the draft replaces its kernel.
    pub remarks: Vec<Remark>,
    barrier_counters: HashMap<Region, Value>,
}

/// What the program can tell about the launch.
#[derive(Clone, Copy, Default)]
pub struct Observed {
    pub threads: bool,
    pub teams: bool,
    /// Through code that the draft cannot adapt, so teams must be exactly the launched blocks.
    pub hardware: bool,
    /// How far others have come, by atomics or locks. It can count those that run at once, or wait for one.
    pub progress: bool,
    /// How many run at once, by running out of heap. NVIDIA's locks also wait longer in each further block.
    pub crowding: bool,
}

pub struct Remark {
    pub kind: Diagnostic,
    pub location: Location,
    pub id: &'static str,
    pub text: String,
}

impl<'a> Rewrite<'a> {
    pub fn new(draft: Draft<'a>, target: Target, options: &'a Options) -> Self {
        let observed = Observed::in_draft(&draft);
        Rewrite {
            may_drop_teams: !observed.hardware && !draft.configuration.names_teams(),
            draft,
            target,
            options,
            observed,
            frame: Frame::default(),
            threads_are_teams: false,
            useful_teams: None,
            registers: None,
            advice: Vec::new(),
            counts_finished_teams: false,
            remarks: Vec::new(),
            barrier_counters: HashMap::new(),
        }
    }

    pub fn was_generic(&self) -> bool {
        self.draft.kernel.configuration.mode == Mode::Generic
    }

    /// Without a parallel region, a team needs only one thread.
    pub fn is_sequential(&self) -> bool {
        self.draft.fork.is_none()
    }

    pub fn limit_teams(&mut self, useful: u32) {
        self.useful_teams = Some(self.useful_teams.map_or(useful, |limit| limit.min(useful)));
    }

    pub fn made(&mut self, id: &'static str, at: Value, text: impl Into<String>) {
        self.remark(Diagnostic::Made, id, at, text.into());
    }

    pub fn missed(&mut self, id: &'static str, at: Value, text: impl Into<String>) {
        self.remark(Diagnostic::Missed, id, at, text.into());
    }

    fn remark(&mut self, kind: Diagnostic, id: &'static str, at: Value, text: String) {
        self.remarks.push(Remark { kind, location: Location::of(at), id, text });
    }

    pub fn trace(&self, step: &str) {
        log::trace!(
            "draft of {} after {step}:\n{:?}",
            self.draft.kernel.function.name(),
            self.draft.function.value()
        );
    }
}

impl Observed {
    pub fn any(self) -> bool {
        self.threads || self.teams
    }
    fn in_draft(draft: &Draft) -> Observed {
        use Runtime::*;
        let mut seen = Observed::default();
        for instruction in draft.function.instructions() {
            let effects = draft.program.effects(instruction);
            seen.progress |=
                effects.contains(Effects::WATCHES) || Runtime::of(instruction) == Some(EnterCritical);
            seen.crowding |= effects.contains(Effects::SCARCE);
            match Runtime::of(instruction) {
                Some(ThreadNum | NumThreads | MaxThreads | AncestorThreadNum | TeamSize) => {
                    seen.threads = true
                }
                Some(TeamNum | NumTeams) => seen.teams = true,
                Some(runtime) if runtime.needs_state() => {}
                _ if effects.intersects(Effects::HARDWARE | Effects::OBSERVES) => {
                    seen = Observed { threads: true, teams: true, hardware: true, ..seen };
                }
                _ => seen.teams |= effects.contains(Effects::BLOCK_MEMORY),
            }
        }
        seen
    }
}
