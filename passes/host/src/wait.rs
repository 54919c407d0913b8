//! Lets the host runtime change how libomptarget waits, which it can once a launch has set the device up.

use crate::Offload;
use crate::runtime::{self, ALWAYS_SPIN, POLL_BEFORE_SLEEPING};
use ompforge_abi::host::Function;
use ompforge_llvm::Builder;

/// Returns whether the module changed.
pub fn poll_before_sleeping(offload: &Offload) -> bool {
    call_after_launches(offload, &POLL_BEFORE_SLEEPING)
}

/// The `spin` option. Returns whether the module changed.
pub fn always_spin(offload: &Offload) -> bool {
    call_after_launches(offload, &ALWAYS_SPIN)
}

fn call_after_launches(offload: &Offload, function: &Function) -> bool {
    // The driver may load the plugin twice.
    if offload.launches.is_empty() || runtime::is_called(offload.module, function) {
        return false;
    }
    offload.launches.iter().for_each(|launch| _ = runtime::call(&Builder::after(launch.call), function, &[]));
    true
}
