//! Applies each kind of advice, once, to the launches of the kernel that it is about.

use crate::launch::Launch;
use crate::{Offload, entries, geometry, mailbox};
use ompforge_abi::{Advice, UnknownShape};
use ompforge_llvm::{Diagnostic, Location};
use ompforge_options::Pass;

/// The host's half of `omp-loops`. Returns whether the module changed.
pub fn shape_launches(offload: &Offload) -> bool {
    let shape = |advice| if let Advice::Shape(shape) = advice { Some(shape) } else { None };
    follow(offload, Pass::Loops, shape, geometry::set_geometry)
}

/// The host's half of `omp-reduce`. Returns whether the module changed.
pub fn use_mailboxes(offload: &Offload) -> bool {
    let results = |advice| if let Advice::Results(parameters) = advice { Some(parameters) } else { None };
    !offload.advice.is_empty()
        && !entries::memory_is_unified(offload.module)
        && follow(offload, Pass::Reduce, results, mailbox::use_mailbox)
}

fn follow<T>(offload: &Offload, pass: Pass, pick: fn(Advice) -> Option<T>, apply: fn(&Launch, T)) -> bool {
    // The driver may load the plugin twice.
    let (done, mut changed) = (format!("ompforge.{pass}"), false);
    for launch in offload.launches.iter().filter(|launch| !launch.call.has_tag(&done)) {
        let due: Vec<T> =
            offload.advice.get(&launch.kernel).into_iter().flatten().copied().filter_map(pick).collect();
        if due.is_empty() {
            continue;
        }
        if !launch.has_known_layout {
            let text = format!("launch left as it was: {}", UnknownShape("its argument record"));
            launch.call.function().diagnose(
                Diagnostic::Missed,
                Location::of(launch.call),
                UnknownShape::ID,
                &text,
            );
            continue;
        }
        due.into_iter().for_each(|advice| apply(launch, advice));
        launch.call.set_tag(&done, true);
        changed = true;
    }
    changed
}
