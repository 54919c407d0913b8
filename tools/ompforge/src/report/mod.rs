//! `ompforge report`: what each kernel of a binary became.

mod amd;
mod compare;
mod figure;
mod images;
mod kernel;
mod nvidia;
mod occupancy;
mod references;
mod text;
mod trial_link;
mod warnings;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use crate::stdout::print;
use figure::Figure;
use images::Image;
pub use kernel::{Kernel, Mode};

const GOT_WORSE: u8 = 3;

const LEGEND: &str = "\
Columns:
  mode       spmd: every thread runs the region. generic: one does, and wakes the others for each
             parallel region. generic-spmd: written as generic, made spmd by the compiler
  threads    the most threads in a team; occupancy is for teams of this size
  registers  for each thread; on AMD, vector and scalar
  spills     32-bit registers stored to the stack; an upper bound on NVIDIA
  stack      bytes for each thread; +unbounded when recursion or an indirect call may add more
  shared     bytes of shared memory (LDS) for each team
  heap       whether the kernel can reach the device's malloc
  occupancy  resident warps out of the most that the GPU holds, and the resource that limits them

Examples:
  ompforge report ./solver
  ompforge report --fail-if-worse main/solver branch/solver";

/// Show each GPU kernel's registers, memory and occupancy, or what changed between two builds
#[derive(clap::Args)]
#[command(after_help = LEGEND)]
pub struct Arguments {
    /// An executable, shared library, object, archive or device image, built with or without the plugin
    binary: PathBuf,
    /// A later build to compare with the first
    newer: Option<PathBuf>,
    /// Print JSON: {"kernels": [...]}
    #[arg(long)]
    json: bool,
    /// Exit with status 3 if a kernel got worse in the later build
    #[arg(long, requires = "newer")]
    fail_if_worse: bool,
    /// The columns in which a kernel can count as worse
    #[arg(long, value_name = "COLUMN,...", value_delimiter = ',', requires = "newer")]
    #[arg(default_value = "mode,spills,stack,heap,occupancy")]
    watch: Vec<Figure>,
    /// The compiler for objects that hold bitcode [default: clang-N of the version that made them]
    #[arg(long, value_name = "PATH")]
    clang: Option<PathBuf>,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let read =
        |file: &Path| read(file, arguments.clang.as_deref()).with_context(|| file.display().to_string());
    let kernels = read(&arguments.binary)?;
    let mut out = Vec::new();
    let mut status = ExitCode::SUCCESS;
    if let Some(newer) = arguments.newer.as_deref().map(read).transpose()? {
        let comparisons = compare::compare(&kernels, &newer, &arguments.watch);
        ensure!(
            kernels.iter().any(|old| newer.iter().any(|new| new.arch == old.arch)),
            "the two builds are for different GPUs, so no kernel can be compared"
        );
        match arguments.json {
            true => writeln!(out, "{:#}", json!({ "kernels": comparisons }))?,
            false => text::changes(&mut out, &comparisons)?,
        }
        if arguments.fail_if_worse && comparisons.iter().any(|comparison| !comparison.worse.is_empty()) {
            status = GOT_WORSE.into();
        }
    } else if arguments.json {
        writeln!(out, "{:#}", json!({ "kernels": kernels }))?;
    } else {
        text::table(&mut out, &kernels)?;
    }
    print(&out).map(|()| status)
}

pub fn read(file: &Path, clang: Option<&Path>) -> Result<Vec<Kernel>> {
    ensure!(file.metadata()?.is_file(), "it is not a regular file");
    let bytes = fs::read(file)?;
    let images = images::find(&bytes)?;
    ensure!(!images.is_empty(), "it holds no OpenMP device code for an NVIDIA or AMD GPU");
    let mut kernels = kernels_in(images, clang)?;
    ensure!(!kernels.is_empty(), "its device code holds no kernel");
    kernels.sort_by_cached_key(|kernel| {
        (kernel.arch.clone(), kernel.function.clone(), kernel.line, kernel.name.clone())
    });
    Ok(kernels)
}

fn kernels_in(images: Vec<Image>, clang: Option<&Path>) -> Result<Vec<Kernel>> {
    let mut kernels = Vec::new();
    for image in images {
        match image {
            Image::Nvidia(cubin) => kernels.extend(nvidia::kernels(&cubin)),
            Image::Amd(code_object) => kernels.extend(amd::kernels(&code_object)?),
            Image::Bitcode(package) => {
                let library = trial_link::link(&package, clang).context("cannot compile its bitcode")?;
                let linked = kernels_in(images::find(&library)?, clang)?;
                kernels.extend(linked.into_iter().map(|kernel| Kernel { linked: false, ..kernel }));
            }
        }
    }
    Ok(kernels)
}
