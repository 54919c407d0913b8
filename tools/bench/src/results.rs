//! What was measured.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};

pub const CUDA: &str = "cuda";
/// Extreme cases of other workloads, which would count twice in a mean.
const VARIANTS: [&str; 3] = ["histogram_equal", "histogram_million", "pair_table_runtime"];
/// Stock clang is thousands of times slower on these, enough to dominate a mean.
pub const LONG_ARRAY_REDUCTIONS: [&str; 2] = ["histogram", "pair_table"];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Milliseconds(f64),
    BuildFailed,
    Crashed,
    TimedOut,
    WrongAnswer,
}

impl Outcome {
    pub fn milliseconds(self) -> Option<f64> {
        if let Outcome::Milliseconds(time) = self { Some(time) } else { None }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Outcome::Milliseconds(time) => write!(out, "{time:.4}"),
            Outcome::BuildFailed => out.write_str("does not build"),
            Outcome::Crashed => out.write_str("crashes"),
            Outcome::TimedOut => out.write_str("times out"),
            Outcome::WrongAnswer => out.write_str("wrong answer"),
        }
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Results {
    pub gpu: String,
    /// By workload, then by side: `cuda`, `stock-19`, `ompforge-22` and so on.
    pub outcomes: BTreeMap<String, BTreeMap<String, Outcome>>,
}

impl Results {
    pub fn get(&self, workload: &str, side: &str) -> Option<Outcome> {
        self.outcomes.get(workload)?.get(side).copied()
    }

    /// The workloads, with the variants last.
    pub fn workloads(&self) -> Vec<&str> {
        let mut names: Vec<_> = self.outcomes.keys().map(String::as_str).collect();
        names.sort_by_key(|name| is_variant(name));
        names
    }

    pub fn sides(&self) -> BTreeSet<&str> {
        self.outcomes.values().flat_map(BTreeMap::keys).map(String::as_str).collect()
    }

    pub fn llvm_versions(&self) -> BTreeSet<&str> {
        self.sides().into_iter().filter_map(llvm_version).collect()
    }

    pub fn ratio(&self, workload: &str, side: &str, baseline: &str) -> Option<f64> {
        Some(self.get(workload, side)?.milliseconds()? / self.get(workload, baseline)?.milliseconds()?)
    }

    /// None unless every workload has a ratio: a mean that skipped failures would flatter the side.
    pub fn geometric_mean(&self, workloads: &[&str], side: &str, baseline: &str) -> Option<f64> {
        let logarithms = workloads.iter().map(|workload| self.ratio(workload, side, baseline).map(f64::ln));
        let sum: Option<f64> = logarithms.sum();
        sum.filter(|_| !workloads.is_empty()).map(|sum| (sum / workloads.len() as f64).exp())
    }

    /// Stock clang's failures are results. Those of the other sides are faults.
    pub fn failures(&self) -> Vec<String> {
        let cells = self.outcomes.iter().flat_map(|(name, row)| row.iter().map(move |cell| (name, cell)));
        cells
            .filter(|(_, (side, _))| *side == CUDA || side.starts_with("ompforge"))
            .filter(|(_, (_, outcome))| outcome.milliseconds().is_none())
            .map(|(workload, (side, _))| format!("{side}/{workload}"))
            .collect()
    }
}

pub fn is_variant(workload: &str) -> bool {
    VARIANTS.contains(&workload)
}

pub fn llvm_version(side: &str) -> Option<&str> {
    side.rsplit_once('-').map(|(_, version)| version)
}
