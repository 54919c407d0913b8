//! What the checker knows about variables, above all those of LLVM's OpenMP device runtime.

use ompforge_sim_abi::{Kernel, Variable};

/// The runtime's threads race on these by design. The optimizer may split one, and adds a suffix.
const RUNTIME_STATE: [&str; 4] =
    ["_ZN4ompx5state9TeamStateE", "_ZN4ompx5state12ThreadStatesE", "_ZL9ThreadDST", "_ZL3Cnt"];

/// In the runtime's barrier for generic kernels on AMD, one lane counts its whole wave in here. The fences
/// around that face the wrong way, which the hardware forgives.
const WAVE_COUNTER: &str = "_ZN4impl19namedBarrierTrackerE";

fn all(kernel: &Kernel) -> impl Iterator<Item = &Variable> {
    kernel.slot_variables.iter().chain(&*kernel.frame_variables).chain(&*kernel.global_variables)
}

/// A table of LDS addresses also names other kernels' variables, so there may be several.
fn at(kernel: &Kernel, address: u64) -> impl Iterator<Item = &Variable> {
    all(kernel).filter(move |variable| variable.range().contains(&address))
}

fn is_part_of(variable: &Variable, name: &str) -> bool {
    variable
        .name()
        .strip_prefix(name)
        .is_some_and(|suffix| suffix.is_empty() || suffix.starts_with(['.', '_']))
}

pub fn is_runtime_state(kernel: &Kernel, address: u64) -> bool {
    at(kernel, address).any(|variable| RUNTIME_STATE.iter().any(|name| is_part_of(variable, name)))
}

pub fn wave_counters(kernel: &Kernel) -> Vec<u64> {
    let shared = kernel.slot_variables.iter().chain(&*kernel.frame_variables);
    shared.filter(|variable| is_part_of(variable, WAVE_COUNTER)).map(|variable| variable.address).collect()
}

pub fn only_one_at(kernel: &Kernel, address: u64) -> Option<&Variable> {
    let mut candidates = at(kernel, address);
    candidates.next().filter(|_| candidates.next().is_none())
}
