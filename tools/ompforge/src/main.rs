//! The `ompforge` command.

mod bisect;
mod cc;
mod check_lds;
mod clang;
mod completions;
mod doctor;
mod explain;
mod extract;
mod installation;
mod jobs;
mod offload_binary;
mod options;
mod profile;
mod report;
mod shell;
mod sim;
mod stdout;
mod tune;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

/// Makes unchanged OpenMP offload code run like hand-written CUDA or HIP.
#[derive(Parser)]
#[command(version)]
enum Command {
    Cc(cc::Arguments),
    CheckLds(check_lds::Arguments),
    Sim(sim::Arguments),
    Report(report::Arguments),
    Profile(profile::Arguments),
    Tune(tune::Arguments),
    Bisect(bisect::Arguments),
    Extract(extract::Arguments),
    Replay(extract::replay::Arguments),
    Doctor(doctor::Arguments),
    Explain(explain::Arguments),
    Completions(completions::Arguments),
}

fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::Cc(arguments) => cc::run(arguments),
        Command::CheckLds(arguments) => check_lds::run(arguments),
        Command::Sim(arguments) => sim::run(arguments),
        Command::Report(arguments) => report::run(arguments),
        Command::Profile(arguments) => profile::run(arguments),
        Command::Tune(arguments) => tune::run(arguments),
        Command::Bisect(arguments) => bisect::run(arguments),
        Command::Extract(arguments) => extract::run(arguments),
        Command::Replay(arguments) => extract::replay::run(arguments),
        Command::Doctor(arguments) => doctor::run(arguments),
        Command::Explain(arguments) => explain::run(arguments),
        Command::Completions(arguments) => completions::run(arguments, Command::command()),
    };
    result.unwrap_or_else(|error| {
        eprintln!("ompforge: error: {error:#}");
        ExitCode::FAILURE
    })
}
