//! Finds a kernel's source file in a program that was built without `-g`. Its name gives only a function and a line.

use std::cell::OnceCell;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use ompforge_abi::symbol::{Origin, file_number};

const ENDINGS: &str = "c cc cpp cxx c++ C h hh hpp hxx inc inl tpp f F for f90 F90 f95 F95 f03 F03 f08 F08";
/// A search from a home folder should not take long.
const MOST_ENTRIES: usize = 50_000;
const MOST_FILE_BYTES: u64 = 8 << 20;

pub struct Sources {
    root: PathBuf,
    /// Those that name `target`, with their numbers on the disk and their texts in small letters, for Fortran.
    files: OnceCell<Vec<(PathBuf, u64, String)>>,
}

/// Whatever its encoding.
pub fn read_text(path: &Path) -> Option<String> {
    let is_small_file = path.metadata().is_ok_and(|it| it.is_file() && it.len() <= MOST_FILE_BYTES);
    let bytes = is_small_file.then(|| fs::read(path).ok())??;
    Some(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').into())
}

impl Sources {
    pub fn under(root: &Path) -> Result<Sources> {
        ensure!(root.is_dir(), "{} is not a folder", root.display());
        Ok(Sources { root: root.into(), files: OnceCell::new() })
    }

    /// The file that the kernel was compiled from, or else the only one that has such a region on that line.
    pub fn file_of(&self, kernel: &str) -> Option<PathBuf> {
        let origin = Origin::of(kernel);
        let (line, name) = (origin.line? as usize, origin.spelled_name().to_lowercase());
        let has_region =
            |text: &str| text.lines().nth(line.saturating_sub(1)).is_some_and(|line| line.contains("target"));
        let files = self.files.get_or_init(|| self.search());
        let compiled = files.iter().find(|(_, number, _)| Some(*number as u32) == file_number(kernel));
        let alike: Vec<_> =
            files.iter().filter(|(_, _, text)| has_region(text) && text.contains(&name)).collect();
        compiled
            .filter(|(_, _, text)| text.contains(&name))
            .or(alike.first().copied().filter(|_| alike.len() == 1))
            .map(|(path, ..)| path.clone())
    }

    fn search(&self) -> Vec<(PathBuf, u64, String)> {
        let is_visible = |entry: &walkdir::DirEntry| {
            entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
        };
        let entries = walkdir::WalkDir::new(&self.root)
            .into_iter()
            .filter_entry(is_visible)
            .take(MOST_ENTRIES)
            .flatten();
        let is_source = |path: &PathBuf| {
            path.extension().is_some_and(|ending| ENDINGS.split(' ').any(|each| ending == each))
        };
        let read = |path: PathBuf| {
            let text = Some(read_text(&path)?.to_lowercase()).filter(|text| text.contains("target"))?;
            Some((path.strip_prefix(".").unwrap_or(&path).into(), path.metadata().ok()?.ino(), text))
        };
        entries.map(walkdir::DirEntry::into_path).filter(is_source).filter_map(read).collect()
    }
}
