//! `ompforge cc`: runs a clang command with the flags that offloading and the plugin need.

use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};

use crate::clang::{Additions, ClangCommand, Toolchain, hold_register_limit};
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
    let clang = ClangCommand::read(arguments.command)?;
    let mut additions = Additions::default();
    if clang.offloads() {
        let toolchain = Toolchain::find(&clang)?;
        additions.add_toolchain(&clang, &toolchain)?;
        if !arguments.stock {
            additions.add_plugin(&toolchain, &options)?;
            hold_register_limit(&clang, &toolchain, &mut additions);
        }
    } else if clang.offloads_without_clang() {
        let compiler = clang.compiler.display();
        eprintln!("ompforge: warning: {compiler} is not clang, so the command runs without the plugin");
    }
    let mut command = additions.apply_to(&clang);
    if arguments.dry_run {
        print(&command)?;
        return Ok(ExitCode::SUCCESS);
    }
    Err(command.exec()).with_context(|| format!("cannot run {}", command.get_program().display()))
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
