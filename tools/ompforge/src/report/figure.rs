//! The report's columns: how each is shown, and which way is worse.

use super::kernel::{Kernel, Mode};

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Figure {
    Mode,
    Threads,
    Registers,
    Spills,
    Stack,
    Shared,
    Heap,
    Occupancy,
}

impl Figure {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn show(self, kernel: &Kernel) -> String {
        match self {
            Figure::Mode => <&str>::from(kernel.mode).into(),
            Figure::Threads => kernel.threads.to_string(),
            Figure::Registers => match kernel.scalar_registers {
                Some(scalars) => format!("{}v+{scalars}s", kernel.registers),
                None => kernel.registers.to_string(),
            },
            Figure::Spills if kernel.spills > 0 && kernel.arch.starts_with("sm_") => {
                format!("<={}", kernel.spills)
            }
            Figure::Spills => kernel.spills.to_string(),
            Figure::Stack if kernel.stack_unbounded => format!("{}+unbounded", kernel.stack),
            Figure::Stack => kernel.stack.to_string(),
            Figure::Shared => kernel.shared.to_string(),
            Figure::Heap => if kernel.heap { "yes" } else { "no" }.into(),
            Figure::Occupancy => match kernel.occupancy.zip(kernel.limited_by) {
                Some((100, _)) => "100%".into(),
                Some((percent, resource)) => format!("{percent}% ({resource})"),
                None => "unknown".into(),
            },
        }
    }

    pub fn got_worse(self, old: &Kernel, new: &Kernel) -> bool {
        match self {
            Figure::Mode => old.mode != Mode::Generic && new.mode == Mode::Generic,
            Figure::Threads => new.threads < old.threads,
            Figure::Registers => new.registers > old.registers,
            Figure::Spills => new.spills > old.spills,
            Figure::Stack => (new.stack_unbounded, new.stack) > (old.stack_unbounded, old.stack),
            Figure::Shared => new.shared > old.shared,
            Figure::Heap => new.heap && !old.heap,
            Figure::Occupancy => new.occupancy < old.occupancy,
        }
    }
}
