//! The rule for groups of modules that may not import each other.

use std::collections::HashSet;

use crate::imports::Import;
use crate::rules::Group;
use crate::tree::{ModulePath, Tree};
use crate::violation::Violation;

/// Reports each file once for each member that it imports.
pub fn check(group: &Group, imports: &[Import]) -> Vec<Violation> {
    let member = |module: &ModulePath| group.modules.iter().find(|member| module.starts_with(&split(member)));
    let mut reported = HashSet::new();
    let violation = |import: &Import| {
        let (from, to) = (member(&import.from)?, member(&import.to)?);
        if from == to || !reported.insert((import.place.file.clone(), from, to)) {
            return None;
        }
        let message = format!("`{from}` may not import `{to}`: {}", import.describe());
        let note = (group.place.clone(), format!("both are in the group `{}`", group.name));
        Some(Violation::at(&import.place, message).with_notes(vec![note]))
    };
    imports.iter().filter_map(violation).collect()
}

/// A rule about a module that is misspelled or gone would check nothing.
pub fn unknown_modules(group: &Group, trees: &[Tree]) -> Vec<Violation> {
    let is_unknown = |member: &&String| !trees.iter().any(|tree| tree.modules.contains_key(&split(member)));
    let violation =
        |member| Violation::at(&group.place, format!("`{}` has no module `{member}`", group.package));
    group.modules.iter().filter(is_unknown).map(violation).collect()
}

fn split(member: &str) -> ModulePath {
    member.split("::").map(String::from).collect()
}
