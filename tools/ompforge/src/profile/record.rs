//! Runs the user's program with the profiler in it.

use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Command, ExitCode, ExitStatus};
use std::time::{Duration, Instant};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use ompforge_profile_events::{CUPTI_VARIABLE, Events, FOLDER_VARIABLE};

use crate::installation;

const PROFILER: &str = "libompforge-profiler.so";
const CUPTI: &str = "libcupti.so";

pub struct Run {
    pub command: Vec<String>,
    pub wall_time: Duration,
    status: ExitStatus,
    /// Those that used the GPU.
    pub processes: Vec<Events>,
}

impl Run {
    /// As a shell reports it.
    pub fn exit_code(&self) -> ExitCode {
        ExitCode::from(self.status.code().unwrap_or(128 + self.status.signal().unwrap_or(0)) as u8)
    }
}

pub fn run(command: &[OsString]) -> Result<Run> {
    let installed = installation::library_dir()?.join(PROFILER);
    ensure!(installed.is_file(), "the profiler is not installed: {} does not exist", installed.display());
    let scratch = tempfile::tempdir().context("cannot create a temporary folder")?;
    // The loader splits its list at spaces, which the installation's path may have.
    let (profiler, folder) = (scratch.path().join(PROFILER), scratch.path().join("events"));
    std::os::unix::fs::symlink(&installed, &profiler)?;
    fs::create_dir(&folder)?;
    let preloaded = [profiler.clone().into()].into_iter().chain(env::var_os("LD_PRELOAD"));

    let mut program = Command::new(&command[0]);
    program.args(&command[1..]).env("LD_PRELOAD", preloaded.collect::<Vec<OsString>>().join(":".as_ref()));
    program
        .env("CUDA_INJECTION64_PATH", &profiler)
        .env(FOLDER_VARIABLE, &folder)
        .env(CUPTI_VARIABLE, cupti());
    let start = Instant::now();
    let status = program.status().with_context(|| format!("cannot run {}", command[0].display()))?;
    let wall_time = start.elapsed();

    let read = |entry: std::io::Result<fs::DirEntry>| Ok(rmp_serde::from_slice(&fs::read(entry?.path())?)?);
    let mut processes: Vec<Events> =
        fs::read_dir(&folder)?.map(read).collect::<Result<_>>().context("the program's trace is damaged")?;
    processes.sort_by_key(|events| events.process);
    if let Some(problem) = processes.iter().find_map(|events| events.problem.as_ref()) {
        bail!("cannot trace the GPU: {problem}; set CUDA_PATH to a CUDA toolkit that has {CUPTI}");
    }
    ensure!(
        !processes.is_empty(),
        "the program used no NVIDIA GPU, or did not end by returning or by exit ({status})"
    );
    Ok(Run {
        command: command.iter().map(|word| word.to_string_lossy().into()).collect(),
        wall_time,
        status,
        processes,
    })
}

/// Toolkits keep it in one of several folders, which the loader does not search.
fn cupti() -> PathBuf {
    let toolkits = env::var_os("CUDA_PATH").map(PathBuf::from).into_iter().chain(["/usr/local/cuda".into()]);
    let mut places = toolkits.flat_map(|toolkit| {
        ["lib64", "lib", "extras/CUPTI/lib64"].map(|folder| toolkit.join(folder).join(CUPTI))
    });
    places.find(|path| path.is_file()).unwrap_or(CUPTI.into())
}
