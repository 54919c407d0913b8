//! `ompforge bisect`: finds the first device pass whose run makes a test fail.
//!
//! The optional passes of every device compile, then of every device link, form one list. A point in the
//! search is a number N: a build that runs the first N of them and skips the rest.

mod arguments;
mod evidence;
mod passes;
mod search;
mod trial;

use std::collections::HashMap;
use std::fs;
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use ompforge_abi::symbol::Origin;
use ompforge_options::probe::{self, Plan};

use crate::shell;
pub use arguments::Arguments;
use passes::PassRun;
use search::Verdict;
use trial::{Outcome, Trial};

/// LLVM 19's AMD back end crashes on unused internal functions, so these always go. Both versions' names.
const ALWAYS_KEPT: [&str; 2] = ["GlobalDCEPass", "globaldce"];
const FAILURE_LOG: &str = "failure.log";
const CODE_FILES: [[&str; 2]; 2] = [["before.ll", "after.ll"], ["before.mir", "after.mir"]];

pub fn run(mut arguments: Arguments) -> Result<ExitCode> {
    arguments.keep.extend(ALWAYS_KEPT.map(String::from));
    let output = &arguments.output;
    fs::create_dir_all(output).with_context(|| format!("cannot create {}", output.display()))?;
    let mut bisection = Bisection::start(&arguments)?;
    let ends = (0, bisection.runs.len());
    let (good, bad) = search::narrow(ends, |point, candidates| {
        eprintln!(
            "bisect: {candidates} candidates, about {} more builds",
            candidates.next_power_of_two().ilog2()
        );
        bisection.judge(point)
    })?;
    let first_outcome = bisection.trials[&good].outcome;
    if first_outcome != Outcome::Passes {
        bail!(
            "no build passes the test; with no optional device pass {}, so a pass may need --keep; see {}",
            first_outcome.text(),
            bisection.save_log(good)?
        );
    }
    if bad - good > 1 {
        let [first, last] = [good, bad - 1].map(|index| &bisection.runs[index]);
        bail!(
            "the fault is among the {} passes from {} in {} to {} in {}, where builds cannot be judged; see {}",
            bad - good,
            first.pass,
            first.unit,
            last.pass,
            last.unit,
            bisection.save_log(bad)?
        );
    }
    bisection.explain(bad)?;
    Ok(ExitCode::SUCCESS)
}

struct Bisection<'a> {
    arguments: &'a Arguments,
    runs: Vec<PassRun>,
    /// What goes wrong when every pass runs.
    symptom: Outcome,
    trials: HashMap<usize, Trial>,
}

impl<'a> Bisection<'a> {
    /// Lists the passes, and checks that the two ends differ.
    fn start(arguments: &'a Arguments) -> Result<Self> {
        eprintln!("bisect: building with every device pass");
        let plan = Plan { unit: Plan::AFTER_ALL.into(), keep: arguments.keep.clone(), ..Plan::default() };
        let mut full = Trial::build(arguments, &plan)?;
        let runs = passes::read(full.folder())?;
        ensure!(!runs.is_empty() || full.outcome.is_of_build(), shell::NOT_PROBED);
        full.test(arguments)?;
        let (total, symptom) = (runs.len(), full.outcome);
        let mut bisection = Bisection { arguments, runs, symptom, trials: [(total, full)].into() };
        if total == 0 || symptom == Outcome::TestCannotTell {
            bail!("{}, so there is nothing to search; see {}", symptom.text(), bisection.save_log(total)?);
        }
        ensure!(
            symptom != Outcome::Passes,
            "the test passes with all {total} device passes, so there is nothing to find; \
             if it fails only now and then, use --repeat"
        );
        eprintln!("bisect: with all {total} passes {}", symptom.text());
        // A build with no passes that cannot be judged may still have good neighbours.
        if bisection.judge(0)? == Verdict::Bad {
            bail!(
                "{} with no optional device pass, so the end points do not differ: the fault is in the \
                 program, clang's front end, a required pass or ptxas, or a pass needs --keep; see {}",
                bisection.trials[&0].outcome.text(),
                bisection.save_log(0)?
            );
        }
        Ok(bisection)
    }

