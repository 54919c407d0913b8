//! The LLVM, CUDA and ROCm installations behind a clang command.

use std::collections::BTreeSet;
use std::env;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::{ClangCommand, Vendor};

#[derive(Clone, Debug)]
pub struct Toolchain {
    pub llvm_major: u32,
    /// LLVM's `bin` folder.
    pub bin: PathBuf,
    /// LLVM's library folder, which holds libomptarget and the device runtimes.
    pub lib: PathBuf,
    pub vendors: BTreeSet<Vendor>,
}

impl Toolchain {
    pub fn find(clang: &ClangCommand) -> Result<Self> {
        let name = clang.compiler.display();
        let answer = Command::new(&clang.compiler).arg("-print-resource-dir").output();
        let answer = answer.with_context(|| format!("cannot run {name}"))?;
        let resource_dir = Path::new(OsStr::from_bytes(answer.stdout.trim_ascii()));
        let mut toolchain = Self::around(resource_dir).with_context(|| {
            let complaint = String::from_utf8_lossy(&answer.stderr);
            format!("{name} is not a working clang. {}", complaint.lines().next().unwrap_or_default())
        })?;
        for target in clang.targets() {
            match target {
                "native" => toolchain.vendors.extend(toolchain.installed_gpus()),
                _ => toolchain.vendors.extend(Vendor::of(target)),
            }
        }
        Ok(toolchain)
    }

    /// Clang's resource folder is `PREFIX/lib/clang/VERSION`.
    fn around(resource_dir: &Path) -> Option<Self> {
        let llvm_major = resource_dir.file_name()?.to_str()?.split('.').next()?.parse().ok()?;
        let lib = resource_dir.ancestors().nth(2)?;
        Some(Toolchain {
            llvm_major,
            bin: lib.parent()?.join("bin"),
            lib: lib.into(),
            vendors: BTreeSet::new(),
        })
    }

    pub fn is_19(&self) -> bool {
        self.llvm_major == 19
    }

    fn installed_gpus(&self) -> Vec<Vendor> {
        let answers = ["nvptx-arch", "amdgpu-arch"].map(|tool| Command::new(self.bin.join(tool)).output());
        answers
            .iter()
            .flatten()
            .filter_map(|answer| Vendor::of(str::from_utf8(&answer.stdout).ok()?))
            .collect()
    }
}

/// The CUDA toolkit, in the order that `scripts/lib/toolchain.sh` searches too.
pub fn cuda_path(clang: &ClangCommand) -> Option<PathBuf> {
    if let Some(given) = clang.values("--cuda-path=").next_back() {
        return Some(given.into());
    }
    let variables = ["CUDA_PATH", "CUDA_HOME"].into_iter().filter_map(env::var_os).map(PathBuf::from);
    let search_path = env::var_os("PATH").unwrap_or_default();
    let around_ptxas = env::split_paths(&search_path)
        .filter_map(|dir| Some(dir.join("ptxas").canonicalize().ok()?.ancestors().nth(2)?.to_owned()));
    let usual = ["/usr/local/cuda", "/opt/cuda", "/usr/lib/cuda"].map(PathBuf::from);
    let private = env::home_dir().map(|home| home.join(".local/share/ompforge/cuda"));
    variables.chain(around_ptxas).chain(usual).chain(private).find(|dir| dir.join("nvvm/libdevice").is_dir())
}

/// Whether clang will find ROCm's device libraries.
pub fn has_rocm(clang: &ClangCommand) -> bool {
    ["--rocm-path=", "--rocm-device-lib-path="].iter().any(|flag| clang.values(flag).next().is_some())
        || env::var_os("ROCM_PATH").is_some()
        || Path::new("/opt/rocm/amdgcn/bitcode").is_dir()
}
