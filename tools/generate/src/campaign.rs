//! Builds many programs in batches, and sums up what happened to them.

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::Mutex;
use std::{fs, thread};

use anyhow::Result;

use crate::compiler::{Built, Compiler, Failure, FailureKind};
use crate::grammar::Feature;
use crate::program::{Program, translation_unit};

const REWRITTEN: &str = "OF100";

/// Programs that share a translation unit.
pub struct Batch<'a> {
    pub compiler: &'a Compiler,
    pub programs: &'a [Program],
}

#[derive(Default)]
pub struct Summary {
    programs: usize,
    kernels: usize,
    remarks: BTreeMap<String, usize>,
    /// Programs that fail with the plugin and pass with `--disable=all`, or that only the plugin can build.
    pub plugin_failures: usize,
    pub shared_failures: usize,
}

impl Summary {
    fn count(&mut self, programs: &[Program], built: &Built) {
        self.programs += programs.len();
        self.kernels += programs.iter().map(|program| program.kernels).sum::<usize>();
        for remark in built.binaries.iter().flat_map(|binary| &binary.remarks) {
            if let Some(id) = remark.split(['[', ']']).find(|part| part.starts_with("OF")) {
                *self.remarks.entry(id.into()).or_default() += 1;
            }
        }
    }

    pub fn rewriting(&self) -> String {
        let remarks: Vec<_> = self.remarks.iter().map(|(id, count)| format!("{id} {count}")).collect();
        let rewritten = self.remarks.get(REWRITTEN).unwrap_or(&0);
        format!("remarks: {}\nthe plugin rewrote {rewritten} of {} kernels", remarks.join(", "), self.kernels)
    }

    pub fn outcomes(&self) -> String {
        let Summary { programs, plugin_failures: failed, shared_failures: shared, .. } = self;
        let passed = programs - failed - shared;
        format!("{programs} programs: {passed} passed, {failed} failed, {shared} failed with stock too")
    }
}

fn in_parallel(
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

/// Runs every program in the simulator. A failing one is saved in `folder` and tried with the passes off.
pub fn check(batches: &[Batch], jobs: usize, folder: &Path, seconds: u32) -> Result<Summary> {
    in_parallel(batches, jobs, |&Batch { compiler, programs }, summary| {
        let scratch = folder.join(format!("scratch-{}-{}", std::process::id(), programs[0].seed));
        let built = compiler.build(programs, &scratch)?;
        let mut failures: BTreeMap<u64, Failure> = built.failures.iter().cloned().collect();
        for binary in &built.binaries {
            for &seed in &binary.seeds {
                failures.extend(binary.failure_of(seed, seconds)?.map(|failure| (seed, failure)));
            }
        }
        summary.lock().unwrap().count(programs, &built);
        for program in programs {
            let Some(failure) = failures.get(&program.seed) else { continue };
            fs::write(
                folder.join(format!("{}.c", program.seed)),
                translation_unit(std::slice::from_ref(program)),
            )?;
            let (stock, is_shared) = match program.features.contains(&Feature::RuntimeLength) {
                true => ("cannot compile it".into(), false),
                false => match compiler.stock().failure_of(program, &scratch, seconds)? {
                    // Stock's fault at run time is no excuse for a program that no longer builds.
                    Some(also) => {
                        let stock_got_further =
                            failure.kind == FailureKind::Build && also.kind != FailureKind::Build;
                        (format!("fails too: {also}"), !stock_got_further)
                    }
                    None => ("passes".into(), false),
                },
            };
            println!("seed {} {compiler}: {failure}; stock {stock}", program.seed);
            let mut summary = summary.lock().unwrap();
            *if is_shared { &mut summary.shared_failures } else { &mut summary.plugin_failures } += 1;
        }
        eprintln!("checked {} programs", summary.lock().unwrap().programs);
        Ok(fs::remove_dir_all(scratch)?)
    })
}

/// Builds every program for a GPU, and lists each with its binary in `folder/index`.
pub fn bundle(batches: &[Batch], jobs: usize, folder: &Path) -> Result<Summary> {
    let index = Mutex::new(String::new());
    let summary = in_parallel(batches, jobs, |&Batch { compiler, programs }, summary| {
        let built = compiler.build(programs, folder)?;
        for binary in &built.binaries {
            let name = binary.path.file_name().unwrap_or_default().display();
            let lines = binary.seeds.iter().map(|seed| format!("{seed} {} {name}\n", compiler.llvm.version));
            index.lock().unwrap().extend(lines);
        }
        built.failures.iter().for_each(|(seed, failure)| println!("seed {seed} {compiler}: {failure}"));
        let mut summary = summary.lock().unwrap();
        summary.count(programs, &built);
        summary.plugin_failures += built.failures.len();
        eprintln!("built {} programs", summary.programs);
        Ok(())
    })?;
    fs::write(folder.join("index"), index.into_inner()?)?;
    fs::write(folder.join("run"), include_str!("run-bundle"))?;
    fs::set_permissions(folder.join("run"), fs::Permissions::from_mode(0o755))?;
    Ok(summary)
}
