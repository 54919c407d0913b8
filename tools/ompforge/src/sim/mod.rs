//! `ompforge sim`: builds a program whose target regions run the optimized device code on the CPU.
//!
//! It runs the jobs that `ompforge cc` would, so the plugin and LLVM see the same pipeline. Only the GPU
//! back ends are left out: objects keep their device code as bitcode, and the link lowers it for the CPU.

mod link;

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use crate::clang::driver::Driver;
use crate::clang::{Additions, ClangCommand, Toolchain};
use crate::jobs::{self, finish};
use crate::options::PluginOptions;

/// Build a program whose target regions run the optimized device code on the CPU
#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    options: PluginOptions,
    /// Leave the plugin out, to simulate what the stock compiler makes
    #[arg(long, conflicts_with = "PluginOptions")]
    stock: bool,
    /// Make the program stop at a data race, an overrun of mapped memory or an unmapped host pointer
    #[arg(long)]
    check: bool,
    /// The compiler and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "CLANG ARGS")]
    command: Vec<OsString>,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let options = arguments.options.text()?;
    let mut clang = ClangCommand::read(arguments.command)?;
    // A cache would keep simulator objects and GPU objects under one key.
    clang.cache = None;
    let mut additions = Additions::default();
    if !clang.offloads() {
        let starts_openmp = clang.values("-fopenmp").next().is_some() && !clang.has("-fno-openmp");
        ensure!(
            !(starts_openmp && clang.links()),
            "the command names no GPU, so target regions would run as host OpenMP; \
             add --offload-arch=sm_90 or --offload-arch=gfx90a"
        );
        return finish(jobs::execute(&mut additions.apply_to(&clang)));
    }
    ensure!(cfg!(target_arch = "x86_64"), "the simulator runs only on x86-64");
    let toolchain = Toolchain::find(&clang)?;
    let mut architectures: Vec<_> =
        clang.targets().into_iter().filter(|target| !target.contains('-')).collect();
    architectures.dedup();
    ensure!(
        toolchain.vendors.len() == 1 && architectures.len() <= 1,
        "the simulator runs one GPU architecture at a time, such as --offload-arch=sm_90"
    );
    additions.add_toolchain(&clang, &toolchain)?;
    // The simulator asks for source lines, which in one version only the plugin makes valid.
    let repairs_only = toolchain.capabilities().misplaces_source_lines.then_some("disable=all");
    let options = if arguments.stock { repairs_only } else { Some(options.as_str()) };
    let driver =
        options.map(|options| additions.add_passes(&clang, &toolchain, options)).transpose()?.flatten();
    finish(build(&clang, &toolchain, &additions, driver, arguments.check))
}

fn build(
    clang: &ClangCommand,
    toolchain: &Toolchain,
    additions: &Additions,
    driver: Option<Driver>,
    check: bool,
) -> Result<()> {
    if clang.has("-###") {
        return jobs::execute(&mut additions.apply_to(clang));
    }
    let scratch = tempfile::tempdir().context("cannot create a temporary folder")?;
    let mut jobs = jobs::list(additions.apply_to(clang), scratch.path())?;
    if jobs.is_empty() {
        return jobs::execute(&mut additions.apply_to(clang));
    }
    jobs::keep_bitcode(&mut jobs);
    if let Some(driver) = driver {
        jobs = driver.split(jobs, scratch.path())?;
    }
    for job in jobs {
        match job.runs("clang-linker-wrapper") {
            true => link::Link { clang, toolchain, job, check, scratch: scratch.path() }.run()?,
            false => job.run()?,
        }
    }
    Ok(())
}
