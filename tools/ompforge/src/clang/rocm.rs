//! ROCm's device libraries, which hold the math functions of AMD's GPUs.
//!
//! Clang knows ROCm's own layout under `/opt`. This adds those of conda, Debian and newer ROCm releases.

use std::env;
use std::path::{Path, PathBuf};

use super::{ClangCommand, Toolchain};

const MATH_LIBRARY: &str = "ocml.bc";
const FOLDER_FLAG: &str = "--rocm-device-lib-path=";

pub enum Libraries {
    /// Clang finds them, or was told where they are and will complain if not.
    LeftToClang,
    /// This folder has them.
    In(PathBuf),
    Missing,
}

pub fn find(clang: &ClangCommand, toolchain: &Toolchain) -> Libraries {
    if clang.plan.library(MATH_LIBRARY).is_some() || clang.values(FOLDER_FLAG).next().is_some() {
        return Libraries::LeftToClang;
    }
    let flag = clang.values("--rocm-path=").next_back().map(PathBuf::from);
    if let Some(named) = flag.or_else(|| variable("ROCM_PATH")) {
        return below(&named, toolchain).map_or(Libraries::LeftToClang, Libraries::In);
    }
    let mut prefixes = variable("CONDA_PREFIX").into_iter().chain(["/opt/rocm", "/usr"].map(PathBuf::from));
    prefixes.find_map(|prefix| below(&prefix, toolchain)).map_or(Libraries::Missing, Libraries::In)
}

/// The file that a compile will take its math functions from.
pub fn math_library(clang: &ClangCommand, toolchain: &Toolchain) -> Option<PathBuf> {
    match find(clang, toolchain) {
        Libraries::In(folder) => Some(folder.join(MATH_LIBRARY)),
        _ => clang.plan.library(MATH_LIBRARY).map(PathBuf::from),
    }
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// Where a folder names the LLVM that wrote the bitcode, that may be no newer than the one that reads it.
fn below(prefix: &Path, toolchain: &Toolchain) -> Option<PathBuf> {
    const FIRST_WITH_OPAQUE_POINTERS: u32 = 15;
    let by_version = (FIRST_WITH_OPAQUE_POINTERS..=toolchain.llvm_major).rev().flat_map(|llvm| {
        [
            format!("lib/llvm/lib/clang/{llvm}/lib"),
            format!("lib/llvm-{llvm}/lib/clang/{llvm}"),
            format!("lib/clang/{llvm}"),
        ]
    });
    let folders = by_version.chain(["lib", "lib/x86_64-linux-gnu"].map(String::from));
    folders
        .map(|folder| prefix.join(folder).join("amdgcn/bitcode"))
        .find(|folder| folder.join(MATH_LIBRARY).is_file())
}
