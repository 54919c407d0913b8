//! The files that offloading needs, and where each comes from.

use std::ffi::OsStr;

use super::findings::Findings;
use crate::clang::{ClangCommand, Toolchain, Vendor, cuda_path, driver, rocm};
use crate::installation;

pub fn of_compiler(toolchain: &Toolchain, compiler: &OsStr) -> Findings {
    let (mut findings, version) = (Findings::default(), toolchain.llvm_major);
    findings.good(format!("clang {version}: {}", toolchain.bin.display()));
    let plugin = match installation::plugin(version) {
        Ok(plugin) => plugin,
        Err(error) => {
            findings.problem(error);
            return findings;
        }
    };
    match (driver::why_plugin_fails(compiler, &plugin), installation::driver(version)) {
        (None, _) => findings.good(format!("plugin: {}", plugin.display())),
        (Some(why), Ok(_)) => findings.note(format!(
            "this clang cannot load the plugin, so `ompforge cc` runs the passes in its own driver\n{why}"
        )),
        (Some(why), Err(error)) => {
            findings.problem(format!("this clang cannot load the plugin\n{why}\n{error}"))
        }
    }
    let wrapper = toolchain.bin.join("clang-linker-wrapper");
    findings.need(
        "the offload linker",
        &wrapper,
        &format!("On Debian and Ubuntu, install clang-tools-{version}."),
    );
    let remedy = format!(
        "Build LLVM with LLVM_ENABLE_RUNTIMES='openmp;offload'. On Debian and Ubuntu, install libomp-{version}-dev \
         and, where it exists, liboffload-{version}-dev."
    );
    findings.need("libomptarget", &toolchain.runtime_file("libomptarget.so"), &remedy);
    findings
}

pub fn of_gpu(findings: &mut Findings, clang: &ClangCommand, toolchain: &Toolchain, vendor: Vendor) {
    let (version, triple) = (toolchain.llvm_major, vendor.triple());
    let (runtime, remedy) = match toolchain.capabilities().has_one_device_archive {
        true => ("libomptarget.devicertl.a".into(), "It comes with libomptarget.".into()),
        false => (
            format!("{triple}/libompdevice.a"),
            format!(
                "Build LLVM's openmp runtime for {triple} too. For Debian's LLVM 22, scripts/setup does that."
            ),
        ),
    };
    findings.need("the device runtime", &toolchain.runtime_file(&runtime), &remedy);
    match vendor {
        Vendor::Nvidia => {
            let remedy = "Install NVIDIA's CUDA toolkit and set CUDA_PATH, or run scripts/setup.";
            let Some(cuda) = cuda_path(clang) else {
                return findings.problem(format!("CUDA is missing\n{remedy}"));
            };
            findings.need("CUDA's math library", &cuda.join("nvvm/libdevice"), remedy);
            findings.need("CUDA's assembler", &cuda.join("bin/ptxas"), remedy);
            findings.need("CUDA's linker", &cuda.join("bin/nvlink"), remedy);
        }
        Vendor::Amd => {
            let remedy = format!("On Debian and Ubuntu, install lld-{version}.");
            findings.need("the device linker", &toolchain.bin.join("ld.lld"), &remedy);
            match rocm::math_library(clang, toolchain) {
                Some(library) => findings.good(format!("ROCm's math library: {}", library.display())),
                None => findings.note(
                    "ROCm's device libraries are missing, so math functions such as exp do not link\n\
                     Install rocm-device-libs, and set ROCM_PATH unless it lies in /opt/rocm.",
                ),
            }
        }
    }
}
