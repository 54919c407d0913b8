//! `ompforge doctor`: whether a compiler, its runtimes, the vendors' tools and the GPUs work together.
//!
//! It looks for each part so that it can name the one that is missing, but only a program that builds, and runs if
//! there is a GPU, counts as proof.

mod findings;
mod parts;
mod trial;

use std::ffi::OsString;
use std::process::{Command, ExitCode};

use anyhow::{Result, bail};

use crate::clang::{Toolchain, Vendor};
use crate::stdout;
use findings::Findings;

/// Check that a compiler, its offload runtimes, CUDA or ROCm and the GPU work together
#[derive(clap::Args)]
pub struct Arguments {
    /// GPUs that must work. The default is this machine's, or with none here, either vendor's
    #[arg(long, value_name = "ARCH,...", value_delimiter = ',', value_parser = architecture)]
    offload_arch: Vec<(Vendor, String)>,
    /// The compiler, and flags that your build gives it, such as --cuda-path
    #[arg(default_value = "clang", trailing_var_arg = true, value_name = "CLANG FLAGS")]
    command: Vec<OsString>,
}

fn architecture(name: &str) -> Result<(Vendor, String)> {
    match Vendor::of(name) {
        Some(vendor) if !name.contains('-') || name.starts_with("gfx") => Ok((vendor, name.into())),
        _ => bail!("name a GPU such as sm_90 or gfx90a"),
    }
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let toolchain = Toolchain::of(&arguments.command[0])?;
    let compiler = parts::of_compiler(&toolchain, &arguments.command[0]);
    stdout::print(compiler.text("Compiler").as_bytes())?;
    if !compiler.is_sound() {
        return conclude(false, "This compiler cannot build offload programs with ompforge yet.");
    }

    let present = gpus_here(&toolchain);
    let wanted = if arguments.offload_arch.is_empty() { present.clone() } else { arguments.offload_arch };
    let either = [(Vendor::Nvidia, "sm_90".into()), (Vendor::Amd, "gfx90a".into())];
    let (mut working, mut failing) = (Vec::new(), Vec::new());
    for gpu @ (vendor, name) in if wanted.is_empty() { &either[..] } else { &wanted } {
        let mut findings = Findings::default();
        trial::examine(&mut findings, &arguments.command, *vendor, name, present.contains(gpu))?;
        stdout::print(findings.text(name).as_bytes())?;
        if findings.is_sound() { &mut working } else { &mut failing }.push(name.as_str());
    }
    let sentences = [("Programs build for", &working), ("Programs do not work for", &failing)]
        .map(|(start, names)| (!names.is_empty()).then(|| format!("{start} {}.", names.join(" and "))));
    let is_well = failing.is_empty() || (wanted.is_empty() && !working.is_empty());
    conclude(is_well, &sentences.into_iter().flatten().collect::<Vec<_>>().join(" "))
}

fn conclude(is_well: bool, verdict: &str) -> Result<ExitCode> {
    stdout::print(format!("{verdict}\n").as_bytes())?;
    Ok(if is_well { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// As clang finds them for `--offload-arch=native`.
fn gpus_here(toolchain: &Toolchain) -> Vec<(Vendor, String)> {
    let answers = ["nvptx-arch", "amdgpu-arch"].map(|tool| Command::new(toolchain.bin.join(tool)).output());
    let lists =
        answers.into_iter().flatten().map(|answer| String::from_utf8_lossy(&answer.stdout).into_owned());
    let mut gpus: Vec<_> =
        lists.collect::<String>().lines().filter_map(|name| architecture(name).ok()).collect();
    gpus.sort();
    gpus.dedup();
    gpus
}
