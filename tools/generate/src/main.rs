//! Generates legal OpenMP programs from seeds and checks each against its serial version.
//! `scripts/generate` runs this with `ompforge` on `PATH` and the compilers in the environment.

mod batch;
mod bundle;
mod campaign;
mod compiler;
mod failure;
mod feature;
mod fortran_text;
mod grammar;
mod program;
mod remarks;
mod shrink;
mod source;

use std::num::NonZero;
use std::path::PathBuf;
use std::process::ExitCode;
use std::{env, fs, thread};

use anyhow::{Context, Result, ensure};
use clap::Parser;

use batch::Batch;
use campaign::Check;
use compiler::{Compiler, Device, Llvm};
use feature::Feature;
use grammar::generate;
use program::{Language, Program};
use source::Source;

#[derive(Parser)]
#[command(bin_name = "scripts/generate", about = "Generates legal OpenMP programs and checks them")]
struct Arguments {
    #[command(subcommand)]
    action: Action,
    /// What the programs are written in; a seed names another program in each
    #[arg(long, global = true, default_value = "c")]
    language: Language,
    /// LLVM versions [default: 19,22; for Fortran, 22]; batches take turns through all combinations of these, --arch and --level
    #[arg(long, global = true, value_delimiter = ',')]
    llvm: Vec<String>,
    /// GPU architectures [default: sm_90,gfx90a; for a bundle, sm_90]
    #[arg(long, global = true, value_delimiter = ',')]
    arch: Vec<String>,
    /// Optimization levels
    #[arg(long, global = true, value_delimiter = ',', default_value = "3", value_parser = ["0", "1", "2", "3", "s"])]
    level: Vec<String>,
    /// Make only programs that hold at least one of these constructs; a seed then names another program
    #[arg(long, global = true, value_delimiter = ',')]
    with: Vec<Feature>,
    /// Leave constructs out; a seed then names another program
    #[arg(long, global = true, value_delimiter = ',')]
    without: Vec<Feature>,
    /// Where failing programs, or the bundle, go
    #[arg(long, global = true, default_value = "build/generated")]
    folder: PathBuf,
    /// Seconds that one program may run
    #[arg(long, global = true, default_value_t = 60)]
    timeout: u32,
    /// Simulate without `ompforge sim --check`, which reports races and overruns
    #[arg(long, global = true)]
    no_check: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Run programs in the simulator
    Check {
        #[command(flatten)]
        seeds: Seeds,
        /// How many of the first failing programs to shrink
        #[arg(long, default_value_t = 3, value_name = "N")]
        shrink: usize,
        /// Has no effect, since every failure fails the run
        #[arg(long = "strict")]
        _strict: bool,
    },
    /// Build programs for a real GPU
    Bundle(Seeds),
    /// Print a program
    Show { seed: u64 },
    /// Print a small program that fails as the seed's does, with the first --llvm, --arch and --level
    Shrink { seed: u64 },
}

#[derive(clap::Args)]
struct Seeds {
    /// The first seed
    #[arg(long, default_value_t = 0)]
    first: u32,
    /// How many programs
    #[arg(long, default_value_t = 200)]
    count: u32,
    /// How many programs share a binary
    #[arg(long, default_value = "25")]
    batch: NonZero<usize>,
    /// How many batches run at once [default: one for each core]
    #[arg(long)]
    jobs: Option<NonZero<usize>>,
}

impl Seeds {
    fn batches<'a>(&self, arguments: &Arguments, compilers: &'a [Compiler]) -> Result<Vec<Batch<'a>>> {
        let seeds = (0..self.count).map(|offset| u64::from(self.first) + u64::from(offset));
        let programs = seeds.map(|seed| arguments.program(seed)).collect::<Result<_>>()?;
        Ok(batch::pack(programs, compilers, self.batch.get()))
    }

    fn jobs(&self) -> Result<usize> {
        Ok(self.jobs.map_or_else(thread::available_parallelism, Ok)?.get())
    }
}

impl Arguments {
    fn program(&self, seed: u64) -> Result<Program> {
        generate(self.language, seed, &self.with, &self.without)
            .context("no program holds what --with names; check --language and --without")
    }

    fn simulator(&self) -> Device {
        if self.no_check { Device::Simulator } else { Device::Sanitizer }
    }

    fn compilers(&self, device: Device) -> Result<Vec<Compiler>> {
        let defaults = if device == Device::Gpu { &["sm_90"][..] } else { &["sm_90", "gfx90a"] };
        let mut architectures = self.arch.clone();
        architectures.extend(defaults.iter().filter(|_| self.arch.is_empty()).map(|arch| arch.to_string()));
        let usual = if self.language == Language::C { &["19", "22"][..] } else { &["22"] };
        let mut versions = self.llvm.clone();
        versions.extend(usual.iter().filter(|_| self.llvm.is_empty()).map(|version| version.to_string()));
        let mut compilers = Vec::new();
        for level in &self.level {
            for arch in &architectures {
                for version in &versions {
                    let clang = env::var_os(format!("OMPFORGE_CLANG_{version}"));
                    let clang =
                        clang.with_context(|| format!("scripts/generate found no LLVM {version}"))?.into();
                    let llvm = Llvm { version: version.clone(), clang };
                    compilers.push(Compiler {
                        llvm,
                        arch: arch.clone(),
                        level: level.clone(),
                        device,
                        stock: false,
                    });
                }
            }
        }
        Ok(compilers)
    }
}

fn main() -> ExitCode {
    let Err(error) = run(&Arguments::parse()) else { return ExitCode::SUCCESS };
    eprintln!("generate: {error:#}");
    ExitCode::FAILURE
}

fn run(arguments: &Arguments) -> Result<()> {
    let Arguments { folder, timeout, .. } = arguments;
    match &arguments.action {
        Action::Show { seed } => print!("{}", Source::of(&[arguments.program(*seed)?]).text()),
        Action::Shrink { seed } => {
            let compiler = &arguments.compilers(arguments.simulator())?[0];
            let scratch = folder.join(format!("shrink-{seed}"));
            let shrunk = shrink::shrink(arguments.program(*seed)?, compiler, &scratch, *timeout)?;
            fs::remove_dir_all(scratch)?;
            let (small, failure) = shrunk.with_context(|| format!("seed {seed} passes with {compiler}"))?;
            print!("{}", campaign::described(&small, compiler, &failure));
        }
        Action::Check { seeds, shrink, .. } => {
            let compilers = arguments.compilers(arguments.simulator())?;
            let check = Check { folder, seconds: *timeout, shrinks: *shrink };
            let summary = check.run(&seeds.batches(arguments, &compilers)?, seeds.jobs()?)?;
            println!("{}\n{}", summary.rewriting(), summary.outcomes());
            ensure!(summary.failures == 0, "the failing programs are in {}", folder.display());
        }
        Action::Bundle(seeds) => {
            let compilers = arguments.compilers(Device::Gpu)?;
            let summary = bundle::build(&seeds.batches(arguments, &compilers)?, seeds.jobs()?, folder)?;
            println!("{}", summary.rewriting());
            ensure!(summary.failures == 0, "{} programs fail while they are built", summary.failures);
        }
    }
    Ok(())
}
