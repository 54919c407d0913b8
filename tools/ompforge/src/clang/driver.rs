//! Runs the passes for a clang that cannot load the plugin, as a statically linked one may not.
//!
//! Each compile is split, and its bitcode goes through `ompforge-driver-N`, which can:
//!
//! ```text
//! device:  clang's front end -> driver: LLVM's pipeline with the plugin in it             -> clang's back end
//! host:    clang's front end -> driver: first passes -> clang's optimizer -> driver: last -> clang's back end
//! ```
//!
//! The device's pipeline runs in the driver because the plugin also keeps LLVM's own passes away from some code.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use object::read::ReadCache;
use object::{Object, ObjectSection};

use super::{ClangCommand, Toolchain, joined};
use crate::installation;
use crate::jobs::Job;

const ACTIONS: [&str; 4] = ["-emit-obj", "-S", "-emit-llvm", "-emit-llvm-bc"];
const NO_PASSES: &str = "-disable-llvm-passes";
/// The front end acts on these and on the word after each, and would do so again for bitcode.
const FIRST_STEP_ONLY: [&str; 3] = ["-mlink-builtin-bitcode", "-mlink-bitcode-file", "-dependency-file"];
/// Clang adds passes of its own for these, which the driver's pipeline lacks.
const OWN_PASSES: [&str; 5] =
    ["-fsanitize", "-fprofile-", "-fmemory-profile", "-fpass-plugin=", "-flto=thin"];
const REMARKS: [(&str, &str); 3] = [
    ("-Rpass=", "--pass-remarks="),
    ("-Rpass-missed=", "--pass-remarks-missed="),
    ("-Rpass-analysis=", "--pass-remarks-analysis="),
];

/// What the compiler says when it is asked to load the plugin, unless it does.
pub fn why_plugin_fails(compiler: &OsStr, plugin: &Path) -> Option<String> {
    let mut trial = Command::new(compiler);
    trial.arg(joined("-fpass-plugin=", plugin)).args(["-S", "-emit-llvm", "-x", "c", "/dev/null", "-o", "-"]);
    trial.env("CCACHE_DISABLE", "1").env_remove(ompforge_options::ENVIRONMENT_VARIABLE);
    let answer = trial.stdin(Stdio::null()).stdout(Stdio::null()).output().ok()?;
    let complaint = String::from_utf8_lossy(&answer.stderr);
    (!answer.status.success()).then(|| complaint.lines().next().unwrap_or_default().into())
}

/// Whether a program takes LLVM from a shared library, where the plugin finds it too.
fn shares_llvm(program: &Path) -> Option<bool> {
    let file = ReadCache::new(File::open(program).ok()?);
    let names = object::File::parse(&file).ok()?.section_by_name(".dynstr")?.data().ok()?;
    Some(names.split(|&byte| byte == 0).any(|name| name.starts_with(b"libLLVM")))
}

pub struct Driver {
    program: PathBuf,
    plugin: PathBuf,
}

impl Driver {
    /// `None` if the compiler can load the plugin itself.
    pub fn needed_by(clang: &ClangCommand, toolchain: &Toolchain) -> Result<Option<Driver>> {
        let plugin = installation::plugin(toolchain.llvm_major)?;
        if clang.compiler_on_path().and_then(|program| shares_llvm(&program)) == Some(true) {
            return Ok(None);
        }
        let Some(why) = why_plugin_fails(&clang.compiler, &plugin) else { return Ok(None) };
        let context = || format!("{} cannot load the plugin ({why})", clang.compiler.display());
        Ok(Some(Driver {
            program: installation::driver(toolchain.llvm_major).with_context(context)?,
            plugin,
        }))
    }

    /// The jobs that do the same as `jobs` would with the plugin. Their bitcode lies in `scratch`.
    pub fn split(&self, jobs: Vec<Job>, scratch: &Path) -> Result<Vec<Job>> {
        let mut steps = Vec::new();
        for (number, job) in jobs.into_iter().enumerate() {
            let optimizes =
                job.has("-cc1") && !job.has(NO_PASSES) && ACTIONS.iter().any(|action| job.has(action));
            if optimizes {
                steps.extend(self.steps(&job, |step| scratch.join(format!("driver-{number}-{step}.bc")))?);
            } else {
                steps.push(job);
            }
        }
        Ok(steps)
    }

