//! The optional device passes of a whole build, in one order.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::Result;
use ompforge_options::probe;

/// One run of one pass.
pub struct PassRun {
    pub pass: String,
    /// LLVM's words for the module, functions or loop that it ran on.
    pub target: String,
    pub unit_key: String,
    pub unit: String,
    /// How many passes the unit ran before it.
    pub earlier: usize,
}

pub fn read(folder: &Path) -> Result<Vec<PassRun>> {
    let mut lists = BTreeMap::<String, String>::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let Some((key, _process)) = name.strip_suffix(probe::PASS_LIST).and_then(|stem| stem.split_once('.'))
        else {
            continue;
        };
        // A source that is compiled twice is one unit, and is limited alike both times.
        let (list, longest) = (fs::read_to_string(&path)?, lists.entry(key.into()).or_default());
        if list.lines().count() > longest.lines().count() {
            *longest = list;
        }
    }
    let runs = lists.iter().flat_map(|(key, list)| {
        let mut lines = list.lines();
        let unit = lines.next().unwrap_or_default();
        lines.filter_map(|line| line.split_once('\t')).enumerate().map(|(earlier, (pass, target))| PassRun {
            pass: pass.into(),
            target: target.into(),
            unit_key: key.clone(),
            unit: unit.into(),
            earlier,
        })
    });
    Ok(runs.collect())
}

impl PassRun {
    /// The functions that the target names: `NAME`, `(NAME, NAME)`, `function (NAME)` or
    /// `loop %BLOCK in function NAME`. A module names none, and nor do the back end's loops.
    pub fn functions(&self) -> Vec<&str> {
        if self.target == "loop"
            || ["[module]", "module ("].iter().any(|start| self.target.starts_with(start))
        {
            return Vec::new();
        }
        let names = self.target.rsplit("function ").next().unwrap_or_default();
        let names = names.trim_start_matches("SCC ").trim_matches(['(', ')']);
        names.split(", ").collect()
    }
}
