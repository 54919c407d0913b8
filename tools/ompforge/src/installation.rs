//! Finds the libraries installed beside this executable.

use std::env;
use std::path::{self, PathBuf};

use anyhow::{Context, Result, ensure};
use ompforge_abi::{Abi, SUPPORTED_LLVMS};

/// `PREFIX/lib/ompforge`, unless `OMPFORGE_LIBRARY_DIR` names another folder.
pub fn library_dir() -> Result<PathBuf> {
    if let Some(dir) = env::var_os("OMPFORGE_LIBRARY_DIR") {
        return Ok(path::absolute(dir)?);
    }
    let executable = env::current_exe()?;
    let prefix = executable.ancestors().nth(2).context("ompforge is not inside a bin folder")?;
    Ok(prefix.join("lib/ompforge"))
}

pub fn plugin(llvm_major: u32) -> Result<PathBuf> {
    ensure!(
        Abi::find(llvm_major).is_some(),
        "LLVM {llvm_major} is not supported; use LLVM {SUPPORTED_LLVMS}"
    );
    let plugin = library_dir()?.join(format!("libompforge-{llvm_major}.so"));
    ensure!(
        plugin.is_file(),
        "there is no plugin for LLVM {llvm_major}: {} does not exist; \
         scripts/install builds one for each LLVM that it finds or is given",
        plugin.display()
    );
    Ok(plugin)
}

/// The program that runs the plugin for a clang that cannot load it.
pub fn driver(llvm_major: u32) -> Result<PathBuf> {
    let driver = library_dir()?.join(format!("ompforge-driver-{llvm_major}"));
    ensure!(driver.is_file(), "{} does not exist; scripts/install builds it", driver.display());
    Ok(driver)
}
