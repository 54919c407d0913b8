//! `ompforge tune`: measures block sizes and register limits for a program's hottest kernels, on the card at hand.
//!
//! Kernels are timed one by one, so one build tries a choice on all of them.

mod choices;
mod trial;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::value_parser;

use crate::profile::Output;
use crate::stdout::print;
use choices::{Choice, HotKernel};
use trial::Bench;

const THREADS: [u32; 3] = [64, 128, 512];
const REGISTERS: [u32; 6] = [32, 40, 48, 64, 80, 128];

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
    build: String,
    /// A shell command that reads the program's output and exits with 0 if it is right, in place of the comparison
    #[arg(long, value_name = "COMMAND")]
    check: Option<String>,
    /// The time limit for one build or check
    #[arg(long, value_name = "SECONDS", default_value_t = 3600, value_parser = value_parser!(u64).range(1..))]
    build_timeout: u64,
    /// The file for `ompforge cc --tuning`
    #[arg(short, long, value_name = "FILE", default_value = "ompforge.tuning")]
    output: PathBuf,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM ARGS")]
    command: Vec<OsString>,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let output = Output::open(&arguments.output, &mut Output::program(&arguments.command))?;
    let (bench, untuned) = Bench::set_up(&arguments)?;
    let mut kernels = HotKernel::all(&untuned);
    ensure!(!kernels.is_empty(), "the program launched no target region");

    let mut has_effect = false;
    let steps = THREADS.map(|threads| Choice { threads: Some(threads), registers: None }).into_iter();
    for step in steps.chain(REGISTERS.map(|most| Choice { threads: None, registers: Some(most) })) {
        let tried: Vec<Choice> = kernels.iter().map(|kernel| step.or(kernel.best)).collect();
        match bench.measure(&choices::file(&kernels, &tried))? {
            Ok(profile) => {
                eprintln!("ompforge: tried {step}");
                kernels
                    .iter_mut()
                    .zip(tried)
                    .for_each(|(kernel, it)| has_effect |= kernel.consider(it, &profile));
            }
            Err(failure) => eprintln!("ompforge: left out {step}: {failure}"),
        }
    }
    ensure!(
        has_effect,
        "no choice that passed changed a kernel; the build must recompile every time (make -B) through \
         `ompforge cc` with no --tuning, and output that holds times may need --check"
    );

    // The fastest of several runs may have been luck.
    let mut text = choices::best(&kernels);
    let confirmed = bench.measure(&text)?;
    if let Err(failure) = &confirmed {
        eprintln!("ompforge: left out the best choices together: {failure}");
    }
    kernels.iter_mut().for_each(|kernel| kernel.confirm(confirmed.as_ref().ok()));
    if choices::best(&kernels) != text {
        text = choices::best(&kernels);
        bench
            .measure(&text)?
            .map_err(|failure| anyhow::anyhow!("with the choices that are left, {failure}"))?;
    }
    output.save(|out| Ok(out.write_all(text.as_bytes())?))?;
    print(&choices::table(&kernels)?).map(|()| ExitCode::SUCCESS)
}
