//! NVPTX and AMDGPU primitives behind one interface. No pass asks which vendor it compiles for.

#![forbid(unsafe_code)]

mod code;
mod launch_bounds;
pub mod rounding;

pub use code::Scope;
pub use launch_bounds::{LaunchBounds, set_launch_bounds, threads_with_registers};

use ompforge_llvm::{Function, LLVM_VERSION, Module, Value};

/// Both vendors number these alike.
pub const SHARED_ADDRESS_SPACE: u32 = 3;
pub const CONSTANT_ADDRESS_SPACE: u32 = 4;
pub const MAX_BLOCK_SIZE: u32 = 1024;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Vendor {
    Nvidia,
    Amd,
}

impl Vendor {
    fn of(module: Module) -> Option<Vendor> {
        match module.triple().split('-').next()? {
            "nvptx64" => Some(Vendor::Nvidia),
            "amdgcn" => Some(Vendor::Amd),
            _ => None,
        }
    }
}

pub fn is_gpu_module(module: Module) -> bool {
    Vendor::of(module).is_some()
}

/// Whether the device link may get this module as machine code, rather than as LLVM's IR.
pub fn may_link_machine_code(module: Module) -> bool {
    Vendor::of(module) == Some(Vendor::Nvidia)
}

/// What makes clang load the plugin into this module's device link.
pub fn flag_for_plugin_in_link(module: Module) -> String {
    let flag = match Vendor::of(module) {
        _ if LLVM_VERSION < 20 => "-Wl,--offload-opt=-load-pass-plugin",
        Some(Vendor::Amd) => "-Xoffload-linker --load-pass-plugin",
        _ => "-Xoffload-linker --plugin-opt=-load-pass-plugin",
    };
    format!("{flag}=DIR/libompforge-{LLVM_VERSION}.so")
}

/// Whether clang, left to itself, admits variable-length arrays in this module's device code.
pub fn has_variable_length_arrays(module: Module) -> bool {
    Vendor::of(module) != Some(Vendor::Nvidia)
}

#[derive(Clone, Copy, Debug)]
pub struct Target {
    vendor: Vendor,
    pub warp_size: u32,
    /// Whether a lane can spin until another of its warp has done something.
    pub lanes_are_independent: bool,
    threads_per_processor: u32,
}

impl Target {
    /// `None` for AMD code objects before version 5, which pass launch sizes differently.
    pub fn of(kernel: Function) -> Option<Target> {
        let module = kernel.module();
        let vendor = Vendor::of(module)?;
        let [features, processor] =
            ["target-features", "target-cpu"].map(|name| kernel.attribute(name).unwrap_or_default());
        let has = |feature| features.split(',').any(|each| each == feature);
        let warp_size = match vendor {
            Vendor::Nvidia => 32,
            Vendor::Amd if module.flag("amdhsa_code_object_version").is_some_and(|v| v < 500) => return None,
            Vendor::Amd if has("+wavefrontsize64") => 64,
            Vendor::Amd if has("+wavefrontsize32") || processor.starts_with("gfx1") => 32,
            Vendor::Amd => 64,
        };
        let threads_per_processor = match processor.as_str() {
            "sm_75" => 1024,
            "sm_86" | "sm_87" | "sm_89" | "sm_120" | "sm_120a" | "sm_121" => 1536,
            _ => 2048,
        };
        let generation = processor.strip_prefix("sm_").map(|rest| rest.trim_end_matches(char::is_alphabetic));
        let lanes_are_independent = generation.and_then(|digits| digits.parse::<u32>().ok()) >= Some(70);
        Some(Target { vendor, warp_size, lanes_are_independent, threads_per_processor })
    }

    /// The most shared memory that a kernel may declare.
    pub fn shared_memory_bytes(self) -> u64 {
        match self.vendor {
            Vendor::Nvidia => 48 << 10,
            Vendor::Amd => 64 << 10,
        }
    }

    /// How much of the locals that stock clang may keep on the heap a recursive function's frame can bear.
    /// NVIDIA gives a recursion 1 KiB in all, and AMD 16.
    pub fn bytes_in_recursive_frame(self) -> u64 {
        match self.vendor {
            Vendor::Nvidia => 32,
            Vendor::Amd => 512,
        }
    }

    /// The block size that clang and libomptarget use when the program names none.
    pub fn stock_block_size(self) -> u32 {
        match self.vendor {
            Vendor::Nvidia => 128,
            Vendor::Amd => 256,
        }
    }
}

/// Whether a call reveals, or depends on, how threads map to the hardware.
pub fn depends_on_geometry(call: Value) -> bool {
    const REGISTERS: &str = "llvm.nvvm.read.ptx.sreg.";
    const CLOCKS: [&str; 2] = ["llvm.nvvm.read.ptx.sreg.clock", "llvm.nvvm.read.ptx.sreg.globaltimer"];
    const AMD: [&str; 5] = [
        "llvm.amdgcn.work",
        "llvm.amdgcn.dispatch",
        "llvm.amdgcn.implicitarg",
        "llvm.amdgcn.mbcnt",
        "__ockl_",
    ];
    let any = |prefixes: &[&str]| prefixes.iter().any(|prefix| call.calls(prefix));
    call.called_value().is_inline_assembly()
        || call.callee().is_some_and(|callee| callee.is_intrinsic() && callee.has_flag("convergent"))
        || (call.calls(REGISTERS) && !any(&CLOCKS))
        || any(&AMD)
}

/// Whether the vendor's math library defines this name, or clang does for complex arithmetic.
pub fn is_math_library(name: &str) -> bool {
    const OTHERS: [&str; 5] = ["__nvvm_reflect", "__mulsc3", "__muldc3", "__divsc3", "__divdc3"];
    name.starts_with("__nv_") || name.starts_with("__ocml_") || OTHERS.contains(&name)
}
