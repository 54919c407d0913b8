//! The host compile: each launch follows the advice that the device compile left for its kernel.

use crate::{loops, reduce};
use ompforge_llvm::{Diagnostic, Location, Module};
use ompforge_openmp::{Advice, Launch, Obstacle};
use ompforge_options::Pass;

pub const PASSES: [Pass; 2] = [Pass::Loops, Pass::Reduce];

/// Returns whether the module changed.
pub fn follow_advice(module: Module, pass: Pass) -> bool {
    let done = format!("ompforge.{pass}");
    let launches: Vec<Launch> =
        Launch::all(module).into_iter().filter(|launch| !launch.call.has_tag(&done)).collect();
    if launches.is_empty() {
        return false;
    }
    let (all, mut changed) = (Advice::all(module), false);
    let copies = !Launch::memory_is_unified(module);
    let is_due = |advice: &&Advice| match advice {
        Advice::Results(_) => pass == Pass::Reduce && copies,
        _ => pass == Pass::Loops,
    };
    for launch in &launches {
        let due: Vec<&Advice> = all.get(&launch.kernel).into_iter().flatten().filter(is_due).collect();
        if due.is_empty() {
            continue;
        }
        if !launch.has_known_layout() {
            report_unknown(launch);
            continue;
        }
        for &advice in due {
            match advice {
                Advice::Results(parameters) => reduce::use_mailbox(launch, parameters),
                _ => loops::set_geometry(launch, advice),
            }
        }
        launch.call.set_tag(&done, true);
        changed = true;
    }
    changed
}

fn report_unknown(launch: &Launch) {
    let obstacle = Obstacle::UnknownShape("its argument record");
    let text = format!("launch left as it was: {obstacle}");
    launch.call.function().diagnose(Diagnostic::Missed, Location::of(launch.call), obstacle.id(), &text);
}
