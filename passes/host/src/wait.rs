//! Starts the host runtime, which changes how libomptarget waits.

use crate::Offload;
use crate::runtime::{self, ALWAYS_SPIN, INSTALL};
use ompforge_abi::host::REGISTRATION_PRIORITY;
use ompforge_llvm::Builder;

/// Returns whether the module changed.
pub fn install_runtime(offload: &Offload) -> bool {
    // The driver may load the plugin twice.
    let is_due = !offload.launches.is_empty() && !runtime::is_called(offload.module, &INSTALL);
    if is_due {
        runtime::declare(offload.module, &INSTALL).run_at_start(REGISTRATION_PRIORITY + 1);
    }
    is_due
}

/// The `spin` option. Returns whether the module changed.
pub fn always_spin(offload: &Offload) -> bool {
    let is_due = !offload.launches.is_empty() && !runtime::is_called(offload.module, &ALWAYS_SPIN);
    for launch in offload.launches.iter().filter(|_| is_due) {
        runtime::call(&Builder::after(launch.call), &ALWAYS_SPIN, &[]);
    }
    is_due
}
