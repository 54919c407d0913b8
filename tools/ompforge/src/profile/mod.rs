//! `ompforge profile`: where a program's time goes, by target region.

mod advice;
mod html;
mod output;
mod record;
mod regions;
mod sources;
mod summary;
mod text;
mod trace;

use std::ffi::OsString;
use std::fs::File;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use crate::stdout::print;
use sources::Sources;

pub use output::Output;
pub use regions::{Profile, Region};
pub use text::time;

const LEGEND: &str = "\
Columns:
  count      launches of a region, or times through a data construct
  kernel     on the GPU, in all and for each launch
  waiting    of the host: in libomptarget, or for queued kernels of which this was the last
  teams      and threads and registers, of the longest launch

Examples:
  ompforge profile --html solver.html ./solver input.txt
  ompforge profile --json new.json ./solver && ompforge profile --compare old.json new.json";

/// Run a program, built with or without the plugin, and show what each target region cost on an NVIDIA GPU
#[derive(clap::Args)]
#[command(after_help = LEGEND)]
pub struct Arguments {
    /// Save the profile as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Save every kernel, copy and wait as a trace for Perfetto
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Save one page of annotated source
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Where to look for the source of a program that was built without -g
    #[arg(long, value_name = "FOLDER", default_value = ".")]
    source: PathBuf,
    /// Run nothing, and compare two saved profiles
    #[arg(long, action = clap::ArgAction::Set, num_args = 2, value_names = ["OLD", "NEW"], conflicts_with_all = ["json", "trace", "html", "command"])]
    compare: Vec<PathBuf>,
    /// The program and its arguments
    #[arg(required_unless_present = "compare", trailing_var_arg = true, value_name = "PROGRAM ARGS")]
    command: Vec<OsString>,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    if let [old, new] = &arguments.compare[..] {
        let load = |path: &PathBuf| Profile::load(path).with_context(|| path.display().to_string());
        return print(&text::changes(&load(old)?, &load(new)?)?).map(|()| ExitCode::SUCCESS);
    }
    // A long run should not be lost to a misspelt path.
    let mut taken = Output::program(&arguments.command);
    let outputs = [&arguments.json, &arguments.trace, &arguments.html]
        .map(|path| path.as_deref().map(|path| Output::open(path, &mut taken)));
    let [json, trace, html] = outputs.map(Option::transpose);
    let (json, trace, html) = (json?, trace?, html?);
    let sources = Sources::under(&arguments.source)?;

    let run = record::run(&arguments.command, None)?;
    let profile = summary::summarize(&run, Some(&sources));
    print(&text::table(&profile)?)?;
    json.map_or(Ok(()), |file| file.save(|out| Ok(writeln!(out, "{:#}", serde_json::to_value(&profile)?)?)))?;
    trace.map_or(Ok(()), |file| file.save(|out| trace::write(out, &run)))?;
    html.map_or(Ok(()), |file| file.save(|out| Ok(html::write(out, &profile)?)))?;
    Ok(run.exit_code())
}

/// Of a run that reads no input, writes to `output`, and must succeed.
pub fn of_quiet_run(command: &[OsString], output: File) -> Result<Profile> {
    let run = record::run(command, Some(output))?;
    ensure!(run.status.success(), "the program fails ({})", run.status);
    Ok(summary::summarize(&run, None))
}