    /// Runs the first `point` passes. The unit of the pass at `focus` is the one that saves its IR.
    fn plan(&self, point: usize, focus: usize) -> Plan {
        let run = &self.runs[focus];
        let (unit, keep) = (run.unit_key.clone(), self.arguments.keep.clone());
        Plan { unit, limit: run.earlier + point - focus, keep, traced_function: String::new() }
    }

    fn judge(&mut self, point: usize) -> Result<Verdict> {
        let focus = point.saturating_sub(1);
        let mut trial = Trial::build(self.arguments, &self.plan(point, focus))?;
        if trial.outcome == Outcome::Passes {
            let (wanted, listed) = (&self.runs[focus], passes::read(trial.folder())?);
            ensure!(
                listed.iter().any(|run| run.unit_key == wanted.unit_key),
                "the build did not repeat {}; it must recompile every time (make -B), in the same folder",
                wanted.unit
            );
        }
        // When the build is what fails, a program that lacks some passes need not work.
        if !self.symptom.is_of_build() {
            trial.test(self.arguments)?;
        }
        let outcome = trial.outcome;
        eprintln!("bisect: with the first {point} {}", outcome.text());
        self.trials.insert(point, trial);
        Ok(match outcome {
            Outcome::Passes => Verdict::Good,
            Outcome::TestCannotTell => Verdict::Unknown,
            _ if outcome.is_of_build() != self.symptom.is_of_build() => Verdict::Unknown,
            _ => Verdict::Bad,
        })
    }

    fn save(&self, name: &str, text: &str) -> Result<String> {
        let file = self.arguments.output.join(name);
        fs::write(&file, text).with_context(|| format!("cannot write {}", file.display()))?;
        Ok(file.display().to_string())
    }

    fn save_log(&self, point: usize) -> Result<String> {
        self.save(FAILURE_LOG, &self.trials[&point].log())
    }

    /// The IR of the unit of the pass at `focus`, once `point` passes have run.
    fn ir_at(&self, point: usize, focus: usize) -> Result<Option<String>> {
        let plan = self.plan(point, focus);
        let known =
            self.trials.get(&point).filter(|trial| Plan::read(trial.folder()).as_ref() == Some(&plan));
        Ok(match known {
            Some(trial) => trial.text(probe::IR_AT_LIMIT),
            None => Trial::build(self.arguments, &plan)?.text(probe::IR_AT_LIMIT),
        })
    }

    fn machine_code(&self, bad: usize) -> Result<Option<[String; 2]>> {
        // The back end's loop passes name no function, but the pass before them is in the same one.
        let named = self.runs[..bad].iter().rev().find(|run| run.target != "loop").map(PassRun::functions);
        let Some(&[function]) = named.as_deref() else { return Ok(None) };
        let plan = Plan { traced_function: function.into(), ..self.plan(bad, bad - 1) };
        Ok(evidence::machine_code(&Trial::build(self.arguments, &plan)?.log()))
    }

    fn explain(&self, bad: usize) -> Result<()> {
        let culprit = &self.runs[bad - 1];
        eprintln!("bisect: saving the code around {}", culprit.pass);
        let ir = [self.ir_at(bad - 1, bad - 1)?, self.ir_at(bad, bad - 1)?];
        let mut functions = culprit.functions();
        if let ([Some(before), Some(after)], false) = (&ir, functions.len() == 1) {
            functions = evidence::changed_functions(before, after);
        }
        let changed_ir = ir[1].is_some() && ir[0] != ir[1];
        let machine_code = if changed_ir { None } else { self.machine_code(bad)? };

        println!("pass:     {} (number {bad} of {})", culprit.pass, self.runs.len());
        for function in functions {
            println!("function: {} ({function})", Origin::of(function).label());
        }
        println!("in:       {}", culprit.unit);
        println!("effect:   {}; see {}", self.trials[&bad].outcome.text(), self.save_log(bad)?);
        let texts = [ir.clone(), machine_code.map_or([None, None], |pair| pair.map(Some))];
        for (name, text) in CODE_FILES.as_flattened().iter().zip(texts.as_flattened()) {
            match text {
                Some(text) => println!("saved:    {}", self.save(name, text)?),
                // An earlier search's file would pass for part of this one.
                None => _ = fs::remove_file(self.arguments.output.join(name)),
            }
        }
        Ok(())
    }
}
