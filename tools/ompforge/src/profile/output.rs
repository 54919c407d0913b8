//! A file to be saved. What is there stays until the new contents are whole.

use std::ffi::OsString;
use std::fs::{self, Permissions};
use std::io::{BufWriter, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

pub struct Output {
    path: PathBuf,
    draft: NamedTempFile,
}

impl Output {
    /// The file that a command runs, which no output may take.
    pub fn program(command: &[OsString]) -> Vec<PathBuf> {
        Vec::from_iter(which::which(&command[0]).ok().and_then(|program| program.canonicalize().ok()))
    }

    /// It may not be among the `taken` files, and joins them.
    pub fn open(path: &Path, taken: &mut Vec<PathBuf>) -> Result<Output> {
        let mut open = || {
            let is_folder = path.as_os_str().as_bytes().ends_with(b"/");
            ensure!(path.is_file() || !(path.exists() || is_folder), "it is not a regular file");
            let path = path.canonicalize().or_else(|_| path::absolute(path))?;
            ensure!(!taken.contains(&path), "it is the program, or another output");
            let permissions =
                fs::metadata(&path).map_or(Permissions::from_mode(0o666), |old| old.permissions());
            let draft =
                tempfile::Builder::new().permissions(permissions).tempfile_in(path.with_file_name(""))?;
            taken.push(path.clone());
            Ok(Output { path, draft })
        };
        open().with_context(|| format!("cannot write {}", path.display()))
    }

    pub fn save(self, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        let mut out = BufWriter::new(self.draft);
        let saved = write(&mut out)
            .and_then(|()| Ok(out.into_inner().map_err(|error| error.into_error())?.persist(&self.path)?));
        saved.map(drop).with_context(|| format!("cannot write {}", self.path.display()))
    }
}
