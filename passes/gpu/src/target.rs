//! Which GPU a module, or one of its functions, is compiled for.

use ompforge_abi::{Architecture, Vendor};
use ompforge_llvm::{CAPABILITIES, Function, LLVM_VERSION, Module};

pub(crate) fn vendor_of(module: Module) -> Option<Vendor> {
    Vendor::of_triple(&module.triple())
}

pub fn is_gpu_module(module: Module) -> bool {
    vendor_of(module).is_some()
}

/// Whether the device link may get this module as machine code, rather than as LLVM's IR.
pub fn may_link_machine_code(module: Module) -> bool {
    vendor_of(module) == Some(Vendor::Nvidia)
}

/// What makes clang load the plugin into this module's device link.
pub fn flag_for_plugin_in_link(module: Module) -> String {
    let flag = match vendor_of(module) {
        _ if CAPABILITIES.wrapper_optimizes => "-Wl,--offload-opt=-load-pass-plugin",
        Some(Vendor::Amd) => "-Xoffload-linker --load-pass-plugin",
        _ => "-Xoffload-linker --plugin-opt=-load-pass-plugin",
    };
    format!("{flag}=DIR/libompforge-{LLVM_VERSION}.so")
}

/// Whether clang, left to itself, admits variable-length arrays in this module's device code.
pub fn has_variable_length_arrays(module: Module) -> bool {
    vendor_of(module) != Some(Vendor::Nvidia)
}

/// For a function of a GPU module.
pub fn architecture_of(function: Function) -> Architecture {
    let [processor, features] =
        ["target-cpu", "target-features"].map(|name| function.attribute(name).unwrap_or_default());
    Architecture::new(vendor_of(function.module()).expect("a GPU module"), &processor, &features)
}

#[derive(Clone, Copy, Debug)]
pub struct Target {
    pub(crate) vendor: Vendor,
    pub warp_size: u32,
}

impl Target {
    /// `None` for AMD code objects before version 5, which pass launch sizes differently.
    pub fn of(function: Function) -> Option<Target> {
        let Architecture { vendor, warp_size, .. } = architecture_of(function);
        let is_old =
            function.module().flag("amdhsa_code_object_version").is_some_and(|version| version < 500);
        (vendor == Vendor::Nvidia || !is_old).then_some(Target { vendor, warp_size })
    }
}
