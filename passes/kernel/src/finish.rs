//! What `omp-loops` does to rewritten kernels once LLVM has optimized them.

use crate::{extremes, overlap};
use ompforge_abi::symbol;
use ompforge_gpu::{architecture_of, choose_registers, has_register_limits};
use ompforge_llvm::{Diagnostic, Function, Location, Module};
use ompforge_openmp::{Kernel, facts};
use ompforge_options::Options;
use ompforge_plan::plan::Registers;
use ompforge_plan::{Card, cost};

/// On a kernel that this step has yet to see. It holds the planned [`Registers`].
const UNFINISHED: &str = "ompforge-unfinished";

pub fn note_registers(kernel: Function, registers: Registers) {
    let text = match registers {
        Registers::Many => "many".into(),
        Registers::Few => "few".into(),
        Registers::AtMost(most) => most.to_string(),
    };
    kernel.set_attribute(UNFINISHED, &text);
}

pub fn is_due(kernel: Function) -> bool {
    kernel.attribute(UNFINISHED).is_some()
}

fn take_registers(kernel: Function) -> Option<Registers> {
    let text = kernel.attribute(UNFINISHED)?;
    kernel.remove_attribute(UNFINISHED);
    Some(text.parse().map_or(if text == "few" { Registers::Few } else { Registers::Many }, Registers::AtMost))
}

/// Returns whether the module changed.
pub fn finish(module: Module, options: &Options) -> bool {
    let (mut changed, mut limits) = (false, Vec::new());
    for kernel in Kernel::all(module) {
        let (function, configuration) = (kernel.function, kernel.configuration);
        let Some(planned) = take_registers(function) else { continue };
        changed = true;
        let card = cost::with_registers(Card::of(&architecture_of(function)), planned);
        overlap::overlap_loads(function, &card);
        extremes::read_before_updating(function, &card);
        if !has_register_limits(module) {
            continue;
        }
        let named = options.registers.find(|pattern| symbol::matches(pattern, &function.name()));
        let chosen = || cost::revise_registers(planned, facts::of_optimized(function), &card);
        let threads = configuration.largest_team();
        // The largest team must still fit.
        let registers = match named.map_or_else(chosen, Registers::AtMost) {
            Registers::AtMost(most) => Registers::AtMost(most.min(card.registers_for_team(threads))),
            Registers::Few if card.registers_for_team(threads) < card.most_registers => Registers::Many,
            other => other,
        };
        report(function, threads, registers);
        match registers {
            Registers::Many => {}
            Registers::Few => limits.push((function, None)),
            Registers::AtMost(most) => limits.push((function, Some(most))),
        }
    }
    choose_registers(module, &limits);
    changed
}

fn report(kernel: Function, threads: u32, registers: Registers) {
    let choice = match registers {
        Registers::Many => "as many registers as fit, to keep loads in flight".into(),
        Registers::Few => "as few registers as ptxas finds enough".into(),
        Registers::AtMost(most) => format!("at most {most} registers"),
    };
    let text = format!("a team has up to {threads} threads, each with {choice}");
    kernel.diagnose(Diagnostic::Made, Location::of(kernel.value()), "OF118", &text);
}
