//! `ompforge completions`: teaches a shell the commands and their options.

use std::process::ExitCode;

use anyhow::Result;
use clap_complete::Shell;

use crate::stdout;

/// Print the script that completes ompforge's commands in a shell
#[derive(clap::Args)]
pub struct Arguments {
    shell: Shell,
}

pub fn run(arguments: Arguments, mut command: clap::Command) -> Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut command, "ompforge", &mut script);
    stdout::print(&script).map(|()| ExitCode::SUCCESS)
}
