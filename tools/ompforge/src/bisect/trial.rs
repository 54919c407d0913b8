//! One build with some of the passes, and the test of it.

use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, bail};
use ompforge_options::probe::Plan;
use tempfile::TempDir;

use super::arguments::Arguments;
use crate::shell;

/// As for `git bisect run`.
const CANNOT_TELL: i32 = 125;
const SHELL_COULD_NOT_RUN: [i32; 2] = [126, 127];

pub const BUILD_LOG: &str = "build.log";
pub const TEST_LOG: &str = "test.log";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Passes,
    TestFails,
    TestTimesOut,
    TestCannotTell,
    BuildFails,
    BuildTimesOut,
}

impl Outcome {
    pub fn is_of_build(self) -> bool {
        matches!(self, Outcome::BuildFails | Outcome::BuildTimesOut)
    }

    pub fn text(self) -> &'static str {
        match self {
            Outcome::Passes => "the test passes",
            Outcome::TestFails => "the test fails",
            Outcome::TestTimesOut => "the test runs out of time",
            Outcome::TestCannotTell => "the test cannot tell",
            Outcome::BuildFails => "the build fails",
            Outcome::BuildTimesOut => "the build runs out of time",
        }
    }
}

pub struct Trial {
    pub outcome: Outcome,
    /// The probe's folder, which also takes the logs.
    folder: TempDir,
}

impl Trial {
    /// Builds, but does not test: a build that works counts as passing.
    pub fn build(arguments: &Arguments, plan: &Plan) -> Result<Trial> {
        let folder = tempfile::tempdir()?;
        plan.write(folder.path())?;
        let build = shell::probed_build(&arguments.build, folder.path());
        let limit = Duration::from_secs(arguments.build_timeout);
        let outcome = match shell::run(build, &folder.path().join(BUILD_LOG), limit)? {
            Some(status) if status.success() => Outcome::Passes,
            Some(_) => Outcome::BuildFails,
            None => Outcome::BuildTimesOut,
        };
        Ok(Trial { outcome, folder })
    }

    pub fn test(&mut self, arguments: &Arguments) -> Result<()> {
        let (log, limit) = (self.folder().join(TEST_LOG), Duration::from_secs(arguments.timeout));
        for _ in 0..arguments.repeat {
            if self.outcome != Outcome::Passes {
                break;
            }
            let status = shell::run(shell::command(&arguments.test), &log, limit)?;
            self.outcome = match status.map(|status| status.code()) {
                None => Outcome::TestTimesOut,
                Some(Some(0)) => Outcome::Passes,
                Some(Some(CANNOT_TELL)) => Outcome::TestCannotTell,
                Some(Some(code)) if SHELL_COULD_NOT_RUN.contains(&code) => {
                    let said = self.text(TEST_LOG).unwrap_or_default();
                    bail!("the test command cannot run: {}", said.lines().last().unwrap_or("no message"))
                }
                Some(_) => Outcome::TestFails,
            };
        }
        Ok(())
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn text(&self, file: &str) -> Option<String> {
        fs::read(self.folder().join(file)).ok().map(|bytes| String::from_utf8_lossy(&bytes).into())
    }

    /// The output of the step that decided the outcome.
    pub fn log(&self) -> String {
        self.text(TEST_LOG).or_else(|| self.text(BUILD_LOG)).unwrap_or_default()
    }
}
