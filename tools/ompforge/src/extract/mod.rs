//! `ompforge extract`: one kernel out of an application, as IR and as a recorded launch.

mod listing;
mod module;
mod record;
pub mod replay;

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{ArgGroup, value_parser};
use ompforge_abi::symbol::Origin;

use listing::listed;
use module::Capture;

const EXAMPLES: &str = "\
Examples:
  ompforge extract relax:42 --build 'make -B CC=\"ompforge cc clang\"'
  ompforge extract relax:42 --run './solver mesh.dat' --launch 100";

/// Save one kernel as a standalone module, or record one of its launches and replay it alone
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, group = ArgGroup::new("source").required(true).multiple(true))]
pub struct Arguments {
    /// FUNCTION or FUNCTION:LINE, as `ompforge report` shows it, or the kernel's symbol
    kernel: String,
    /// A shell command that recompiles through `ompforge cc`; the kernel and all it reaches go to kernel.ll
    #[arg(long, value_name = "COMMAND", group = "source")]
    build: Option<String>,
    /// Take the IR as clang emits it, before any pass
    #[arg(long, requires = "build")]
    unoptimized: bool,
    /// The GPU, when the build is for several
    #[arg(long, requires = "build")]
    arch: Option<String>,
    /// A shell command that runs the program on an NVIDIA GPU; one launch is recorded, then replayed
    #[arg(long, value_name = "COMMAND", group = "source")]
    run: Option<String>,
    /// Which launch of the kernel to record
    #[arg(long, value_name = "N", default_value_t = 1, requires = "run", value_parser = value_parser!(u64).range(1..))]
    launch: u64,
    /// The folder for the module and the recording
    #[arg(short, long, value_name = "FOLDER", default_value = "extracted")]
    output: PathBuf,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let Arguments { mut kernel, output, .. } = arguments;
    fs::create_dir_all(&output).with_context(|| format!("cannot create {}", output.display()))?;
    if let Some(build) = &arguments.build {
        let extracted =
            Capture::of_build(build, arguments.unoptimized)?.extract(&kernel, arguments.arch.as_deref())?;
        let file = output.join("kernel.ll");
        fs::write(&file, &extracted.text).with_context(|| format!("cannot write {}", file.display()))?;
        let label = Origin::of(&extracted.kernel).label();
        println!("{label} is in {}; compile it with llc {}", file.display(), extracted.llc_flags());
        let undefined = extracted.undefined();
        if !undefined.is_empty() {
            println!("declared but not defined: {}", listed(undefined));
        }
        kernel = extracted.kernel;
    }
    let Some(program) = &arguments.run else { return Ok(ExitCode::SUCCESS) };
    record::record(program, &kernel, arguments.launch, &output)?;
    println!("recorded launch {} in {}", arguments.launch, output.display());
    replay::replay(&output, None)
}
