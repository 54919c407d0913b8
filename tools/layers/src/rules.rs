//! Reads `layers.toml`.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;
use toml::Spanned;

use crate::violation::Place;

pub const FILE: &str = "layers.toml";

pub struct Rules {
    pub crates: BTreeMap<String, Allowance>,
    pub independent: Vec<Group>,
}

/// The workspace crates that one crate may depend on.
pub struct Allowance {
    pub place: Place,
    pub dependencies: Vec<String>,
}

/// Modules of one crate that may not import each other.
pub struct Group {
    pub place: Place,
    pub name: String,
    pub package: String,
    /// Paths from the crate's root, such as `team::frame`.
    pub modules: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenRules {
    crates: BTreeMap<String, Spanned<Vec<String>>>,
    #[serde(default)]
    independent: BTreeMap<String, WrittenGroup>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenGroup {
    #[serde(rename = "crate")]
    package: String,
    modules: Spanned<Vec<String>>,
}

impl Rules {
    pub fn read(root: &Path) -> Result<Rules> {
        let text = fs::read_to_string(root.join(FILE)).with_context(|| format!("cannot read {FILE}"))?;
        let written: WrittenRules = toml::from_str(&text).context(FILE)?;
        let place = |list: &Spanned<Vec<String>>| Place {
            file: FILE.into(),
            line: text[..list.span().start].matches('\n').count() + 1,
        };
        let allowance =
            |(name, list)| (name, Allowance { place: place(&list), dependencies: list.into_inner() });
        let group = |(name, WrittenGroup { package, modules })| Group {
            place: place(&modules),
            name,
            package,
            modules: modules.into_inner(),
        };
        Ok(Rules {
            crates: written.crates.into_iter().map(allowance).collect(),
            independent: written.independent.into_iter().map(group).collect(),
        })
    }
}
