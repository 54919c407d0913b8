//! Tells the back end how a kernel is launched, which decides how many registers it may use.

use crate::target::vendor_of;
use ompforge_abi::Vendor;
use ompforge_llvm::{Function, LLVM_VERSION, Module};
use std::collections::HashMap;

#[derive(Clone, Copy, Default)]
pub struct LaunchBounds {
    /// The largest block, if it is no longer what clang said.
    pub threads: Option<u32>,
    /// The most registers for each thread, so that a known number of them run at once.
    pub registers: Option<u32>,
}

/// Rewrites each of the spellings that clang used for these kernels, whose handles are then void.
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
    if vendor_of(module) == Some(Vendor::Nvidia) {
        for &(kernel, bounds) in kernels {
            bounds.registers.inspect(|&most| limit_registers(kernel, most));
            // The back end has read the annotations before any pass ran, and keeps them by address.
            if LLVM_VERSION < 21 && (bounds.threads.is_some() || bounds.registers.is_some()) {
                kernel.renew();
            }
        }
    }
}

fn limit_registers(kernel: Function, most: u32) {
    if LLVM_VERSION < 21 {
        kernel.module().annotate("nvvm.annotations", kernel, "maxnreg", most);
    } else {
        kernel.set_attribute("nvvm.maxnreg", &most.to_string());
    }
}
