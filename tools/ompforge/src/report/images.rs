//! Finds the device images inside an executable, a shared library, an object or an archive.

use anyhow::{Context, Result, bail, ensure};
use object::elf::{EM_AMDGPU, EM_CUDA};
use object::read::archive::ArchiveFile;
use object::{FileKind, Object, ObjectSection};

use crate::offload_binary::{DAMAGED, Package, SECTION, packages};

pub type Elf<'a> = object::read::elf::ElfFile64<'a, object::LittleEndian>;

pub enum Image<'a> {
    Nvidia(Elf<'a>),
    Amd(Elf<'a>),
    /// Code that has not been through a back end yet.
    Bitcode(Package<'a>),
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
