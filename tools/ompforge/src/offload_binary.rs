//! Reads the section in which a host file carries its device images.

use anyhow::{Context, Result, ensure};

pub const SECTION: &str = ".llvm.offloading";
const MAGIC: [u8; 4] = [0x10, 0xff, 0x10, 0xad];
/// The header's words: the magic with the format's version, the size, and where the entries lie.
const SIZE: usize = 1;
const FIRST_ENTRY: usize = 2;
/// In the second version. The first has one entry, and gives its size here.
const ENTRY_COUNT: usize = 3;
const ENTRY_BYTES: usize = 40;
pub const DAMAGED: &str = "it is truncated or damaged";

/// One image in LLVM's wrapper, which is known as an offload binary.
pub struct Package<'a> {
    wrapper: &'a [u8],
    entry: usize,
    pub arch: String,
    pub contents: &'a [u8],
}

pub fn packages(mut section: &[u8]) -> Result<Vec<Package<'_>>> {
    let mut packages = Vec::new();
    // The linker pads between wrappers.
    while let Some(start) = section.iter().position(|&byte| byte != 0) {
        section = &section[start..];
        ensure!(
            matches!(version(section), Some(1 | 2)),
            "its device code is damaged or from an unknown LLVM"
        );
        let images = Package::all_in(section).filter(|images| !images.is_empty()).context(DAMAGED)?;
        section = &section[images[0].wrapper.len()..];
        packages.extend(images);
    }
    Ok(packages)
}

fn version(wrapper: &[u8]) -> Option<u32> {
    Some(u32::from_le_bytes(*wrapper.strip_prefix(&MAGIC)?.first_chunk()?))
}

fn word(bytes: &[u8], index: usize) -> Option<usize> {
    Some(usize::from_le_bytes(*bytes.as_chunks().0.get(index)?))
}

impl<'a> Package<'a> {
    /// The layout is `llvm::object::OffloadBinary`'s: a header, entries, and pairs of strings.
    fn all_in(bytes: &'a [u8]) -> Option<Vec<Self>> {
        let wrapper = bytes.get(..word(bytes, SIZE)?)?;
        let count = if version(wrapper)? == 1 { 1 } else { word(wrapper, ENTRY_COUNT)? };
        let first = word(wrapper, FIRST_ENTRY)?;
        (0..count).map(|index| Package::read(wrapper, first.checked_add(index * ENTRY_BYTES)?)).collect()
    }

    fn read(wrapper: &'a [u8], entry: usize) -> Option<Self> {
        let from = |table: &[u8], index: usize| wrapper.get(word(table, index)?..);
        let text = |table: &[u8], index: usize| from(table, index)?.split(|&byte| byte == 0).next();
        let fields = wrapper.get(entry..)?;
        // The second version also gives the length of a value.
        let pair_bytes = if version(wrapper)? == 1 { 16 } else { 24 };
        let mut pairs = from(fields, 1)?.chunks(pair_bytes).take(word(fields, 2)?);
        let arch = pairs.find(|pair| text(pair, 0) == Some(b"arch")).and_then(|pair| text(pair, 1));
        let arch = String::from_utf8_lossy(arch.unwrap_or_default()).into();
        Some(Package { wrapper, entry, arch, contents: from(fields, 3)?.get(..word(fields, 4)?)? })
    }

    /// A wrapper that lists only this image.
    pub fn alone(&self) -> Vec<u8> {
        let mut wrapper = self.wrapper.to_vec();
        if version(&wrapper) != Some(1) {
            let words = wrapper.as_chunks_mut().0;
            (words[FIRST_ENTRY], words[ENTRY_COUNT]) = (self.entry.to_le_bytes(), 1usize.to_le_bytes());
        }
        wrapper
    }
}
