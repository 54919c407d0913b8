//! Builds programs for a GPU into a folder that runs them on another machine.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;
use std::sync::Mutex;

use anyhow::{Context, Result, ensure};

use crate::batch::Batch;
use crate::campaign::{Summary, in_parallel};
use crate::compiler::{Binary, Compiler};
use crate::program::Program;

/// Leaves `programs.tar.gz`, an `index` with a line for each process to start, and `run`.
pub fn build(batches: &[Batch], jobs: usize, folder: &Path) -> Result<Summary> {
    let (index, scratch) =
        (Mutex::new(String::new()), folder.join(format!("scratch-{}", std::process::id())));
    fs::create_dir_all(&scratch).with_context(|| format!("cannot create {}", scratch.display()))?;
    let summary = in_parallel(batches, jobs, |Batch { compiler, programs }, summary| {
        let built = compiler.build(programs, &scratch)?;
        let mut failures = built.failures.clone();
        for binary in &built.binaries {
            index.lock().unwrap().extend(processes(binary, programs, compiler));
            failures.extend(binary.objections.clone());
        }
        failures.iter().for_each(|(seed, failure)| println!("seed {seed} {compiler}: {failure}"));
        let mut summary = summary.lock().unwrap();
        summary.count(programs, &built);
        summary.failures += failures.len();
        eprintln!("built {} programs", summary.programs);
        Ok(())
    })?;
    let archive = fs::File::create(folder.join("programs.tar.gz"))?;
    let packed = Command::new("tar").args(["-cz", "."]).current_dir(&scratch).stdout(archive).status();
    ensure!(packed.context("cannot run tar")?.success(), "cannot pack {}", scratch.display());
    fs::remove_dir_all(scratch)?;
    fs::write(folder.join("index"), index.into_inner()?)?;
    fs::write(folder.join("run"), include_str!("run-bundle"))?;
    fs::set_permissions(folder.join("run"), fs::Permissions::from_mode(0o755))?;
    Ok(summary)
}

/// A process's start costs more than its programs, so they share one where they can.
fn processes(binary: &Binary, programs: &[Program], compiler: &Compiler) -> Vec<String> {
    let name = binary.path.file_name().unwrap_or_default().display();
    let (alone, together): (Vec<_>, Vec<_>) = programs
        .iter()
        .filter(|program| binary.seeds.contains(&program.seed))
        // AMD's heap may never take memory back.
        .partition(|program| program.needs_own_process() || !compiler.is_nvidia());
    let line = |group: &[&Program]| {
        let settings =
            group.first()?.environment.iter().map(|each| format!(" {}={}", each.variable, each.value));
        let words: String =
            settings.chain(group.iter().map(|program| format!(" {}", program.seed))).collect();
        Some(format!("{} {name}{words}\n", compiler.llvm.version))
    };
    alone.chunks(1).chain([&together[..]]).filter_map(line).collect()
}
