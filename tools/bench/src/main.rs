//! The `run` program of a bundle that `benchmarks/build` made.

mod chart;
mod measure;
mod results;
mod table;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use clap::Parser;

use results::Results;

/// Runs the bundle's programs on the GPU, checks every answer and prints the times
#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    plan: measure::Plan,
    /// Save the measurements as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Draw the newest LLVM's results as SVG
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
    /// Read saved measurements instead of running anything
    #[arg(long, value_name = "FILE", conflicts_with = "Plan")]
    from: Option<PathBuf>,
}

fn main() -> ExitCode {
    run(Arguments::parse()).map_or_else(
        |error| {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run(arguments: Arguments) -> Result<()> {
    let results = match &arguments.from {
        Some(file) => read(file).with_context(|| format!("cannot read {}", file.display()))?,
        None => measure::run(env::current_exe()?.parent().context("no bundle folder")?, &arguments.plan)?,
    };
    print!("{}", table::markdown(&results));
    if let Some(file) = &arguments.json {
        write(file, serde_json::to_string_pretty(&results)?)?;
    }
    if let Some(file) = &arguments.chart {
        write(file, chart::svg(&results)?)?;
    }
    let failures = results.failures();
    ensure!(failures.is_empty(), "these did not pass: {}", failures.join(", "));
    Ok(())
}

fn read(file: &Path) -> Result<Results> {
    Ok(serde_json::from_slice(&fs::read(file)?)?)
}

fn write(file: &Path, text: String) -> Result<()> {
    fs::write(file, text).with_context(|| format!("cannot write {}", file.display()))
}
