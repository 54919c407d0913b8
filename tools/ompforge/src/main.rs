//! The `ompforge` command.

use clap::Parser;

/// Makes unchanged OpenMP offload code run like hand-written CUDA or HIP.
#[derive(Parser)]
#[command(version)]
struct Command {}

fn main() {
    Command::parse();
}
