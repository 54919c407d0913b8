//! Builds generated programs through `ompforge`, and runs them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{fmt, fs, slice};

use anyhow::{Context, Result};

use crate::failure::{Failure, FailureKind};
use crate::feature::Feature;
use crate::program::{Language, Note, Program};
use crate::remarks::{self, Remark};
use crate::source::Source;

const TIMEOUT_STATUS: i32 = 124;
const BUILD_SECONDS_PER_PROGRAM: u32 = 15;

/// Where a build's programs will run.
#[derive(Clone, Copy, PartialEq)]
pub enum Device {
    Simulator,
    /// The simulator with `--check`.
    Sanitizer,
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

pub struct Binary {
    pub path: PathBuf,
    pub seeds: Vec<u64>,
    pub source: Source,
    pub remarks: BTreeSet<Remark>,
    /// Programs that drew a remark that they do not allow, or lack one.
    pub objections: BTreeMap<u64, Failure>,
}

/// What became of a batch: the binaries, and the programs that do not build even alone.
#[derive(Default)]
pub struct Built {
    pub binaries: Vec<Binary>,
    pub failures: BTreeMap<u64, Failure>,
}

impl fmt::Display for Compiler {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "--llvm {} --arch {} --level {}", self.llvm.version, self.arch, self.level)
    }
}

impl Compiler {
    pub fn stock(&self) -> Compiler {
        Compiler { stock: true, ..self.clone() }
    }

    pub fn is_nvidia(&self) -> bool {
        self.arch.starts_with("sm_")
    }

    /// AMD's link always optimizes.
    pub fn needs_lto_flag(&self, program: &Program) -> bool {
        self.is_nvidia() && program.has(Note::NeedsOneRuntime)
    }

    /// What follows `ompforge` up to the compiler's name.
    pub fn launcher(&self) -> Vec<&str> {
        let command = match self.device {
            Device::Simulator => &["sim"][..],
            Device::Sanitizer => &["sim", "--check"],
            Device::Gpu => &["cc"],
        };
        command.iter().copied().chain(self.stock.then_some("--disable=all")).collect()
    }

    /// The flags that decide what code the programs become.
    pub fn flags(&self, programs: &[Program]) -> Vec<String> {
        let mut flags =
            vec!["-fopenmp".into(), format!("--offload-arch={}", self.arch), format!("-O{}", self.level)];
        if programs[0].language == Language::Fortran {
            return flags;
        }
        flags.extend(
            programs.iter().any(|program| self.needs_lto_flag(program)).then(|| "-foffload-lto".into()),
        );
        // The host's copies of the kernels never run, and take a third of the build.
        let has_fallback = programs.iter().any(|program| program.features.contains(&Feature::HostFallback));
        flags.extend((!has_fallback).then(|| "-fopenmp-offload-mandatory".into()));
        // The host's copy of a 16-byte reduction calls libatomic, which a GPU host may lack.
        flags.push("-l:libatomic.a".into());
        // The host's copy of a scan calls `log2`.
        flags.extend(has_fallback.then(|| "-lm".into()));
        flags
    }

    /// Builds the programs as one binary, or in halves when that fails.
    pub fn build(&self, programs: &[Program], folder: &Path) -> Result<Built> {
        let mut built = Built::default();
        match (self.build_together(programs, folder)?, programs) {
            (Ok(binary), _) => built.binaries.push(binary),
            (Err(failure), [program]) => _ = built.failures.insert(program.seed, failure),
            (Err(failure), _) => {
                for half in programs.chunks(programs.len().div_ceil(2)) {
                    let Built { binaries, failures } = self.build(half, folder)?;
                    built.binaries.extend(binaries);
                    built.failures.extend(failures);
                }
                if built.failures.is_empty() {
                    let seeds: Vec<_> = programs.iter().map(|program| program.seed).collect();
                    let message = format!("only together with {:?}: {}", &seeds[1..], failure.message);
                    built.failures.insert(seeds[0], Failure { message, ..failure });
                }
            }
        }
        Ok(built)
    }

    /// Builds and runs one program alone.
    pub fn failure_of(&self, program: &Program, folder: &Path, seconds: u32) -> Result<Option<Failure>> {
        match self.build_together(slice::from_ref(program), folder)? {
            Ok(binary) => binary.failure_of(program, seconds),
            Err(failure) => Ok(Some(failure)),
        }
    }

