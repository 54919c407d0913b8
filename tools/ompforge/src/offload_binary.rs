//! Reads the section in which a host file carries its device images.

use anyhow::{Context, Result, ensure};

pub const SECTION: &str = ".llvm.offloading";
const PACKAGE_MAGIC: [u8; 8] = [0x10, 0xff, 0x10, 0xad, 1, 0, 0, 0];
pub const DAMAGED: &str = "it is truncated or damaged";

/// LLVM's wrapper around one image, known as an offload binary.
pub struct Package<'a> {
    pub whole: &'a [u8],
    pub arch: String,
    pub contents: &'a [u8],
}

pub fn packages(mut section: &[u8]) -> Result<Vec<Package<'_>>> {
    let mut packages = Vec::new();
    // The linker pads between packages.
    while let Some(start) = section.iter().position(|&byte| byte != 0) {
        section = &section[start..];
        ensure!(section.starts_with(&PACKAGE_MAGIC), "its device code is damaged or from an unknown LLVM");
        let package = Package::read(section).context(DAMAGED)?;
        section = &section[package.whole.len()..];
        packages.push(package);
    }
    Ok(packages)
}

impl<'a> Package<'a> {
    /// The layout is `llvm::object::OffloadBinary`'s: a header, one entry, and pairs of strings.
    fn read(bytes: &'a [u8]) -> Option<Self> {
        let word = |bytes: &[u8], index: usize| Some(usize::from_le_bytes(*bytes.as_chunks().0.get(index)?));
        let whole = bytes.get(..word(bytes, 1)?)?;
        let from = |table: &[u8], index: usize| whole.get(word(table, index)?..);
        let text = |table: &[u8], index: usize| from(table, index)?.split(|&byte| byte == 0).next();
        let entry = from(whole, 2)?;
        let mut pairs = from(entry, 1)?.chunks(16).take(word(entry, 2)?);
        let arch = pairs.find(|pair| text(pair, 0) == Some(b"arch")).and_then(|pair| text(pair, 1));
        Some(Package {
            whole,
            arch: String::from_utf8_lossy(arch.unwrap_or_default()).into(),
            contents: from(entry, 3)?.get(..word(entry, 4)?)?,
        })
    }
}
