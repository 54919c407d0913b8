//! `ompforge replay`: runs a recorded launch alone, and compares what it leaves with the recording.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use ompforge_abi::symbol::Origin;
use ompforge_replay::recording::{self, Launch};

const EXAMPLE: &str = "\
The exit status is 0 when the launch leaves the recorded bytes. It needs NVIDIA's driver, but no LLVM.

Example, with the kernel compiled anew:
  llc -mcpu=sm_90 -mattr=+ptx85 extracted/kernel.ll -o kernel.ptx
  ptxas -arch=sm_90 kernel.ptx -o kernel.cubin
  ompforge replay extracted --image kernel.cubin";

/// Run a launch that `ompforge extract --run` recorded, and compare the memory that it leaves
#[derive(clap::Args)]
#[command(after_help = EXAMPLE)]
pub struct Arguments {
    /// The folder with the recording
    folder: PathBuf,
    /// Take the kernel from this cubin or PTX file instead of the program's own image
    #[arg(long, value_name = "FILE")]
    image: Option<PathBuf>,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    replay(&arguments.folder, arguments.image)
}

pub fn replay(folder: &Path, image: Option<PathBuf>) -> Result<ExitCode> {
    let launch = Launch::read(folder)?;
    let ([teams, ..], [threads, ..]) = (launch.grid, launch.block);
    println!("replaying {} with {teams} teams of {threads} threads", Origin::of(&launch.kernel).label());
    let image = image.unwrap_or_else(|| folder.join(recording::IMAGE));
    let Some(outcome) = ompforge_replay::replay(&launch, folder, &image)? else {
        println!("the kernel finished; the recorded launch did not, so there is no output to compare");
        return Ok(ExitCode::SUCCESS);
    };
    let results = &outcome.comparisons;
    if outcome.matches() {
        let compared: usize = results.iter().map(|result| result.region.size).sum();
        let written: usize = results.iter().map(|result| result.changed_by_kernel).sum();
        println!("all {compared} bytes match the recording; the kernel changed {written} of them");
        return Ok(ExitCode::SUCCESS);
    }
    for result in results {
        let Some(first) = result.first_difference else { continue };
        let (place, size) = (launch.describe(result.region), result.region.size);
        println!(
            "{place}: {} of {size} bytes differ from the recording, the first at {first}",
            result.different
        );
    }
    if let count @ 1.. = outcome.doubtful_pointers {
        println!(
            "note: {count} of the input's pointers may be a variable's end or the next one's start, and were guessed"
        );
    }
    Ok(ExitCode::FAILURE)
}
