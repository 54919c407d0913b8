//! Runs the user's program with the recorder in front of NVIDIA's driver.

use std::path::{self, Path};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use ompforge_abi::symbol::Origin;
use ompforge_options::COPY_RESULTS_VARIABLE;
use ompforge_replay::recording::{self, Request};

use super::listing::listed;
use crate::installation;
use crate::shell;

/// Leaves a recording of the `launch`th launch of `kernel` in `output`.
pub fn record(run: &str, kernel: &str, launch: u64, output: &Path) -> Result<()> {
    let recorder = installation::library_dir()?.join("recorder");
    ensure!(recorder.join("libcuda.so").is_file(), "the recorder is not installed in {}", recorder.display());
    let inherited = env::var_os("LD_LIBRARY_PATH").filter(|path| !path.is_empty());
    let search_path = [recorder].into_iter().chain(inherited.iter().flat_map(env::split_paths));
    // An earlier recording stays until this one exists.
    let scratch = tempfile::tempdir_in(output)?;
    let request = Request { folder: path::absolute(&scratch)?, kernel: kernel.into(), launch };
    let mut program = shell::command(run);
    program.env("LD_LIBRARY_PATH", env::join_paths(search_path)?).env(COPY_RESULTS_VARIABLE, "1");
    let status =
        program.env(Request::VARIABLE, serde_json::to_string(&request)?).status().context("cannot run sh")?;

    if !scratch.path().join(recording::LAUNCH).exists() {
        let Ok(launched) = fs::read_to_string(scratch.path().join(recording::KERNELS)) else {
            bail!("the program launched no kernel on an NVIDIA GPU, which recording needs ({status})");
        };
        let launched = listed(launched.lines().map(|kernel| Origin::of(kernel).label()));
        bail!("launch {launch} of '{kernel}' was not recorded; the program launched {launched}");
    }
    for name in [recording::IMAGE, recording::BEFORE, recording::AFTER, recording::LAUNCH] {
        let (new, kept) = (scratch.path().join(name), output.join(name));
        if new.exists() {
            fs::rename(new, kept)?;
        } else if kept.exists() {
            fs::remove_file(kept)?;
        }
    }
    Ok(())
}
