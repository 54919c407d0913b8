//! `ompforge tune`: measures block sizes and register limits for a program's hottest kernels, on the card at hand.
//!
//! Kernels are timed one by one, so one build tries a choice on all of them.

mod arguments;
mod choices;
mod trial;

use std::process::ExitCode;

use anyhow::{Result, ensure};

use crate::profile::Output;
use crate::stdout::print;
pub use arguments::Arguments;
use choices::{Choice, HotKernel};
use trial::Bench;

const THREADS: [u32; 3] = [64, 128, 512];
const REGISTERS: [u32; 6] = [32, 40, 48, 64, 80, 128];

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
