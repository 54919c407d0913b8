//! Builds many programs in batches, and sums up what happened to them.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Mutex;
use std::time::{Duration, Instant};
use std::{fs, slice, thread};

use anyhow::Result;

use crate::batch::Batch;
use crate::compiler::{Built, Compiler};
use crate::failure::Failure;
use crate::program::{Language, Program};
use crate::remarks::REWRITTEN;
use crate::shrink::shrink;
use crate::source::Source;

#[derive(Default)]
pub struct Summary {
    pub programs: usize,
    kernels: usize,
    remarks: BTreeMap<String, usize>,
    pub failures: usize,
    /// Those of the failures that `--disable=all` does not cure.
    shared_failures: usize,
    building: Duration,
    running: Duration,
}

impl Summary {
    pub fn count(&mut self, programs: &[Program], built: &Built) {
        self.programs += programs.len();
        self.kernels += programs.iter().flat_map(Program::nodes).filter(|node| node.is_kernel()).count();
        for remark in built.binaries.iter().flat_map(|binary| &binary.remarks) {
            *self.remarks.entry(remark.id.clone()).or_default() += 1;
        }
    }

    pub fn rewriting(&self) -> String {
        let remarks: Vec<_> = self.remarks.iter().map(|(id, count)| format!("{id} {count}")).collect();
        let rewritten = self.remarks.get(REWRITTEN).unwrap_or(&0);
        format!("remarks: {}\nthe plugin rewrote {rewritten} of {} kernels", remarks.join(", "), self.kernels)
    }

    pub fn outcomes(&self) -> String {
        let Summary { programs, failures, shared_failures: shared, building, running, .. } = self;
        format!(
            "the jobs spent {} s building and {} s running\n\
             {programs} programs: {} passed, {failures} failed, {shared} of them with stock too",
            building.as_secs(),
            running.as_secs(),
            programs - failures
        )
    }
}

pub fn in_parallel(
    batches: &[Batch],
    jobs: usize,
    work: impl Fn(&Batch, &Mutex<Summary>) -> Result<()> + Sync,
) -> Result<Summary> {
    let (queue, summary) = (Mutex::new(batches.iter()), Mutex::default());
    let next = || queue.lock().unwrap().next();
    let worker = || std::iter::from_fn(next).try_for_each(|batch| work(batch, &summary));
    thread::scope(|scope| {
        let workers: Vec<_> = (0..jobs).map(|_| scope.spawn(worker)).collect();
        workers.into_iter().try_for_each(|worker| worker.join().unwrap())
    })?;
    Ok(summary.into_inner()?)
}

/// Runs programs in the simulator.
pub struct Check<'a> {
    /// Where failing programs are saved.
    pub folder: &'a Path,
    pub seconds: u32,
    /// How many of the first failures are shrunk.
    pub shrinks: usize,
}

impl Check<'_> {
    pub fn run(&self, batches: &[Batch], jobs: usize) -> Result<Summary> {
        in_parallel(batches, jobs, |Batch { compiler, programs }, summary| {
            let scratch = self.folder.join(format!("scratch-{}-{}", std::process::id(), programs[0].seed));
            let start = Instant::now();
            let built = compiler.build(programs, &scratch)?;
            let (building, mut failures) = (start.elapsed(), built.failures.clone());
            for binary in &built.binaries {
                for program in programs.iter().filter(|program| binary.seeds.contains(&program.seed)) {
                    failures.extend(
                        binary.failure_of(program, self.seconds)?.map(|failure| (program.seed, failure)),
                    );
                }
            }
            {
                let running = start.elapsed() - building;
                let mut summary = summary.lock().unwrap();
                summary.count(programs, &built);
                summary.building += building;
                summary.running += running;
                eprintln!("checked {} programs", summary.programs);
            }
            for program in programs {
                if let Some(failure) = failures.get(&program.seed) {
                    self.report(program, compiler, failure, &scratch, summary)?;
                }
            }
            Ok(fs::remove_dir_all(scratch)?)
        })
    }

    fn report(
        &self,
        program: &Program,
        compiler: &Compiler,
        failure: &Failure,
        scratch: &Path,
        summary: &Mutex<Summary>,
    ) -> Result<()> {
        let (seed, extension) = (program.seed, program.language.extension());
        fs::write(self.folder.join(format!("{seed}.{extension}")), described(program, compiler, failure))?;
        let also = compiler.stock().failure_of(program, scratch, self.seconds)?;
        let stock = also.as_ref().map_or("passes".into(), |also| format!("fails too: {also}"));
        println!("seed {seed} {compiler}: {failure}; stock {stock}");
        let is_early = {
            let mut summary = summary.lock().unwrap();
            summary.failures += 1;
            summary.shared_failures += usize::from(also.is_some());
            summary.failures <= self.shrinks
        };
        if is_early {
            match shrink(program.clone(), compiler, scratch, self.seconds)? {
                Some((small, failure)) => fs::write(
                    self.folder.join(format!("{seed}-small.{extension}")),
                    described(&small, compiler, &failure),
                )?,
                None => println!("seed {seed} fails only in its batch, so it cannot be shrunk"),
            }
        }
        Ok(())
    }
}

/// The program's text. How it fails comes last, so that the line numbers in that stay true.
pub fn described(program: &Program, compiler: &Compiler, failure: &Failure) -> String {
    let alone = slice::from_ref(program);
    let (comment, driver) = if program.language == Language::C { ("//", "clang") } else { ("!", "flang") };
    format!(
        "{}\n{comment} Build: ompforge {} {driver}-{} {}\n{comment} Run with OMPFORGE_SIM_SEED={}: {failure}\n",
        Source::of(alone).text(),
        compiler.launcher().join(" "),
        compiler.llvm.version,
        compiler.flags(alone).join(" "),
        program.seed
    )
}
