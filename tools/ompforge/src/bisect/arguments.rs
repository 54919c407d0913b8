//! The command line of `ompforge bisect`.

use std::path::PathBuf;

use clap::value_parser;

const GUIDE: &str = "\
The search covers ompforge's passes, LLVM's optimizer and the GPU back end, in every device compile and
device link. Host code is compiled as usual. If the build itself fails, it finds the pass that causes that.

Example:
  ompforge bisect --build 'make -B CC=\"ompforge cc clang\"' --test './solver --check'";

/// Find the first device pass that makes a test fail, and save the IR before and after it
#[derive(clap::Args)]
#[command(after_help = GUIDE)]
pub struct Arguments {
    /// A shell command that recompiles the suspect sources through `ompforge cc` or `ompforge sim`, and links
    #[arg(long, value_name = "COMMAND")]
    pub(super) build: String,
    /// A shell command that exits with 0 when the program is right, or 125 when it cannot tell
    #[arg(long, value_name = "COMMAND")]
    pub(super) test: String,
    /// The time limit for one run of the test; a run that exceeds it has failed
    #[arg(long, value_name = "SECONDS", default_value_t = 300, value_parser = value_parser!(u64).range(1..))]
    pub(super) timeout: u64,
    /// The time limit for one build
    #[arg(long, value_name = "SECONDS", default_value_t = 3600, value_parser = value_parser!(u64).range(1..))]
    pub(super) build_timeout: u64,
    /// For a flaky test: a build is good only if this many runs all pass
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u32).range(1..))]
    pub(super) repeat: u32,
    /// Always run these passes, which the program needs in order to build or work
    #[arg(long, value_name = "PASS,...", value_delimiter = ',')]
    pub(super) keep: Vec<String>,
    /// The folder for the IR and the failing run's output
    #[arg(short, long, value_name = "FOLDER", default_value = "bisect-result")]
    pub(super) output: PathBuf,
}
