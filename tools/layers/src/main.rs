//! Checks a workspace's layering. Three things fail:
//!
//! - a dependency between workspace crates that `layers.toml` does not allow;
//! - an import circle. At each level of a module tree the parties are the child modules, each with all
//!   that lies below it, and the parent's own items. So a child may use its parent's items, or the parent
//!   the child's, but not both;
//! - an import between modules that `layers.toml` declares independent.
//!
//! An import is any path, in a `use`, in code or in a macro's tokens. It leads to the module that defines
//! the item, so re-exporting a child's item is no import, and hides none. The check reads syntax only: it
//! does not see method calls or where a macro is defined. It skips `#[cfg(test)]` modules.

mod circles;
mod dependencies;
mod imports;
mod independence;
mod paths;
mod rules;
mod tree;
mod violation;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use cargo_metadata::MetadataCommand;
use clap::Parser;

use rules::Rules;
use tree::Tree;
use violation::Violation;

/// Checks a workspace's crates and modules against its layers.toml.
#[derive(Parser)]
struct Arguments {
    /// Any folder in the workspace.
    #[arg(default_value = ".")]
    folder: PathBuf,
}

fn check(arguments: Arguments) -> Result<Vec<Violation>> {
    let workspace = MetadataCommand::new().current_dir(&arguments.folder).no_deps().exec();
    let workspace =
        workspace.with_context(|| format!("cannot read the workspace at {}", arguments.folder.display()))?;
    let root = workspace.workspace_root.as_std_path();
    let rules = Rules::read(root)?;
    let mut violations = dependencies::check(&workspace, &rules)?;
    for package in &workspace.packages {
        let read = |target: &cargo_metadata::Target| Tree::read(root, target.src_path.as_std_path());
        let trees: Vec<Tree> = package.targets.iter().map(read).collect::<Result<_>>()?;
        let groups: Vec<_> = rules.independent.iter().filter(|it| package.name == it.package).collect();
        for tree in &trees {
            let imports = imports::all(tree);
            violations.extend(circles::check(&imports));
            violations.extend(groups.iter().flat_map(|group| independence::check(group, &imports)));
        }
        violations.extend(groups.iter().flat_map(|group| independence::unknown_modules(group, &trees)));
    }
    Ok(violations)
}

fn main() -> ExitCode {
    match check(Arguments::parse()) {
        Ok(violations) if violations.is_empty() => ExitCode::SUCCESS,
        Ok(violations) => {
            violations.iter().for_each(|violation| eprintln!("{violation}"));
            ExitCode::FAILURE
        }
        Err(error) => {
            eprintln!("ompforge-layers: error: {error:#}");
            ExitCode::from(2)
        }
    }
}
