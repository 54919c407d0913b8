//! A pipe can be read only once, but clang reads its arguments when asked for its plan and again when it
//! runs, and a source once for the host and once for each device. So it gets a copy.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::IntoRawFd;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::FileTypeExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use rustix::fs::{MemfdFlags, memfd_create};

pub fn is_read_once(file: &Path) -> bool {
    file == "-" || file == "/dev/stdin" || file.metadata().is_ok_and(|file| file.file_type().is_fifo())
}

/// The path of a copy of a source.
pub fn copy_source(source: &OsStr) -> Result<OsString> {
    let mut text = Vec::new();
    let read = match source == "-" {
        true => io::copy(&mut io::stdin(), &mut text),
        false => File::open(source).and_then(|mut pipe| io::copy(&mut pipe, &mut text)),
    };
    read.with_context(|| format!("cannot read {}", source.display()))?;
    lasting_file(&text)
}

/// `arguments` with a copy of each response file that is a pipe, or names one. `outer` are the files around them.
pub fn copy_response_files(arguments: &[OsString], outer: &[&Path]) -> Result<Vec<OsString>> {
    let copied = |argument: &OsString| {
        let file = argument.as_bytes().strip_prefix(b"@").map(|name| Path::new(OsStr::from_bytes(name)));
        // What cannot be read is the compiler's to judge.
        let Some((file, Ok(text))) = file.map(|file| (file, fs::read(file))) else {
            return Ok(argument.clone());
        };
        ensure!(!outer.contains(&file), "response file {} includes itself", file.display());
        let words = words_in(&text);
        let new_words = copy_response_files(&words, &[outer, &[file]].concat())?;
        let copy = match new_words == words {
            true if !is_read_once(file) => return Ok(argument.clone()),
            true => lasting_file(&text)?,
            false => lasting_file(&new_words.iter().flat_map(|word| escaped(word)).collect::<Vec<_>>())?,
        };
        Ok(OsString::from_iter(["@".into(), copy]))
    };
    arguments.iter().map(copied).collect()
}

/// Serves only to find further response files.
fn words_in(text: &[u8]) -> Vec<OsString> {
    let mut text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text).to_vec();
    text.retain(|&byte| byte != b'\r');
    shlex::bytes::split(&text).into_iter().flatten().map(OsString::from_vec).collect()
}

fn escaped(word: &OsStr) -> impl Iterator<Item = u8> {
    word.as_bytes().iter().flat_map(|&byte| [b'\\', byte]).chain([b'\n'])
}

/// A file in memory that this process, what replaces it and its children can open, and nobody need delete.
fn lasting_file(contents: &[u8]) -> Result<OsString> {
    let mut file = File::from(memfd_create("ompforge", MemfdFlags::empty())?);
    file.write_all(contents)?;
    Ok(format!("/dev/fd/{}", file.into_raw_fd()).into())
}
