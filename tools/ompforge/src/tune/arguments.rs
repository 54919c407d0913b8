//! The command line of `ompforge tune`.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::value_parser;

const GUIDE: &str = "\
It builds and runs the program about twelve times, so give it a short input. A choice is kept only if the program
exits with 0 and prints what it did before, apart from the words that differ between two untuned runs.

Example:
  ompforge tune --build 'make -B CC=\"ompforge cc clang\"' ./solver input.txt
  make -B CC=\"ompforge cc --tuning $PWD/ompforge.tuning clang\"";

/// Try block sizes and register limits on a program's hottest kernels on an NVIDIA GPU, and save the best
#[derive(clap::Args)]
#[command(after_help = GUIDE)]
pub struct Arguments {
    /// A shell command that recompiles the program through `ompforge cc`, with no --tuning
    #[arg(long, value_name = "COMMAND")]
    pub(super) build: String,
    /// A shell command that reads the program's output and exits with 0 if it is right, in place of the comparison
    #[arg(long, value_name = "COMMAND")]
    pub(super) check: Option<String>,
    /// The time limit for one build or check
    #[arg(long, value_name = "SECONDS", default_value_t = 3600, value_parser = value_parser!(u64).range(1..))]
    pub(super) build_timeout: u64,
    /// The file for `ompforge cc --tuning`
    #[arg(short, long, value_name = "FILE", default_value = "ompforge.tuning")]
    pub(super) output: PathBuf,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM ARGS")]
    pub(super) command: Vec<OsString>,
}
