//! The rule against import circles.

use std::collections::BTreeSet;

use petgraph::algo::{astar, tarjan_scc};
use petgraph::graphmap::DiGraphMap;

use crate::imports::Import;
use crate::tree::display;
use crate::violation::Violation;

/// A module with all below it or, among that module's children, only its own items.
type Party<'a> = &'a [String];
type Level<'a> = DiGraphMap<Party<'a>, &'a Import>;

pub fn check(imports: &[Import]) -> Vec<Violation> {
    let parents: BTreeSet<&[String]> = imports.iter().map(common_ancestor).collect();
    let mut violations = Vec::new();
    for parent in parents {
        let level = level(parent, imports);
        let tangles = tarjan_scc(&level).into_iter().filter(|parties| parties.len() > 1);
        violations.extend(tangles.map(|parties| report(&level, parties)));
    }
    violations
}

fn common_ancestor(import: &Import) -> &[String] {
    &import.from[..import.from.iter().zip(&import.to).take_while(|(from, to)| from == to).count()]
}

/// Keeps the first import for each pair of parties.
fn level<'a>(parent: &[String], imports: &'a [Import]) -> Level<'a> {
    let party = |module: &'a [String]| module.get(..=parent.len()).unwrap_or(module);
    let mut level = Level::new();
    for import in imports.iter().filter(|import| common_ancestor(import) == parent) {
        let (from, to) = (party(&import.from), party(&import.to));
        if !level.contains_edge(from, to) {
            level.add_edge(from, to, import);
        }
    }
    level
}

/// Names all the parties that reach each other, and shows the shortest circle among them.
fn report<'a>(level: &Level<'a>, mut parties: Vec<Party<'a>>) -> Violation {
    parties.sort();
    let edges = parties.iter().flat_map(|&from| level.neighbors(from).map(move |to| (from, to)));
    let circles = edges.filter_map(|(from, to)| {
        let (_, way_back) = astar(level, to, |party| party == from, |_| 1, |_| 0)?;
        Some([vec![from], way_back].concat())
    });
    let shortest = circles.min_by_key(Vec::len).expect("the parties reach each other");
    let steps: Vec<&Import> = shortest.windows(2).map(|pair| level[(pair[0], pair[1])]).collect();
    let names: Vec<String> = parties.iter().map(|party| format!("`{}`", display(party))).collect();
    let notes = steps.iter().map(|step| (step.place.clone(), step.describe())).collect();
    Violation::at(&steps[0].place, format!("import circle among {}", names.join(", "))).with_notes(notes)
}
