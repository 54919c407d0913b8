//! How `ompforge bisect` and `ompforge extract` talk to the plugin inside someone else's build.
//!
//! The command names a folder in [`FOLDER_VARIABLE`]. Each device compile and device link is a *unit*,
//! and leaves files there whose names start with its key. With a [`Plan`] in the folder a unit runs only
//! some of its passes and lists them all. With none it saves its IR.

use std::cmp::Ordering;
use std::path::Path;
use std::{fs, io};

pub const FOLDER_VARIABLE: &str = "OMPFORGE_PROBE";

/// Keys start with one of these, so that every compile sorts before the links that consume it.
pub const COMPILE_KEY: &str = "compile-";
pub const LINK_KEY: &str = "link-";

/// Ends the name of a unit's list: its description, then a line `PASS<tab>TARGET` for each optional pass.
pub const PASS_LIST: &str = ".passes";
/// Holds the planned unit's IR at the first pass that it skipped.
pub const IR_AT_LIMIT: &str = "at-limit.ll";
/// Goes to standard error, among the back end's dumps, when the last permitted pass starts.
pub const LAST_PASS_MARK: &str = "# ompforge: the last permitted pass starts";

/// End the names of a unit's bitcode before and after the optimizer.
pub const UNOPTIMIZED: &str = ".start.bc";
pub const OPTIMIZED: &str = ".end.bc";
/// A link to the folder of the compiler, whose tools can read that bitcode.
pub const TOOLS: &str = "tools";

const PLAN: &str = "plan";

/// Units that sort before `unit` run every pass, `unit` runs its first `limit`, and later ones run none.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Plan {
    pub unit: String,
    pub limit: usize,
    /// Passes that always run and are not counted.
    pub keep: Vec<String>,
    /// The function whose machine code `unit` prints after each pass, or nothing.
    pub traced_function: String,
}

impl Plan {
    /// A `unit` that sorts after every key.
    pub const AFTER_ALL: &str = "~";

    /// Whether the unit with this key runs the pass that has `earlier` others before it.
    pub fn permits(&self, key: &str, earlier: usize) -> bool {
        match key.cmp(&self.unit) {
            Ordering::Equal => earlier < self.limit,
            order => order.is_lt(),
        }
    }

    pub fn write(&self, folder: &Path) -> io::Result<()> {
        let Plan { unit, limit, keep, traced_function } = self;
        fs::write(folder.join(PLAN), format!("{unit}\n{limit}\n{traced_function}\n{}", keep.join("\n")))
    }

    pub fn read(folder: &Path) -> Option<Plan> {
        let text = fs::read_to_string(folder.join(PLAN)).ok()?;
        let mut lines = text.lines().map(String::from);
        let (unit, limit, traced_function) = (lines.next()?, lines.next()?.parse().ok()?, lines.next()?);
        Some(Plan { unit, limit, traced_function, keep: lines.collect() })
    }
}