    fn build_together(&self, programs: &[Program], folder: &Path) -> Result<Result<Binary, Failure>> {
        let seeds: Vec<_> = programs.iter().map(|program| program.seed).collect();
        let side = if self.stock { "stock" } else { "ompforge" };
        let Compiler { llvm, arch, level, .. } = self;
        let name = format!("{side}-{}-{arch}-O{level}-{}+{}", llvm.version, seeds[0], seeds.len());
        let (source, main_file) =
            (Source::of(programs), format!("{name}.{}", programs[0].language.extension()));
        let mut files = vec![(main_file.clone(), source.text())];
        if programs.iter().any(Program::has_second_file) {
            files.push((
                format!("{name}-second.c"),
                format!("#define SECOND_FILE\n#include \"{main_file}\"\n"),
            ));
        }
        fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
        for (file, text) in &files {
            fs::write(folder.join(file), text)
                .with_context(|| format!("cannot write in {}", folder.display()))?;
        }

        let modules = tempfile::tempdir().context("cannot create a temporary folder")?;
        let mut command = limited(BUILD_SECONDS_PER_PROGRAM * (seeds.len() as u32 + 2));
        command.current_dir(folder).arg("ompforge").args(self.launcher());
        if programs[0].language == Language::C {
            command.arg(&llvm.clang).args(["-fno-caret-diagnostics", "-fno-crash-diagnostics"]);
        } else {
            // Every batch has a module of the same name.
            command.arg(llvm.clang.with_file_name("flang")).arg("-module-dir").arg(modules.path());
        }
        command.args(files.iter().map(|(file, _)| file)).args(self.flags(programs));
        command.args(["-Rpass=ompforge", "-Rpass-missed=ompforge"]);
        command.args((self.device == Device::Gpu).then_some("-Wl,-s"));
        let output = command.arg("-o").arg(&name).output().context("cannot run timeout")?;
        let messages = String::from_utf8_lossy(&output.stderr);
        if !output.status.success() {
            let others =
                || messages.lines().filter(|line| !line.contains("remark: ") && !line.contains("warning: "));
            let error = others().find(|line| line.to_lowercase().contains("error")).or(others().next());
            let message = error.map_or(output.status.to_string(), String::from);
            return Ok(Err(Failure { kind: FailureKind::Build, message }));
        }
        let remarks = messages.lines().filter_map(|line| Remark::parse(line, &main_file)).collect();
        let objections = if self.stock { Ok(BTreeMap::new()) } else { remarks::judge(&source, &remarks) };
        Ok(objections.map(|objections| Binary {
            path: folder.join(name),
            seeds,
            source,
            remarks,
            objections,
        }))
    }
}

impl Binary {
    /// Runs one program in a process of its own. Its seed also orders the simulator's threads.
    pub fn failure_of(&self, program: &Program, seconds: u32) -> Result<Option<Failure>> {
        let (mut command, seed) = (limited(seconds), program.seed.to_string());
        command
            .arg(&self.path)
            .arg(&seed)
            .env("OMP_TARGET_OFFLOAD", "mandatory")
            .env("OMPFORGE_SIM_SEED", seed);
        command.envs(program.environment.iter().map(|setting| (setting.variable, setting.value.to_string())));
        let Output { status, stdout, stderr } = command.output().context("cannot run timeout")?;
        let (stdout, stderr) = (String::from_utf8_lossy(&stdout), String::from_utf8_lossy(&stderr));
        let (kind, message) = match stdout.lines().next() {
            _ if stderr.contains("data race") => {
                (FailureKind::Race, stderr.lines().map(str::trim).collect::<Vec<_>>().join("; "))
            }
            Some("PASS") if status.success() => return Ok(self.objections.get(&program.seed).cloned()),
            Some(line) if line.starts_with("FAIL") => (FailureKind::WrongAnswer, self.with_expectation(line)),
            _ if status.code() == Some(TIMEOUT_STATUS) => (FailureKind::Timeout, format!("{seconds} s")),
            line => {
                (FailureKind::Crash, stderr.lines().next().or(line).map_or(status.to_string(), String::from))
            }
        };
        Ok(Some(Failure { kind, message }))
    }

    /// A batch's line numbers mean nothing in the saved program, so this quotes the line.
    fn with_expectation(&self, report: &str) -> String {
        let line =
            report.split_once("on line ").and_then(|(_, number)| self.source.line(number.parse().ok()?));
        line.map_or(report.into(), |line| format!("FAIL: {line}"))
    }
}

fn limited(seconds: u32) -> Command {
    let mut command = Command::new("timeout");
    command.arg("--kill-after=5").arg(seconds.to_string());
    command
}
