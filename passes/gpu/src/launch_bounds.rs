//! Tells the back end the largest block that a kernel is launched with.

use ompforge_llvm::{Function, Module};
use std::collections::HashMap;

/// Rewrites each of the spellings that clang used for these kernels.
pub fn set_launch_bounds(module: Module, threads: &HashMap<Function, u32>) {
    for (kernel, most) in threads {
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
}
