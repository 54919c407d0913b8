//! Reads an AMD code object: its metadata note, and the addresses that its code computes.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use object::read::elf::{ElfSymbol64, SectionHeader};
use object::{LittleEndian, Object, ObjectKind, ObjectSection, ObjectSymbol};
use serde::Deserialize;

use super::images::Elf;
use super::kernel::{Environments, Kernel};
use super::references::References;
use super::{occupancy, warnings};

const METADATA_NOTE: u32 = 32;
/// `malloc` is usually inlined, which leaves only the use of its state: LLVM 19's, then 22's.
const HEAP_SYMBOLS: [&str; 4] =
    ["malloc", "__ockl_dm_alloc", "__omp_rtl_device_memory_pool", "BumpAllocator"];

/// Functions and variables by address.
type Symbols<'data, 'file> = BTreeMap<usize, ElfSymbol64<'data, 'file, LittleEndian>>;

#[derive(Deserialize)]
struct Metadata {
    #[serde(rename = "amdhsa.kernels")]
    kernels: Vec<Resources>,
    #[serde(rename = "amdhsa.target")]
    target: String,
}

#[derive(Deserialize)]
struct Resources {
    #[serde(rename = ".name")]
    name: String,
    #[serde(rename = ".vgpr_count")]
    vector_registers: u32,
    #[serde(rename = ".sgpr_count")]
    scalar_registers: u32,
    #[serde(rename = ".vgpr_spill_count", default)]
    vector_spills: u32,
    #[serde(rename = ".sgpr_spill_count", default)]
    scalar_spills: u32,
    #[serde(rename = ".private_segment_fixed_size")]
    stack: u64,
    #[serde(rename = ".uses_dynamic_stack", default)]
    dynamic_stack: bool,
    #[serde(rename = ".group_segment_fixed_size")]
    shared: u64,
    #[serde(rename = ".max_flat_workgroup_size")]
    max_threads: u32,
    #[serde(rename = ".wavefront_size")]
    wave_size: u32,
}

pub fn kernels(image: &Elf) -> Result<Vec<Kernel>> {
    let note = metadata_note(image).context("its AMD code object has no metadata")?;
    let metadata: Metadata = rmp_serde::from_slice(note).context("its AMD metadata is damaged")?;
    // It follows the four parts of a triple.
    let arch = metadata.target.splitn(5, '-').last().and_then(|id| id.split(':').next()).unwrap_or_default();
    let sized = image.symbols().filter(|symbol| symbol.size() > 0);
    let symbols: Symbols = sized.map(|symbol| (symbol.address() as usize, symbol)).collect();
    let (environments, references) = (Environments::read(image), references(image, &symbols));
    let name = |address| symbols.get(&address).and_then(|symbol| symbol.name().ok()).unwrap_or("a function");
    let is_heap = |address| HEAP_SYMBOLS.contains(&name(address).split('.').next().unwrap_or_default());

    let read = |resources: &Resources| {
        let entry = image.symbol_by_name(&resources.name).map(|symbol| symbol.address() as usize);
        let mut kernel = Kernel {
            registers: resources.vector_registers,
            scalar_registers: Some(resources.scalar_registers),
            spills: resources.vector_spills.saturating_add(resources.scalar_spills),
            stack: resources.stack,
            stack_unbounded: resources.dynamic_stack,
            shared: resources.shared,
            heap: references.closure(entry).into_iter().any(is_heap),
            linked: image.kind() != ObjectKind::Relocatable,
            ..environments.kernel(&resources.name, arch, resources.max_threads)
        };
        (kernel.occupancy, kernel.limited_by) = occupancy::amd(&kernel, resources.wave_size).unzip();
        let recursion = entry.and_then(|entry| references.recursive_function(entry));
        kernel.warnings = warnings::list(&kernel, &warnings::AMD, recursion.map(name));
        kernel
    };
    Ok(metadata.kernels.iter().map(read).collect())
}

fn metadata_note<'a>(image: &Elf<'a>) -> Option<&'a [u8]> {
    let sections = image.elf_section_table().iter();
    let notes = sections.filter_map(|section| section.notes(LittleEndian, image.data()).ok()?);
    let mut notes = notes.flat_map(|section| section.map_while(Result::ok));
    notes.find(|note| note.n_type(LittleEndian) == METADATA_NOTE).map(|note| note.desc())
}

fn references(image: &Elf, symbols: &Symbols) -> References {
    let mut references = References::default();
    let Some(text) = image.section_by_name(".text") else { return references };
    let uses = relative_addresses(text.data().unwrap_or_default(), text.address() as usize);
    let owner = |address: usize| {
        let (&start, symbol) = symbols.range(..=address).next_back()?;
        (address - start < symbol.size() as usize).then_some(start)
    };
    // LLVM 22 gives private functions no symbol, so those start where something points.
    let targets = uses.iter().map(|&(_, target)| owner(target).unwrap_or(target));
    let starts: BTreeSet<usize> = symbols.keys().copied().chain(targets).collect();
    for (place, target) in uses {
        let Some(&function) = starts.range(..=place).next_back() else { continue };
        let is_long_jump = owner(target) == Some(function) && target != function;
        if !is_long_jump {
            references.add(function, owner(target).unwrap_or(target));
        }
    }
    references
}

/// The back end names a function or a variable by `s_getpc_b64`, then `s_add_u32` of a literal.
/// Returns where that happens, with the address that results.
fn relative_addresses(code: &[u8], start: usize) -> Vec<(usize, usize)> {
    /// For gfx9, gfx10, and gfx11 onwards.
    const GET_PC: [u32; 3] = [0xbe80_1c00, 0xbe80_1f00, 0xbe80_4700];
    const ADD_LITERAL: u32 = 0x8000_ff00;
    /// gfx11 and gfx12 may put a few other instructions between the two.
    const REACH: usize = 6;
    let words: Vec<u32> = code.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)).collect();
    let addresses = words.iter().enumerate().filter_map(|(at, word)| {
        let register = GET_PC.contains(&(word & !0x7f_0000)).then_some((word >> 16) & 0x7f)?;
        let add = ADD_LITERAL | (register << 16) | register;
        let literal = words[at..].windows(2).take(REACH).find(|pair| pair[0] == add)?[1];
        let place = start.checked_add(4 * at)?;
        Some((place, place.checked_add_signed(4 + literal as i32 as isize)?))
    });
    addresses.collect()
}
