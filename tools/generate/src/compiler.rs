//! Builds generated programs through `ompforge`, and runs them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{fmt, fs};

use anyhow::{Context, Result};

use crate::program::{Program, translation_unit};

const TIMEOUT_STATUS: i32 = 124;
const BUILD_SECONDS_PER_PROGRAM: u32 = 15;

/// Where a build's programs will run.
#[derive(Clone, Copy, PartialEq)]
pub enum Device {
    Simulator,
    Gpu,
}

#[derive(Clone)]
pub struct Compiler {
    pub llvm: Llvm,
    pub arch: String,
    pub level: String,
    pub device: Device,
    /// Builds with `--disable=all`.
    pub stock: bool,
}

#[derive(Clone)]
pub struct Llvm {
    pub version: String,
    pub clang: PathBuf,
}

#[derive(Clone, Debug, PartialEq)]
pub enum FailureKind {
    Build,
    WrongAnswer,
    Crash,
    Timeout,
}

#[derive(Clone, Debug)]
pub struct Failure {
    pub kind: FailureKind,
    pub message: String,
}

pub struct Binary {
    pub path: PathBuf,
    pub seeds: Vec<u64>,
    /// The plugin's distinct remarks.
    pub remarks: BTreeSet<String>,
}

/// What became of a batch: the binaries, and the programs that do not build even alone.
#[derive(Default)]
pub struct Built {
    pub binaries: Vec<Binary>,
    pub failures: Vec<(u64, Failure)>,
}

impl fmt::Display for Compiler {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "--llvm {} --arch {} --level {}", self.llvm.version, self.arch, self.level)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let kind = match self.kind {
            FailureKind::Build => "does not build",
            FailureKind::WrongAnswer => "wrong answer",
            FailureKind::Crash => "crash",
            FailureKind::Timeout => "timeout",
        };
        write!(out, "{kind} ({})", self.message)
    }
}

impl Compiler {
    pub fn stock(&self) -> Compiler {
        Compiler { stock: true, ..self.clone() }
    }

    /// Builds the programs as one file, or in halves when that fails.
    pub fn build(&self, programs: &[Program], folder: &Path) -> Result<Built> {
        let mut built = Built::default();
        let mut pending = vec![programs];
        while let Some(batch) = pending.pop() {
            match (self.build_together(batch, folder)?, batch) {
                (Ok(binary), _) => built.binaries.push(binary),
                (Err(failure), [program]) => built.failures.push((program.seed, failure)),
                (Err(_), _) => pending.extend(batch.chunks(batch.len().div_ceil(2)).rev()),
            }
        }
        Ok(built)
    }

    /// Builds and runs one program alone.
    pub fn failure_of(&self, program: &Program, folder: &Path, seconds: u32) -> Result<Option<Failure>> {
        match self.build_together(std::slice::from_ref(program), folder)? {
            Ok(binary) => binary.failure_of(program.seed, seconds),
            Err(failure) => Ok(Some(failure)),
        }
    }

    fn build_together(&self, programs: &[Program], folder: &Path) -> Result<Result<Binary, Failure>> {
        let seeds: Vec<_> = programs.iter().map(|program| program.seed).collect();
        let side = if self.stock { "stock" } else { "ompforge" };
        let name = format!(
            "{side}-{}-{}-O{}-{}+{}",
            self.llvm.version,
            self.arch,
            self.level,
            seeds[0],
            seeds.len()
        );
        let (source, path) = (folder.join(format!("{name}.c")), folder.join(name));
        fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
        fs::write(&source, translation_unit(programs))
            .with_context(|| format!("cannot write {}", source.display()))?;

        let mut command = limited(BUILD_SECONDS_PER_PROGRAM * (seeds.len() as u32 + 2));
        command.args(["ompforge", if self.device == Device::Simulator { "sim" } else { "cc" }]);
        command.args(self.stock.then_some("--disable=all")).arg(&self.llvm.clang);
        command.args(["-fopenmp", &format!("--offload-arch={}", self.arch), &format!("-O{}", self.level)]);
        command.args([
            "-Wno-everything",
            "-Rpass=ompforge",
            "-Rpass-missed=ompforge",
            "-fno-crash-diagnostics",
        ]);
        // The host's copy of a 16-byte reduction calls libatomic, which a GPU host may lack.
        command.arg(&source).arg("-l:libatomic.a");
        let output = command.arg("-o").arg(&path).output().context("cannot run timeout")?;
        let messages = String::from_utf8_lossy(&output.stderr);
        let (remarks, others): (Vec<_>, Vec<_>) =
            messages.lines().partition(|line| line.contains("remark: "));
        if !output.status.success() {
            let error = others.iter().find(|line| line.to_lowercase().contains("error")).or(others.first());
            let message = error.map_or(output.status.to_string(), |line| line.to_string());
            return Ok(Err(Failure { kind: FailureKind::Build, message }));
        }
        Ok(Ok(Binary { path, seeds, remarks: remarks.into_iter().map(String::from).collect() }))
    }
}

impl Binary {
    /// Runs one program in a process of its own. Its seed also orders the simulator's threads.
    pub fn failure_of(&self, seed: u64, seconds: u32) -> Result<Option<Failure>> {
        let mut command = limited(seconds);
        command.arg(&self.path).arg(seed.to_string());
        command.env("OMP_TARGET_OFFLOAD", "mandatory").env("OMPFORGE_SIM_SEED", seed.to_string());
        let Output { status, stdout, stderr } = command.output().context("cannot run timeout")?;
        let first_line = |bytes: &[u8]| String::from_utf8_lossy(bytes).lines().next().map(String::from);
        let (kind, message) = match first_line(&stdout) {
            Some(line) if line == "PASS" && status.success() => return Ok(None),
            Some(line) if line.starts_with("FAIL") => (FailureKind::WrongAnswer, line),
            _ if status.code() == Some(TIMEOUT_STATUS) => (FailureKind::Timeout, format!("{seconds} s")),
            line => (FailureKind::Crash, first_line(&stderr).or(line).unwrap_or(status.to_string())),
        };
        Ok(Some(Failure { kind, message }))
    }
}

fn limited(seconds: u32) -> Command {
    let mut command = Command::new("timeout");
    command.arg("--kill-after=5").arg(seconds.to_string());
    command
}
