//! The host's half of `omp-queue`.

use crate::runtime::{self, FILL, LAUNCH};
use crate::{Offload, drains, entries, holds, mailbox, sites, tasks};
use ompforge_abi::host::{IMAGE_PREFIX, MEMSET};
use ompforge_abi::{Advice, overwrites};
use ompforge_llvm::{Module, Op, Value};

/// On a module between the two steps.
const AWAITS_DRAINS: &str = "ompforge.awaits_drains";
/// The back end adds calls of a profiler to a function with one of these, after the drains are placed.
const LATE_CALLS: [&str; 3] =
    ["instrument-function-entry-inlined", "fentry-call", "xray-instruction-threshold"];

/// It outdates the launches in `offload`. Returns whether the module changed.
pub fn offer_launches(offload: &Offload) -> bool {
    let module = offload.module;
    if !takes_part(module) || module.global(AWAITS_DRAINS).is_some() || runtime::is_called(module, &LAUNCH) {
        return false;
    }
    module.keep_alive(&[module.add_global(AWAITS_DRAINS, module.int(8).zero(), 0)]);
    sites::yield_to_reports(module);
    for launch in &offload.launches {
        let queueable =
            |advice: &Advice| if let Advice::Queue(queueable) = *advice { Some(queueable) } else { None };
        let advice = offload.advice.get(&launch.kernel).into_iter().flatten().find_map(queueable);
        let Some(queueable) = advice.filter(|_| launch.has_known_layout && launch.call.has_op(Op::Call))
        else {
            continue;
        };
        let is_brief_task = queueable.brief_iterations > 0 && launch.is_task_without_copies();
        mailbox::note_queued(launch);
        let images = offload.images.iter().map(|(_, image)| &image[..]);
        let overwrites = launch.may_map_arrays.then(|| overwrites::in_images(&launch.kernel, images));
        let offer = sites::offer(launch, queueable, overwrites.flatten().unwrap_or_default());
        if is_brief_task {
            tasks::try_first(offer);
        }
    }
    true
}

/// Returns whether the module changed.
pub fn insert_drains(module: Module) -> bool {
    let Some(note) = module.global(AWAITS_DRAINS) else { return false };
    module.stop_keeping_alive(&[note]);
    note.remove_dead_constants();
    note.erase();
    drains::copy_inline_launchers(module);
    holds::insert(module);
    drains::insert(module);
    fill_on_device(module);
    true
}

fn fill_on_device(module: Module) {
    let Some(stock) = module.function(MEMSET.name).filter(|stock| stock.is_declaration()) else { return };
    let is_plain_call =
        |user: &Value| user.callee() == Some(stock) && user.signature().eq(MEMSET.signature.chars());
    for call in stock.value().users().into_iter().filter(|user| user.is_call()).filter(is_plain_call) {
        call.set_callee(runtime::declare(module, &FILL));
    }
}

/// A file with no launch takes part too, since queued work passes through it.
fn takes_part(module: Module) -> bool {
    let images = module.globals().into_iter().filter(|global| global.name().starts_with(IMAGE_PREFIX));
    let mut images = images.filter_map(|image| image.initializer()?.as_bytes());
    let is_profiled =
        module.functions().iter().any(|each| LATE_CALLS.iter().any(|key| each.attribute(key).is_some()));
    images.any(|image| ompforge_abi::host::is_for_nvidia(&image))
        && !entries::memory_is_unified(module)
        && !is_profiled
}
