//! One build with some choices, a profiled run of it, and the check of its output.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, anyhow};
use tempfile::TempDir;

use super::arguments::Arguments;
use crate::options::TUNING_VARIABLE;
use crate::profile::{self, Profile};
use crate::shell;

/// Why a build is of no use.
pub type Failure = String;

pub struct Bench<'a> {
    arguments: &'a Arguments,
    folder: TempDir,
    /// The words of the untuned program's output. `None` stands for one that differs from run to run.
    expected: Option<Vec<Option<String>>>,
}

impl Bench<'_> {
    /// Builds the program untuned, and runs it twice.
    pub fn set_up(arguments: &Arguments) -> Result<(Bench<'_>, [Profile; 2])> {
        let mut bench = Bench { arguments, folder: tempfile::tempdir()?, expected: None };
        let untuned = |failure| anyhow!("untuned, {failure}");
        let (first, one) = (bench.measure("")?.map_err(untuned)?, bench.words()?);
        let (second, other) = (bench.run()?.map_err(untuned)?, bench.words()?);
        if arguments.check.is_none() {
            anyhow::ensure!(one.len() == other.len(), "two untuned runs print different text; give --check");
            let stable = one.into_iter().zip(other).map(|(one, other)| (one == other).then_some(one));
            bench.expected = Some(stable.collect());
        }
        Ok((bench, [first, second]))
    }

    pub fn measure(&self, tuning: &str) -> Result<Result<Profile, Failure>> {
        fs::write(self.path("tuning"), tuning)?;
        let mut build = shell::command(&self.arguments.build);
        build.env(TUNING_VARIABLE, self.path("tuning"));
        match self.run_command("build", build)? {
            Ok(()) => self.run(),
            Err(failure) => Ok(Err(failure)),
        }
    }

    fn run(&self) -> Result<Result<Profile, Failure>> {
        let profile = match profile::of_quiet_run(&self.arguments.command, File::create(self.path("output"))?)
        {
            Ok(profile) => profile,
            Err(error) => return Ok(Err(format!("{error:#}"))),
        };
        if let Some(check) = &self.arguments.check {
            // The output's path stays out of the command's text.
            let mut command = shell::command(&format!("exec <\"$0\"\n{check}"));
            command.arg(self.path("output"));
            return Ok(self.run_command("check", command)?.map(|()| profile));
        }
        Ok(self.difference(&self.words()?).map_or(Ok(profile), Err))
    }

    fn difference(&self, words: &[String]) -> Option<Failure> {
        let expected = self.expected.as_ref()?;
        let differs = |(old, new): (&Option<String>, &String)| {
            old.as_ref()
                .filter(|&old| old != new)
                .map(|old| format!("the program prints {new:?} for {old:?}"))
        };
        let has_other_length =
            || (expected.len() != words.len()).then(|| "the program prints more or less".into());
        expected.iter().zip(words).find_map(differs).or_else(has_other_length)
    }

    fn run_command(&self, name: &str, command: Command) -> Result<Result<(), Failure>> {
        let (log, limit) = (self.path("log"), Duration::from_secs(self.arguments.build_timeout));
        Ok(match shell::run(command, &log, limit)? {
            Some(status) if status.success() => Ok(()),
            Some(status) => {
                let said =
                    String::from_utf8_lossy(&fs::read(log)?).lines().last().map(|line| format!(": {line}"));
                Err(format!("the {name} fails ({status}){}", said.unwrap_or_default()))
            }
            None => Err(format!("the {name} runs out of time")),
        })
    }

    fn words(&self) -> Result<Vec<String>> {
        Ok(String::from_utf8_lossy(&fs::read(self.path("output"))?)
            .split_whitespace()
            .map(String::from)
            .collect())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }
}
