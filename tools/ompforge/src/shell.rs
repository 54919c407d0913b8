//! Runs the user's build and test commands.

use std::fs::File;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use ompforge_options::probe;
use rustix::process::{Pid, Signal, kill_process_group};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

/// What to tell a user whose build left nothing in the probe's folder.
pub const NOT_PROBED: &str = "the build compiled no device code with the plugin; it must recompile every \
     time (make -B) and call clang through `ompforge cc` or `ompforge sim`, with --disable=all if need be";

const POLL: Duration = Duration::from_millis(10);

/// A command in its own process group does not hear the terminal, so this process listens for it.
static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| {
    let flag = Arc::default();
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        signal_hook::flag::register(signal, Arc::clone(&flag)).expect("these signals can be caught");
    }
    flag
});

pub fn command(line: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", line]);
    command
}

/// A build whose device compiles and links report to `folder`. A cached result would not.
pub fn probed_build(line: &str, folder: &Path) -> Command {
    let mut build = command(line);
    build.env(probe::FOLDER_VARIABLE, folder).env("CCACHE_DISABLE", "1").env("SCCACHE_RECACHE", "1");
    build
}

/// Runs with all output in `log`. At the time limit it ends the command's processes and returns `None`.
pub fn run(mut command: Command, log: &Path, limit: Duration) -> Result<Option<ExitStatus>> {
    let interrupted = || INTERRUPTED.load(Ordering::Relaxed);
    ensure!(!interrupted(), "interrupted");
    let log = File::create(log).with_context(|| format!("cannot write {}", log.display()))?;
    command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log).process_group(0);
    let (mut child, start) = (command.spawn().context("cannot run sh")?, Instant::now());
    while start.elapsed() < limit && !interrupted() {
        if let Some(status) = child.try_wait()? {
            return Ok(Some(status));
        }
        thread::sleep(POLL);
    }
    kill_process_group(Pid::from_child(&child), Signal::KILL)?;
    child.wait()?;
    ensure!(!interrupted(), "interrupted");
    Ok(None)
}
