//! `ompforge cc`: runs a clang command with the flags that offloading and the plugin need.

use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};

use crate::clang::driver::Driver;
use crate::clang::{Additions, ClangCommand, Toolchain, hold_register_limit};
use crate::jobs::{self, Job};
use crate::options::PluginOptions;

/// Run a clang command with the plugin and every flag that its GPUs need
#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    options: PluginOptions,
    /// Add the toolchain's flags but not the plugin, for a baseline
    #[arg(long, conflicts_with = "PluginOptions")]
    stock: bool,
    /// Print the command instead of running it
    #[arg(long)]
    dry_run: bool,
    /// The compiler and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "CLANG ARGS")]
    command: Vec<OsString>,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let options = arguments.options.text()?;
    let mut clang = ClangCommand::read(arguments.command)?;
    let (mut additions, mut driver) = (Additions::default(), None);
    if clang.offloads() {
        let toolchain = Toolchain::find(&clang)?;
        additions.add_toolchain(&clang, &toolchain)?;
        if !arguments.stock {
            driver = additions.add_passes(&clang, &toolchain, &options)?;
            hold_register_limit(&clang, &toolchain, &mut additions);
        }
    } else if clang.offloads_without_clang() {
        let compiler = clang.compiler.display();
        eprintln!("ompforge: warning: {compiler} is not clang, so the command runs without the plugin");
    }
    if let Some(driver) = driver.filter(|_| !clang.has("-###")) {
        // A cache would run the compiler's own jobs.
        clang.cache = None;
        return jobs::finish(through_driver(&driver, &clang, &additions, arguments.dry_run));
    }
    let mut command = additions.apply_to(&clang);
    if arguments.dry_run {
        print(&command)?;
        return Ok(ExitCode::SUCCESS);
    }
    Err(command.exec()).with_context(|| format!("cannot run {}", command.get_program().display()))
}

fn through_driver(driver: &Driver, clang: &ClangCommand, additions: &Additions, dry_run: bool) -> Result<()> {
    let scratch = tempfile::tempdir().context("cannot create a temporary folder")?;
    let jobs = driver.split(jobs::list(additions.apply_to(clang), scratch.path())?, scratch.path())?;
    let mut commands: Vec<Command> = jobs.iter().map(Job::command).collect();
    commands.extend(jobs.is_empty().then(|| additions.apply_to(clang)));
    commands.iter_mut().try_for_each(|command| if dry_run { print(command) } else { jobs::execute(command) })
}

fn print(command: &Command) -> Result<()> {
    let quoter = shlex::bytes::Quoter::new();
    let mut line = Vec::new();
    for (name, value) in command.get_envs() {
        let value = quoter.quote(value.unwrap_or_default().as_bytes())?;
        line.extend([name.as_bytes(), b"=", &value, b" "].concat());
    }
    let words = [command.get_program()].into_iter().chain(command.get_args());
    line.extend(quoter.join(words.map(OsStrExt::as_bytes))?);
    line.push(b'\n');
    Ok(io::stdout().write_all(&line)?)
}
