//! The rule for dependencies between crates. It covers build and dev dependencies too.

use std::fs;

use anyhow::Result;
use cargo_metadata::{Dependency, Metadata, Package};

use crate::rules::{FILE, Rules};
use crate::violation::{Place, Violation};

pub fn check(workspace: &Metadata, rules: &Rules) -> Result<Vec<Violation>> {
    let mut violations = unknown_crates(workspace, rules);
    for package in &workspace.packages {
        let name = package.name.as_str();
        let Some(allowance) = rules.crates.get(name) else {
            let place = place_in_manifest(workspace, package, "name")?;
            violations.push(Violation::at(&place, format!("{FILE} does not list the crate `{name}`")));
            continue;
        };
        let is_forbidden = |dependency: &&Dependency| {
            is_member(workspace, &dependency.name) && !allowance.dependencies.contains(&dependency.name)
        };
        for dependency in package.dependencies.iter().filter(is_forbidden) {
            let key = dependency.rename.as_ref().unwrap_or(&dependency.name);
            let message = format!("`{name}` may not depend on `{}`", dependency.name);
            let note = (allowance.place.clone(), "what it may depend on".into());
            let place = place_in_manifest(workspace, package, key)?;
            violations.push(Violation::at(&place, message).with_notes(vec![note]));
        }
    }
    Ok(violations)
}

fn is_member(workspace: &Metadata, name: &str) -> bool {
    workspace.packages.iter().any(|package| package.name == name)
}

/// A rule about a crate that is misspelled or gone would check nothing.
fn unknown_crates(workspace: &Metadata, rules: &Rules) -> Vec<Violation> {
    let in_allowances = rules.crates.iter().flat_map(|(name, allowance)| {
        std::iter::once(name).chain(&allowance.dependencies).map(|name| (name, &allowance.place))
    });
    let in_groups = rules.independent.iter().map(|group| (&group.package, &group.place));
    let unknown = in_allowances.chain(in_groups).filter(|(name, _)| !is_member(workspace, name));
    unknown
        .map(|(name, place)| Violation::at(place, format!("the workspace has no crate `{name}`")))
        .collect()
}

/// Cargo's metadata has no line numbers.
fn place_in_manifest(workspace: &Metadata, package: &Package, key: &str) -> Result<Place> {
    let manifest = &package.manifest_path;
    let has_key = |line: &str| {
        let keys = line.split(['=', '#']).next().unwrap_or_default();
        keys.split(['.', '[', ']', '"']).any(|each| each.trim() == key)
    };
    let line = fs::read_to_string(manifest)?.lines().position(has_key).unwrap_or(0) + 1;
    Ok(Place { file: manifest.strip_prefix(&workspace.workspace_root).unwrap_or(manifest).into(), line })
}
