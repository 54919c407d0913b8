//! The host compile: each launch follows the advice that the device compile left for its kernel.

use crate::{loops, reduce};
use ompforge_llvm::Module;
use ompforge_openmp::{Advice, Launch};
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
    for launch in &launches {
        for &advice in all.get(&launch.kernel).into_iter().flatten() {
            match (pass, advice) {
                (Pass::Reduce, Advice::Results(parameters)) if copies => {
                    reduce::use_mailbox(launch, parameters)
                }
                (Pass::Reduce, _) | (_, Advice::Results(_)) => continue,
                _ => loops::set_geometry(launch, advice),
            }
            launch.call.set_tag(&done, true);
            changed = true;
        }
    }
    changed
}
