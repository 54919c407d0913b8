//! Finds the device images inside an executable, a shared library, an object or an archive.

use anyhow::{Context, Result, bail, ensure};
use object::elf::{EM_AMDGPU, EM_CUDA};
use object::read::archive::ArchiveFile;
use object::{FileKind, Object, ObjectSection};

pub type Elf<'a> = object::read::elf::ElfFile64<'a, object::LittleEndian>;

const SECTION: &str = ".llvm.offloading";
const PACKAGE_MAGIC: [u8; 8] = [0x10, 0xff, 0x10, 0xad, 1, 0, 0, 0];
const DAMAGED: &str = "it is truncated or damaged";

pub enum Image<'a> {
    Nvidia(Elf<'a>),
    Amd(Elf<'a>),
    /// Code that has not been through a back end yet.
    Bitcode(Package<'a>),
}

/// LLVM's wrapper around one image, known as an offload binary.
pub struct Package<'a> {
    pub whole: &'a [u8],
    pub arch: String,
    pub contents: &'a [u8],
}

pub fn find(file: &[u8]) -> Result<Vec<Image<'_>>> {
    match FileKind::parse(file) {
        Ok(FileKind::Archive) => in_archive(file),
        _ if file.starts_with(&object::elf::ELFMAG) => in_elf(file),
        _ => bail!("it is not an ELF executable, library or object"),
    }
}

fn in_archive(file: &[u8]) -> Result<Vec<Image<'_>>> {
    let mut images = Vec::new();
    for member in ArchiveFile::parse(file).ok().context(DAMAGED)?.members() {
        let bytes = member.and_then(|member| member.data(file)).ok().context(DAMAGED)?;
        if bytes.starts_with(&object::elf::ELFMAG) {
            images.extend(in_elf(bytes)?);
        }
    }
    Ok(images)
}

fn in_elf(file: &[u8]) -> Result<Vec<Image<'_>>> {
    let elf = Elf::parse(file).ok().context(DAMAGED)?;
    // Where the section headers come first, as in some device images, a cut leaves them whole.
    ensure!(elf.sections().all(|section| section.data().is_ok() || is_memory_only(&section)), DAMAGED);
    match elf.elf_header().e_machine.get(object::LittleEndian) {
        EM_CUDA => return Ok(vec![Image::Nvidia(elf)]),
        EM_AMDGPU => return Ok(vec![Image::Amd(elf)]),
        _ => {}
    }
    let mut images = Vec::new();
    for section in elf.sections().filter(|section| section.name() == Ok(SECTION)) {
        for package in packages(section.data()?)? {
            if package.contents.starts_with(b"BC") {
                images.push(Image::Bitcode(package));
            } else if package.contents.starts_with(&object::elf::ELFMAG) {
                images.extend(in_elf(package.contents)?);
            }
        }
    }
    Ok(images)
}

/// NVIDIA's objects give shared and zeroed memory section types of their own, with no bytes in the file.
fn is_memory_only<'a>(section: &impl ObjectSection<'a>) -> bool {
    section.name().is_ok_and(|name| name.starts_with(".nv.shared") || name == ".nv.global")
}

fn packages(mut section: &[u8]) -> Result<Vec<Package<'_>>> {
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
