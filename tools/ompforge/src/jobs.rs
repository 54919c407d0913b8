//! The commands that clang's driver would run.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::io::{self, Write};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result, bail};

/// A tool ended with an error status, after printing its own diagnostics.
#[derive(Debug)]
pub struct Failed;

impl fmt::Display for Failed {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a build step failed")
    }
}

pub fn execute(command: &mut Command) -> Result<()> {
    let program = command.get_program().display().to_string();
    let status = command.status().with_context(|| format!("cannot run {program}"))?;
    match status.code() {
        Some(0) => Ok(()),
        Some(_) => bail!(Failed),
        None => bail!("{program} crashed ({status})"),
    }
}

/// A tool that failed has said why.
pub fn finish(result: Result<()>) -> Result<ExitCode> {
    match result {
        Err(error) if error.is::<Failed>() => Ok(ExitCode::FAILURE),
        _ => result.map(|()| ExitCode::SUCCESS),
    }
}

#[derive(Clone)]
pub struct Job {
    pub words: Vec<OsString>,
    environment: Vec<(OsString, OsString)>,
}

impl Job {
    pub fn runs(&self, tool: &str) -> bool {
        Path::new(&self.words[0]).ends_with(tool)
    }

    pub fn has(&self, word: &str) -> bool {
        self.words.iter().any(|other| other == word)
    }

    /// What follows `prefix` in the last word that starts with it.
    pub fn joined_value(&self, prefix: &str) -> Option<&OsStr> {
        self.words
            .iter()
            .rev()
            .find_map(|word| word.as_bytes().strip_prefix(prefix.as_bytes()))
            .map(OsStr::from_bytes)
    }

    fn value_mut(&mut self, flag: &str) -> Option<&mut OsString> {
        self.words.iter_mut().skip_while(|word| *word != flag).nth(1)
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]).envs(self.environment.iter().cloned());
        command
    }

    pub fn run(&self) -> Result<()> {
        execute(&mut self.command())
    }
}

/// Asks the driver for its jobs, with their temporary files in `scratch`, and passes on its diagnostics.
pub fn list(driver: Command, scratch: &Path) -> Result<Vec<Job>> {
    let given = driver.get_envs().filter_map(|(name, value)| Some((name.into(), value?.into())));
    let environment: Vec<(OsString, OsString)> = given.chain([("TMPDIR".into(), scratch.into())]).collect();
    let mut query = Command::new(driver.get_program());
    query.arg("-###").args(driver.get_args()).envs(environment.iter().cloned()).stdout(Stdio::null());
    let answer = query.output().context("cannot run the compiler")?;
    let mut jobs = Vec::new();
    for line in answer.stderr.split_inclusive(|&byte| byte == b'\n') {
        if line.starts_with(b" \"") {
            let words =
                shlex::bytes::split(line).context("an argument with a line break cannot be passed on")?;
            jobs.push(Job {
                words: words.into_iter().map(OsString::from_vec).collect(),
                environment: environment.clone(),
            });
        } else if ["error: ", "warning: ", "note: "]
            .iter()
            .any(|kind| String::from_utf8_lossy(line).contains(kind))
        {
            io::stderr().write_all(line)?;
        }
    }
    if !answer.status.success() {
        bail!(Failed);
    }
    Ok(jobs)
}

/// Makes device compiles write optimized bitcode, with line tables for the simulator's messages, where
/// they would write PTX for `ptxas`.
pub fn keep_bitcode(jobs: &mut Vec<Job>) {
    let assemblers: Vec<_> = jobs.extract_if(.., |job| job.runs("ptxas")).collect();
    for job in jobs.iter_mut().filter(|job| job.has("-fopenmp-is-target-device")) {
        if job.joined_value("-debug-info-kind=").is_none() {
            job.words.push("-debug-info-kind=line-tables-only".into());
        }
        let Some(output) = job.value_mut("-o") else { continue };
        let assembler = assemblers.iter().find(|assembler| assembler.words.contains(output));
        if let Some(object) =
            assembler.cloned().as_mut().and_then(|assembler| assembler.value_mut("--output-file"))
        {
            *output = object.clone();
            job.words.iter_mut().filter(|word| *word == "-S").for_each(|word| *word = "-emit-llvm-bc".into());
        }
    }
}
