//! What the checker knows about variables, above all those of LLVM's OpenMP device runtime.

use ompforge_sim_abi::{Kernel, Variable};

/// The runtime's threads race on these by design. The optimizer may split one, and adds a suffix.
const RUNTIME_STATE: [&str; 2] = ["_ZN4ompx5state9TeamStateE", "_ZL3Cnt"];
/// So they do on these, and on the table of a pointer for each thread that each points to.
const RUNTIME_TABLES: [&str; 2] = ["_ZN4ompx5state12ThreadStatesE", "_ZL9ThreadDST"];

/// In the runtime's barrier for generic kernels on AMD, one lane counts its whole wave in here. The fences
/// around that face the wrong way, which the hardware forgives.
const WAVE_COUNTER: &str = "_ZN4impl19namedBarrierTrackerE";

fn shared(kernel: &Kernel) -> impl Iterator<Item = &Variable> {
    kernel.slot_variables.iter().chain(&*kernel.frame_variables)
}

fn shared_named<'a>(kernel: &'a Kernel, names: &'a [&str]) -> impl Iterator<Item = &'a Variable> {
    shared(kernel).filter(|variable| names.iter().any(|name| variable.name().starts_with(name)))
}

pub fn is_runtime_state(
    kernel: &Kernel,
    threads: u32,
    address: u64,
    shared_word: impl Fn(u64) -> Option<u64>,
) -> bool {
    let table_bytes = u64::from(threads) * 8;
    let points_there = |variable: &Variable| {
        let table = shared_word(variable.address);
        table.is_some_and(|table| address.wrapping_sub(table) < table_bytes)
    };
    shared_named(kernel, &RUNTIME_STATE).any(|variable| variable.range().contains(&address))
        || shared_named(kernel, &RUNTIME_TABLES)
            .any(|variable| variable.range().contains(&address) || points_there(variable))
}

pub fn wave_counters(kernel: &Kernel) -> Vec<u64> {
    shared_named(kernel, &[WAVE_COUNTER]).map(|variable| variable.address).collect()
}

/// A table of LDS addresses also names other kernels' variables, so there may be several.
pub fn only_one_at(kernel: &Kernel, address: u64) -> Option<&Variable> {
    let all = shared(kernel).chain(&*kernel.global_variables);
    let mut candidates = all.filter(|variable| variable.range().contains(&address));
    candidates.next().filter(|_| candidates.next().is_none())
}
