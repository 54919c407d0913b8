//! Runs the user's program with the profiler in it.

use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Command, ExitCode, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use ompforge_profile_events::{CUPTI_VARIABLE, Events, FOLDER_VARIABLE};

use crate::clang::cuda_toolkits;
use crate::installation;

const PROFILER: &str = "libompforge-profiler.so";
const CUPTI: &str = "libcupti.so";

pub struct Run {
    pub command: Vec<String>,
    pub wall_time: Duration,
    pub status: ExitStatus,
    /// Those that used the GPU.
    pub processes: Vec<Events>,
}

impl Run {
    /// As a shell reports it.
    pub fn exit_code(&self) -> ExitCode {
        ExitCode::from(self.status.code().unwrap_or(128 + self.status.signal().unwrap_or(0)) as u8)
    }
}

/// With a file for its `output`, the program has no input either.
pub fn run(command: &[OsString], output: Option<fs::File>) -> Result<Run> {
    let installed = installation::library_dir()?.join(PROFILER);
    ensure!(installed.is_file(), "the profiler is not installed: {} does not exist", installed.display());
    let scratch = tempfile::tempdir().context("cannot create a temporary folder")?;
    // The loader splits its list at spaces, which the installation's path and TMPDIR may have.
    let links = tempfile::tempdir_in("/tmp").context("cannot create a folder in /tmp")?;
    let (profiler, folder) = (links.path().join(PROFILER), scratch.path());
    std::os::unix::fs::symlink(&installed, &profiler)?;
    let preloaded = [profiler.clone().into()].into_iter().chain(env::var_os("LD_PRELOAD"));

    let mut program = Command::new(&command[0]);
    program.args(&command[1..]).env("LD_PRELOAD", preloaded.collect::<Vec<OsString>>().join(":".as_ref()));
    program.env("CUDA_INJECTION64_PATH", &profiler).env(FOLDER_VARIABLE, folder).env(CUPTI_VARIABLE, cupti());
    if let Some(file) = output {
        program.stdin(Stdio::null()).stdout(file);
    }
    // Ctrl-C reaches the program too, which may handle it and still end well.
    signal_hook::flag::register(signal_hook::consts::SIGINT, Default::default())?;
    let start = Instant::now();
    let status = program.status().with_context(|| format!("cannot run {}", command[0].display()))?;
    let wall_time = start.elapsed();

    let mut processes: Vec<Events> = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        match &fs::read(entry.path())?[..] {
            [] => eprintln!(
                "ompforge: warning: process {} is left out, since it has not ended by returning or by exit",
                entry.file_name().display()
            ),
            bytes => processes.push(rmp_serde::from_slice(bytes).context("the program's trace is damaged")?),
        }
    }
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
    let mut places = cuda_toolkits().into_iter().flat_map(|toolkit| {
        ["lib64", "lib", "extras/CUPTI/lib64"].map(|folder| toolkit.join(folder).join(CUPTI))
    });
    places.find(|path| path.is_file()).unwrap_or(CUPTI.into())
}
