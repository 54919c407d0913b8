//! A command's result on standard output.

use std::io::{self, Write};

use anyhow::Result;

/// A reader such as `head` may leave early.
pub fn print(text: &[u8]) -> Result<()> {
    match io::stdout().write_all(text) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
