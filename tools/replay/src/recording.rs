//! The files of a recording.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

/// The newest format that this release reads.
const VERSION: u64 = 1;

/// A [`Launch`]. It is written once the image and [`BEFORE`] are whole.
pub const LAUNCH: &str = "launch.json";
pub const IMAGE: &str = "image.cubin";
/// The launch's regions, one after another. [`AFTER`] is missing if the kernel did not finish.
pub const BEFORE: &str = "memory.before";
pub const AFTER: &str = "memory.after";
/// Each kernel that the program launched, one to a line.
pub const KERNELS: &str = "kernels";

/// What the command asks of the recorder.
#[derive(Deserialize, Serialize)]
pub struct Request {
    pub folder: PathBuf,
    pub kernel: String,
    /// Counts from 1.
    pub launch: u64,
}

impl Request {
    /// Holds the request as JSON.
    pub const VARIABLE: &str = "OMPFORGE_RECORD";
}

#[derive(Deserialize, Serialize)]
pub struct Launch {
    pub kernel: String,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub dynamic_shared: u32,
    pub stack_limit: usize,
    pub heap_limit: usize,
    /// OpenMP gives every argument 64 bits.
    pub arguments: Vec<u64>,
    /// The driver refuses padding after a shorter last argument.
    pub argument_bytes: usize,
    pub arena: u64,
    pub regions: Vec<Region>,
}

/// An allocation, or a variable of the kernel's image.
#[derive(Deserialize, Serialize)]
pub struct Region {
    pub variable: Option<String>,
    pub address: u64,
    pub size: usize,
    /// A variable that is still as the driver loaded it, perhaps with addresses of code in it.
    pub as_loaded: bool,
}

impl Region {
    pub fn contains(&self, address: u64) -> bool {
        address.checked_sub(self.address).is_some_and(|offset| offset < self.size as u64)
    }

    pub fn end(&self) -> u64 {
        self.address.saturating_add(self.size as u64)
    }
}

/// What every version of [`LAUNCH`] has. The first does not say so.
#[derive(Deserialize)]
struct Header {
    version: Option<u64>,
}

impl Launch {
    pub fn read(folder: &Path) -> Result<Launch> {
        let file = folder.join(LAUNCH);
        let text =
            fs::read(&file).with_context(|| format!("there is no recording in {}", folder.display()))?;
        let damaged = || format!("{} is damaged", file.display());
        let version = serde_json::from_slice::<Header>(&text).with_context(damaged)?.version.unwrap_or(1);
        ensure!(
            version <= VERSION,
            "{} has format version {version}, and this ompforge reads up to {VERSION}; use a newer one",
            file.display()
        );
        let launch: Launch = serde_json::from_slice(&text).with_context(damaged)?;
        let size: u128 = launch.regions.iter().map(|region| region.size as u128).sum();
        for memory in [BEFORE, AFTER].map(|name| folder.join(name)) {
            let is_whole =
                memory.metadata().map_or(memory.ends_with(AFTER), |file| size == file.len().into());
            ensure!(is_whole, "{} is missing or truncated", memory.display());
        }
        Ok(launch)
    }

    /// Names a region for the user. Argument 0 is the runtime's own, so the user's count from 1.
    pub fn describe(&self, region: &Region) -> String {
        let is_only_its_end =
            |word| word == region.end() && !self.regions.iter().any(|any| any.contains(word));
        let inside = self.arguments.iter().position(|&argument| region.contains(argument));
        match (&region.variable, inside.or_else(|| self.arguments.iter().copied().position(is_only_its_end)))
        {
            (Some(name), _) => format!("variable {name}"),
            (None, Some(index)) => format!("the memory of argument {index}"),
            (None, None) => format!("the memory at {:#x}", region.address),
        }
    }
}
