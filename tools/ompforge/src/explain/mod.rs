//! `ompforge explain`: what the manual says about a remark.

mod manual;

use std::fmt::Write;
use std::process::ExitCode;

use anyhow::{Context, Result};

use crate::stdout;
use manual::Entry;

/// Explain a remark, such as OF202, with an example
#[derive(clap::Args)]
pub struct Arguments {
    /// The id at the end of the remark. Without one, all are listed
    id: Option<String>,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let entries = manual::entries();
    let text = match arguments.id {
        None => entries.iter().map(|(id, entry)| format!("{id}  {}\n", entry.summary())).collect(),
        Some(given) => {
            let id = given.trim().trim_matches(['[', ']']).to_uppercase();
            let entry = entries.get(&id).with_context(|| {
                format!("there is no remark {given:?}; `ompforge explain` lists them all")
            })?;
            describe(&id, entry)?
        }
    };
    stdout::print(text.as_bytes()).map(|()| ExitCode::SUCCESS)
}

fn describe(id: &str, entry: &Entry) -> Result<String> {
    let mut text = format!("{id}\n\n");
    for (column, cell) in &entry.cells {
        writeln!(text, "{column}: {cell}")?;
    }
    if !entry.example.is_empty() {
        write!(text, "\nExample:\n{}", entry.example)?;
    }
    Ok(text)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;
    use std::fs;

    use super::*;

    fn ids_in_passes() -> BTreeSet<String> {
        let files = walkdir::WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../passes"));
        let sources =
            files.into_iter().flatten().filter(|file| file.path().extension() == Some("rs".as_ref()));
        let texts = sources.map(|file| fs::read_to_string(file.path()).unwrap());
        let ids = |text: String| {
            text.split('"').filter(|word| manual::is_id(word)).map(String::from).collect::<Vec<_>>()
        };
        texts.flat_map(ids).collect()
    }

    #[test]
    fn the_manual_has_each_remark_of_the_passes_and_no_other() {
        let (entries, used) = (manual::entries(), ids_in_passes());
        for id in &used {
            let entry = entries.get(id);
            assert!(
                entry.is_some_and(|it| !it.cells.is_empty()),
                "{id} needs a row in a table of docs/remarks.md"
            );
            assert!(
                entry.is_some_and(|it| !it.example.is_empty()),
                "{id} needs a section `## {id}` in docs/remark-examples.md: a ```sh block with one command, and a \
                 block with the file that it names. lit-tests/commands/examples.test runs it and looks for [{id}]."
            );
        }
        let stale: Vec<_> = entries.keys().filter(|id| !used.contains(*id)).collect();
        assert!(stale.is_empty(), "no pass gives {stale:?}");
    }
}
