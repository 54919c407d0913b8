//! Runs a bundle's programs. Each prints lines of the form `NAME TIME ms PASS|RAN|FAIL`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use anyhow::{Context, Result, ensure};

use crate::results::{CUDA, Outcome, Results, llvm_version};

const TIMEOUT_STATUS: i32 = 124;
/// Programs whose names start alike, and which are compared with each other.
const WITHOUT_TWIN: [&str; 5] = ["naive_", "triangle", "bins", "rows", "taskloop"];

#[derive(clap::Args)]
pub struct Plan {
    /// Run only these workloads
    workloads: Vec<String>,
    /// Run only the sides whose names contain one of these, such as ompforge, cuda or 22
    #[arg(long, value_delimiter = ',')]
    sides: Vec<String>,
    /// Run everything this many times, sides interleaved, and keep each median
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Seconds that one program may take
    #[arg(long, default_value_t = 30)]
    timeout: u32,
}

pub fn run(bundle: &Path, plan: &Plan) -> Result<Results> {
    let mut sides = names_in(&bundle.join("programs"))?;
    sides.retain(|side| plan.sides.is_empty() || plan.sides.iter().any(|part| side.contains(part)));
    ensure!(!sides.is_empty(), "the bundle has no side that matches --sides");
    let runner = Runner { bundle, timeout: plan.timeout };
    let workloads = runner.choose_workloads(plan)?;
    let mut results = Results { gpu: gpu_name()?, ..Results::default() };
    let mut samples = BTreeMap::<_, Vec<_>>::new();
    for _ in 0..plan.rounds {
        let mut outputs = BTreeMap::new();
        for workload in &workloads {
            for side in &sides {
                if let Some(outcome) = runner.measure(side, workload, &mut outputs)? {
                    eprintln!("{workload} {side}: {outcome}");
                    samples.entry((workload, side)).or_default().push(outcome);
                }
            }
        }
    }
    for ((workload, side), outcomes) in samples {
        results.outcomes.entry(workload.clone()).or_default().insert(side.clone(), median(outcomes));
    }
    Ok(results)
}

struct Runner<'a> {
    bundle: &'a Path,
    timeout: u32,
}

impl Runner<'_> {
    fn choose_workloads(&self, plan: &Plan) -> Result<BTreeSet<String>> {
        let programs = self.bundle.join("programs");
        let mut built = BTreeSet::new();
        for side in names_in(&programs)?.iter().filter(|side| *side != CUDA) {
            built.extend(names_in(&programs.join(side))?);
        }
        for workload in &plan.workloads {
            ensure!(built.contains(workload), "the bundle has no workload named {workload}");
        }
        built.retain(|workload| plan.workloads.is_empty() || plan.workloads.contains(workload));
        Ok(built)
    }

    /// One CUDA program times many workloads, so `outputs` keeps what each program printed.
    fn measure(
        &self,
        side: &str,
        workload: &str,
        outputs: &mut BTreeMap<PathBuf, Output>,
    ) -> Result<Option<Outcome>> {
        let name = match side {
            CUDA if WITHOUT_TWIN.iter().any(|start| workload.starts_with(start)) => return Ok(None),
            CUDA if workload.starts_with("histogram_") => "histograms",
            CUDA => "twins",
            _ => workload,
        };
        let program = self.bundle.join("programs").join(side).join(name);
        if !program.exists() {
            return Ok(program.with_extension("failed").exists().then_some(Outcome::BuildFailed));
        }
        if !outputs.contains_key(&program) {
            outputs.insert(program.clone(), self.execute(side, &program)?);
        }
        Ok(Some(outcome(&outputs[&program], workload.trim_end_matches("_runtime"))))
    }

    fn execute(&self, side: &str, program: &Path) -> Result<Output> {
        let mut command = Command::new("timeout");
        command.arg("--kill-after=5").arg(self.timeout.to_string()).arg(program);
        // Without this, a failed launch would silently run on the host.
        command.env("OMP_TARGET_OFFLOAD", "mandatory").env_remove("WORKLOAD_SHRINK");
        if let Some(version) = llvm_version(side) {
            let mut path = self.bundle.join(format!("runtime-{version}")).into_os_string();
            path.extend(std::env::var_os("LD_LIBRARY_PATH").into_iter().flat_map(|rest| [":".into(), rest]));
            command.env("LD_LIBRARY_PATH", path);
        }
        let output = command.output().context("cannot run timeout")?;
        String::from_utf8_lossy(&output.stderr).lines().take(3).for_each(|line| eprintln!("  {line}"));
        Ok(output)
    }
}

fn outcome(output: &Output, name: &str) -> Outcome {
    let printed = String::from_utf8_lossy(&output.stdout);
    let mut lines = printed.lines().map(|line| line.split(' ').collect::<Vec<_>>());
    match lines.find(|words| words[0] == name).as_deref() {
        Some([.., "FAIL"]) => Outcome::WrongAnswer,
        Some([_, time, "ms", "PASS" | "RAN"]) if output.status.success() => {
            time.parse().map_or(Outcome::Crashed, Outcome::Milliseconds)
        }
        _ if output.status.code() == Some(TIMEOUT_STATUS) => Outcome::TimedOut,
        _ => Outcome::Crashed,
    }
}

/// One failure outweighs any number of times.
fn median(outcomes: Vec<Outcome>) -> Outcome {
    let times = outcomes.into_iter().map(|outcome| outcome.milliseconds().ok_or(outcome));
    match times.collect::<Result<Vec<_>, _>>() {
        Ok(mut times) => {
            times.sort_by(f64::total_cmp);
            Outcome::Milliseconds(times[times.len() / 2])
        }
        Err(failure) => failure,
    }
}

/// The folder's entries, without extensions.
fn names_in(folder: &Path) -> Result<BTreeSet<String>> {
    let entries = fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))?;
    entries.map(|entry| Ok(entry?.path().file_stem().unwrap_or_default().to_string_lossy().into())).collect()
}

fn gpu_name() -> Result<String> {
    let answer = Command::new("nvidia-smi").args(["--query-gpu=name", "--format=csv,noheader"]).output();
    let answer = answer.ok().filter(|answer| answer.status.success()).context("nvidia-smi finds no GPU")?;
    Ok(String::from_utf8_lossy(&answer.stdout).lines().next().unwrap_or_default().into())
}
