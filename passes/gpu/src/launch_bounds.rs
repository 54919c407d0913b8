//! Tells the back end how a kernel is launched, which decides how many registers it may use.

use ompforge_llvm::{Function, LLVM_VERSION, Module};
use std::collections::HashMap;

/// NVIDIA runs its full number of threads only with this many registers each.
const FULL_OCCUPANCY_REGISTERS: u32 = 32;

#[derive(Clone, Copy, Default)]
pub struct LaunchBounds {
    /// The largest block, if it is no longer what clang said.
    pub threads: Option<u32>,
    /// Whether to give up registers for the most threads at once.
    pub full_occupancy: bool,
}

/// Rewrites each of the spellings that clang used for these kernels.
pub fn set_launch_bounds(module: Module, kernels: &[(Function, LaunchBounds)]) {
    let threads: HashMap<Function, u32> =
        kernels.iter().filter_map(|&(kernel, bounds)| Some((kernel, bounds.threads?))).collect();
    for (kernel, most) in &threads {
        for (attribute, prefix) in [("nvvm.maxntid", ""), ("amdgpu-flat-work-group-size", "1,")] {
            if kernel.attribute(attribute).is_some() {
                kernel.set_attribute(attribute, &format!("{prefix}{most}"));
            }
        }
    }
    for annotation in module.named_tuples("nvvm.annotations") {
        let most = annotation.get(0).and_then(|kernel| threads.get(&kernel.as_function()?));
        if let Some(&most) = most.filter(|_| annotation.text(1).as_deref() == Some("maxntidx")) {
            annotation.set(2, module.int(32).constant(most.into()));
        }
    }
    // AMD's back end aims for the most threads by itself.
    if crate::Vendor::of(module) == Some(crate::Vendor::Nvidia) {
        kernels
            .iter()
            .filter(|(_, bounds)| bounds.full_occupancy)
            .for_each(|&(kernel, _)| limit_registers(kernel));
    }
}

fn limit_registers(kernel: Function) {
    if LLVM_VERSION < 21 {
        kernel.module().annotate("nvvm.annotations", kernel, "maxnreg", FULL_OCCUPANCY_REGISTERS);
    } else {
        kernel.set_attribute("nvvm.maxnreg", &FULL_OCCUPANCY_REGISTERS.to_string());
    }
}