    fn steps(&self, job: &Job, file: impl Fn(u32) -> PathBuf) -> Result<Vec<Job>> {
        let front_end = without_passes(to_bitcode(job.clone(), &file(0))?);
        let back_end = |input: &Path| from_bitcode(job, input).map(without_passes);
        if !job.has("-fopenmp-is-target-device") {
            let optimizer = to_bitcode(from_bitcode(job, &file(1))?, &file(2))?;
            let [start, end] =
                [("start", 0), ("end", 2)].map(|(part, at)| self.job(job, part, &file(at), &file(at + 1)));
            return Ok(vec![front_end, start, optimizer, end, back_end(&file(3))?]);
        }
        let is_own =
            |word: &&OsString| OWN_PASSES.iter().any(|flag| word.as_bytes().starts_with(flag.as_bytes()));
        if let Some(flag) = job.words.iter().find(is_own) {
            bail!("{} cannot apply to device code with a clang that cannot load the plugin", flag.display());
        }
        let part = if job.joined_value("-flto=").is_some() { "before-lto" } else { "whole" };
        let mut pipeline = self.job(job, part, &file(0), &file(1));
        pipeline.words.extend(values(job, "-mllvm").map(OsString::from));
        Ok(vec![front_end, pipeline, back_end(&file(1))?])
    }

    fn job(&self, compile: &Job, part: &str, input: &Path, output: &Path) -> Job {
        let level = match compile.joined_value("-O").and_then(OsStr::to_str) {
            None | Some("0") => 0,
            Some("1" | "g") => 1,
            Some("2" | "s" | "z") => 2,
            Some(_) => 3,
        };
        let unrolls = compile.has("-funroll-loops") || (level > 1 && !compile.has("-fno-unroll-loops"));
        let settings = [
            format!("--ompforge-part={part}"),
            format!("--ompforge-level={level}"),
            format!("--ompforge-unroll={unrolls}"),
            format!("--ompforge-vectorize-loops={}", compile.has("-vectorize-loops")),
            format!("--ompforge-vectorize-slp={}", compile.has("-vectorize-slp")),
        ];
        let mut job = compile.clone();
        job.words = vec![self.program.clone().into(), joined("--ompforge-plugin=", &self.plugin)];
        job.words.extend(
            [input.into(), "-o".into(), output.into()].into_iter().chain(settings.map(OsString::from)),
        );
        let processor = values(compile, "-target-cpu").last().map(|name| ("--ompforge-cpu=", name));
        let features = values(compile, "-target-feature").map(|name| ("--ompforge-feature=", name));
        let remarks =
            REMARKS.into_iter().filter_map(|(clangs, llvms)| Some((llvms, compile.joined_value(clangs)?)));
        let passed_on = processor.into_iter().chain(features).chain(remarks);
        job.words.extend(passed_on.map(|(flag, value)| joined(flag, value.as_ref())));
        job
    }
}

fn values<'a>(job: &'a Job, flag: &'a str) -> impl Iterator<Item = &'a OsStr> {
    job.words.windows(2).filter(move |pair| pair[0] == flag).map(|pair| pair[1].as_os_str())
}

fn without_passes(mut job: Job) -> Job {
    job.words.insert(2, NO_PASSES.into());
    job
}

fn to_bitcode(mut job: Job, output: &Path) -> Result<Job> {
    for word in job.words.iter_mut().filter(|word| ACTIONS.iter().any(|action| **word == *action)) {
        *word = "-emit-llvm-bc".into();
    }
    let place = job.words.iter().rposition(|word| word == "-o").context("a compile names no output")?;
    job.words[place + 1] = output.into();
    Ok(job)
}

/// A compile names its input as `-x LANGUAGE FILE`.
fn from_bitcode(job: &Job, input: &Path) -> Result<Job> {
    let place = job.words.iter().rposition(|word| word == "-x").context("a compile names no input")?;
    let (mut result, mut flags) =
        (job.clone(), job.words.iter().take(place).chain(job.words.iter().skip(place + 3)));
    result.words.clear();
    while let Some(word) = flags.next() {
        if FIRST_STEP_ONLY.iter().any(|flag| word == flag) {
            flags.next();
        } else if !word.as_bytes().starts_with(b"-fembed-offload-object=") {
            result.words.push(word.clone());
        }
    }
    result.words.extend(["-x".into(), "ir".into(), input.into()]);
    Ok(result)
}
