//! The LLVM, CUDA and ROCm installations behind a clang command.

use std::collections::BTreeSet;
use std::env;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use ompforge_abi::Capabilities;

use super::{ClangCommand, Vendor};

#[derive(Clone, Debug)]
pub struct Toolchain {
    pub llvm_major: u32,
    /// LLVM's `bin` folder.
    pub bin: PathBuf,
    /// LLVM's library folder, which holds the device runtimes.
    pub lib: PathBuf,
    pub vendors: BTreeSet<Vendor>,
}

impl Toolchain {
    pub fn find(clang: &ClangCommand) -> Result<Self> {
        let planned = clang.plan.resource_dir().and_then(Self::around);
        let mut toolchain = planned.map_or_else(|| Self::of(&clang.compiler), Ok)?;
        toolchain.vendors.extend(clang.targets().into_iter().filter_map(Vendor::of));
        Ok(toolchain)
    }

    /// A compiler's LLVM, with no GPUs.
    pub fn of(compiler: &OsStr) -> Result<Self> {
        let name = compiler.display();
        let answer = Command::new(compiler).arg("-print-resource-dir").output();
        let answer = answer.with_context(|| format!("cannot run {name}"))?;
        let resource_dir = Path::new(OsStr::from_bytes(answer.stdout.trim_ascii()));
        Self::around(resource_dir).with_context(|| {
            let complaint = String::from_utf8_lossy(&answer.stderr);
            format!("{name} is not a working clang. {}", complaint.lines().next().unwrap_or_default())
        })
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

    /// Where a file of the runtimes is, or should be. LLVM's own builds have a folder for the host's triple.
    pub fn runtime_file(&self, name: &str) -> PathBuf {
        let for_host = self.lib.join(format!("{}-unknown-linux-gnu", env::consts::ARCH)).join(name);
        if for_host.exists() { for_host } else { self.lib.join(name) }
    }

    /// The folder of libomptarget and libomp.
    pub fn host_runtime_dir(&self) -> PathBuf {
        let mut library = self.runtime_file("libomptarget.so");
        library.pop();
        library
    }

    pub fn capabilities(&self) -> Capabilities {
        Capabilities::of(self.llvm_major)
    }
}

/// The CUDA toolkit, in the order that `scripts/lib/toolchain.sh` searches too.
pub fn cuda_path(clang: &ClangCommand) -> Option<PathBuf> {
    clang
        .values("--cuda-path=")
        .next_back()
        .map(PathBuf::from)
        .or_else(|| cuda_toolkits().into_iter().find(|dir| dir.join("nvvm/libdevice").is_dir()))
}

/// Where one may be.
pub fn cuda_toolkits() -> Vec<PathBuf> {
    let variables = ["CUDA_PATH", "CUDA_HOME"].into_iter().filter_map(env::var_os).map(PathBuf::from);
    let search_path = env::var_os("PATH").unwrap_or_default();
    let around_ptxas = env::split_paths(&search_path)
        .filter_map(|dir| Some(dir.join("ptxas").canonicalize().ok()?.ancestors().nth(2)?.to_owned()));
    let usual = ["/usr/local/cuda", "/opt/cuda", "/usr/lib/cuda"].map(PathBuf::from);
    let private = env::home_dir().map(|home| home.join(".local/share/ompforge/cuda"));
    variables.chain(around_ptxas).chain(usual).chain(private).collect()
}
