//! Reads a cubin. NVIDIA does not publish the format; the tests hold this to `cuobjdump` and `ptxas -v`.

use std::collections::HashMap;

use object::{FileFlags, Object, ObjectKind, ObjectSection, ObjectSymbol, SymbolFlags, SymbolIndex};

use super::images::Elf;
use super::kernel::{Environments, Kernel};
use super::references::References;
use super::{occupancy, warnings};

/// libomptarget's team size when the kernel sets no limit.
const DEFAULT_THREADS: u32 = 128;
const ENTRY_POINT: u8 = 0x10;

const FRAME_SIZE: u8 = 0x11;
const STACK_SIZE: u8 = 0x12;
const REGISTER_COUNT: u8 = 0x2f;
const UNKNOWN_STACK: u32 = u32::MAX;

pub fn kernels(image: &Elf) -> Vec<Kernel> {
    let sections = image.sections().filter_map(|section| Some((section.name().ok()?, section)));
    let sections: HashMap<_, _> = sections.collect();
    let data = |name: &str| sections.get(name).and_then(|section| section.data().ok()).unwrap_or_default();
    let name =
        |index| image.symbol_by_index(SymbolIndex(index)).and_then(|symbol| symbol.name()).unwrap_or("");
    let (attributes, calls) = (attributes(data(".nv.info")), calls(data(".nv.callgraph")));
    let attribute = |function, kind| attributes.get(&(kind, function)).copied();
    let frame = |function| u64::from(attribute(function, FRAME_SIZE).unwrap_or(0));
    let (environments, arch) = (Environments::read(image), architecture(image));

    let read = |index: usize| {
        let reached = calls.closure([index]);
        let recursion = calls.recursive_function(index).map(name);
        // Only the linker adds the frames up.
        let linked_stack = attribute(index, STACK_SIZE).filter(|_| image.kind() != ObjectKind::Relocatable);
        let spills = |&function| stores_to_frame(data(&format!(".text.{}", name(function))));
        let mut kernel = Kernel {
            registers: attribute(index, REGISTER_COUNT).unwrap_or(0),
            spills: reached.iter().map(spills).sum(),
            stack: match linked_stack {
                Some(UNKNOWN_STACK) | None => calls.deepest(index, &frame, &mut HashMap::new()),
                Some(bytes) => bytes.into(),
            },
            stack_unbounded: linked_stack.map_or(recursion.is_some(), |bytes| bytes == UNKNOWN_STACK),
            shared: sections.get(&*format!(".nv.shared.{}", name(index))).map_or(0, |shared| shared.size()),
            heap: reached.iter().any(|&function| name(function) == "malloc"),
            linked: image.kind() != ObjectKind::Relocatable,
            ..environments.kernel(name(index), &format!("sm_{arch}"), DEFAULT_THREADS)
        };
        (kernel.occupancy, kernel.limited_by) = occupancy::nvidia(&kernel, arch).unzip();
        kernel.warnings = warnings::list(&kernel, &warnings::NVIDIA, recursion);
        kernel
    };
    let is_kernel = |flags| matches!(flags, SymbolFlags::Elf { st_other, .. } if st_other & ENTRY_POINT != 0);
    let entries = image.symbols().filter(|symbol| is_kernel(symbol.flags()) && !symbol.is_undefined());
    entries.map(|symbol| read(symbol.index().0)).collect()
}

/// Such as 90 for `sm_90`.
fn architecture(image: &Elf) -> u32 {
    match image.flags() {
        FileFlags::Elf { abi_version: ..=7, e_flags, .. } => e_flags & 0xff,
        FileFlags::Elf { e_flags, .. } => (e_flags >> 8) & 0xff,
        _ => 0,
    }
}

fn pair(bytes: &[u8]) -> Option<(i32, i32)> {
    let &[first, second] = bytes.as_chunks().0 else { return None };
    Some((i32::from_le_bytes(first), i32::from_le_bytes(second)))
}

/// Each record has a format, a kind and 16 bits. In format 4 those are the length of what follows.
fn attributes(mut records: &[u8]) -> HashMap<(u8, usize), u32> {
    let mut attributes = HashMap::new();
    while let Some((&[format, kind, low, high], rest)) = records.split_first_chunk() {
        let length = if format == 4 { u16::from_le_bytes([low, high]) } else { 0 };
        let Some((payload, rest)) = rest.split_at_checked(length.into()) else { break };
        attributes.extend(pair(payload).map(|(function, value)| ((kind, function as usize), value as u32)));
        records = rest;
    }
    attributes
}

/// The section holds lists of pairs, each opened by a zero and the list's negative number.
fn calls(section: &[u8]) -> References {
    const DIRECT_CALLS: i32 = -1;
    const PROTOTYPES_OF_ADDRESSED_FUNCTIONS: i32 = -2;
    const PROTOTYPES_OF_INDIRECT_CALLS: i32 = -3;
    let (mut lists, mut open) = (HashMap::<i32, Vec<_>>::new(), 0);
    for entry in section.chunks(8).filter_map(pair) {
        match entry {
            (0, list) if list < 0 => open = list,
            (function, other) => lists.entry(open).or_default().push((function as usize, other as usize)),
        }
    }
    let list = |number| lists.get(&number).into_iter().flatten().copied();
    let mut calls = References::default();
    list(DIRECT_CALLS).for_each(|(caller, callee)| calls.add(caller, callee));
    for (caller, called) in list(PROTOTYPES_OF_INDIRECT_CALLS) {
        let fitting = list(PROTOTYPES_OF_ADDRESSED_FUNCTIONS).filter(|&(_, prototype)| prototype == called);
        fitting.for_each(|(callee, _)| calls.add(caller, callee));
    }
    calls
}

/// Counts the registers in `STL [R1+constant]` instructions, as encoded since sm_70. A cubin does not list
/// its spills, but each is such a store. So is a store to a fixed element of a local array.
fn stores_to_frame(code: &[u8]) -> u32 {
    const STL: u128 = 0x387;
    const STACK_POINTER: u128 = 1;
    let instructions = code.as_chunks().0.iter().map(|&bytes| u128::from_le_bytes(bytes));
    let stores = instructions.filter(|bits| bits & 0xfff == STL && (bits >> 24) & 0xff == STACK_POINTER);
    let registers = stores.map(|bits| match (bits >> 73) & 7 {
        6 => 4,
        5 => 2,
        _ => 1,
    });
    registers.sum()
}
