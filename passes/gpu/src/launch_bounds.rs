//! Tells the back end how a kernel is launched, which decides how many registers it may use.

use crate::target::vendor_of;
use ompforge_abi::Vendor;
use ompforge_llvm::{CAPABILITIES, Function, Module, Value};
use std::collections::{HashMap, HashSet};

/// Gives kernels a new largest block, in each of the spellings that clang used. Their handles are then void.
pub fn set_launch_bounds(module: Module, kernels: &[(Function, u32)]) {
    let threads: HashMap<Function, u32> = kernels.iter().copied().collect();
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
    renew_annotated(module, kernels.iter().map(|&(kernel, _)| kernel));
}

/// AMD's back end aims for the most threads by itself.
pub fn has_register_limits(module: Module) -> bool {
    vendor_of(module) == Some(Vendor::Nvidia)
}

/// Gives each kernel a limit, or else takes away the bound on its block. ptxas reads such a bound as leave to use
/// every register that fits, which is up to twice what it finds enough otherwise. The handles are then void.
pub fn choose_registers(module: Module, kernels: &[(Function, Option<u32>)]) {
    let mut unbounded = HashSet::new();
    for &(kernel, limit) in kernels {
        match limit {
            Some(most) => limit_registers(kernel, most),
            None => _ = unbounded.insert(kernel),
        }
    }
    unbounded.iter().for_each(|kernel| kernel.remove_attribute("nvvm.maxntid"));
    for annotation in module.named_tuples("nvvm.annotations") {
        let is_unbounded =
            annotation.get(0).and_then(Value::as_function).is_some_and(|kernel| unbounded.contains(&kernel));
        if is_unbounded && annotation.text(1).as_deref() == Some("maxntidx") {
            // The back end passes over an annotation of no function.
            annotation.set(0, module.int(32).zero());
        }
    }
    renew_annotated(module, kernels.iter().map(|&(kernel, _)| kernel));
}

/// NVIDIA's back end has read the annotations before any pass ran. It keeps them by address, even those of a function
/// that has been deleted since.
fn caches_annotations(module: Module) -> bool {
    CAPABILITIES.annotates_launch_bounds && vendor_of(module) == Some(Vendor::Nvidia)
}

/// Must come before any function is deleted. It allows for one new bound and one choice of registers.
pub fn prepare_launch_bounds(kernel: Function) {
    if caches_annotations(kernel.module()) {
        kernel.reserve_renewal();
        kernel.reserve_renewal();
    }
}

fn renew_annotated(module: Module, kernels: impl Iterator<Item = Function>) {
    if caches_annotations(module) {
        kernels.for_each(Function::renew);
    }
}

fn limit_registers(kernel: Function, most: u32) {
    if CAPABILITIES.annotates_launch_bounds {
        kernel.module().annotate("nvvm.annotations", kernel, "maxnreg", most);
    } else {
        kernel.set_attribute("nvvm.maxnreg", &most.to_string());
    }
}
