//! Gives a rewritten kernel a name that no copy of it with another launch configuration has.
//!
//! A template's kernel can lie in many objects. NVIDIA's linker keeps the first configuration but the code
//! with the fewest registers, so a rewritten kernel could get a stock one's scratch memory, or the reverse.
//!
//! The device compile leaves a *fingerprint* of each configuration. The host compile spells those of a
//! function's kernels in place of the first number in their names, in its own tables and in the embedded
//! code at once. Names keep their length, and a host compile without the plugin leaves both sides as they were.

use crate::advice::embedded_images;
use crate::{Configuration, Launch, abi};
use memchr::memmem::find_iter;
use ompforge_llvm::{Function, Global, Linkage, Module};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

const PREFIX: &str = "ompforge_configuration_";
const FINGERPRINT_DIGITS: usize = 16;
const KERNEL_PREFIX: &str = "__omp_offloading_";
/// None is a hexadecimal digit, so no stock kernel has such a name.
const LETTERS: &[u8] = b"ghijklmnopqrstuvwxyzGHIJKLMNOPQRSTUVWXYZ";

fn fingerprint(of: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    of.hash(&mut hasher);
    hasher.finish()
}

pub(crate) fn publish(kernel: Function, configuration: &Configuration) {
    let module = kernel.module();
    if ompforge_gpu::may_link_machine_code(module) {
        let symbol = format!("{PREFIX}{:0FINGERPRINT_DIGITS$x}{}", fingerprint(configuration), kernel.name());
        module.add_global(&symbol, module.int(8).zero(), 1).set_linkage(Linkage::WeakODR);
    }
}

/// Returns whether the module changed.
pub fn name_kernels_after_configurations(host: Module) -> bool {
    let launches = Launch::all(host);
    let shared = launches.iter().filter(|launch| !launch.call.function().is_defined_only_here());
    let shared: HashSet<&str> = shared.filter_map(|launch| stem_of(&launch.kernel)).collect();
    let Some(entries) = Entry::of_kernels(host).filter(|_| !shared.is_empty()) else { return false };
    let stems = Stems::of(&entries);
    let mut images = embedded_images(host);

    let mut fingerprints: HashMap<&str, BTreeSet<&[u8]>> = HashMap::new();
    let published =
        images.iter().flat_map(|(_, image)| find_iter(image, PREFIX).map(|at| &image[at + PREFIX.len()..]));
    for (digits, kernel) in published.filter_map(|rest| rest.split_at_checked(FINGERPRINT_DIGITS)) {
        if let Some(stem) = stems.at(kernel).filter(|stem| shared.contains(stem)) {
            fingerprints.entry(stem).or_default().insert(digits);
        }
    }
    let renamed = fingerprints
        .into_iter()
        .filter_map(|(old, all)| Some((old, with_fingerprint(old, fingerprint(all))?)));
    let renamed: HashMap<&str, String> = renamed.filter(|(old, new)| old != new).collect();
    if renamed.is_empty() {
        return false;
    }
    let new_stem = |text: &[u8]| renamed.get(stems.at(text)?);
    for entry in &entries {
        new_stem(entry.kernel.as_bytes())
            .inspect(|new| entry.rename(&format!("{new}{}", &entry.kernel[new.len()..])));
    }
    for (global, image) in &mut images {
        for at in find_iter(image, KERNEL_PREFIX).collect::<Vec<_>>() {
            new_stem(&image[at..]).inspect(|new| image[at..][..new.len()].copy_from_slice(new.as_bytes()));
        }
        global.set_initializer(host.bytes(image));
    }
    true
}

/// A kernel's name up to its line. In bitcode nothing marks where that number ends.
fn stem_of(kernel: &str) -> Option<&str> {
    let ends = kernel.rmatch_indices("_l").map(|(at, marker)| at + marker.len());
    ends.map(|end| kernel.split_at(end))
        .find(|(_, line)| line.starts_with(|c: char| c.is_ascii_digit()))
        .map(|(stem, _)| stem)
}

/// Those of all of a module's kernels, since one may start with another.
struct Stems<'a> {
    all: HashSet<&'a str>,
    lengths: BTreeSet<usize>,
}

impl<'a> Stems<'a> {
    fn of(entries: &'a [Entry]) -> Self {
        let all: HashSet<&str> = entries.iter().filter_map(|entry| stem_of(&entry.kernel)).collect();
        Stems { lengths: all.iter().map(|stem| stem.len()).collect(), all }
    }

    /// The longest that `text` starts with, in front of a digit.
    fn at(&self, text: &[u8]) -> Option<&'a str> {
        let mut lengths =
            self.lengths.iter().rev().filter(|&&length| text.get(length).is_some_and(u8::is_ascii_digit));
        lengths.find_map(|&length| self.all.get(str::from_utf8(&text[..length]).ok()?).copied())
    }
}

fn with_fingerprint(kernel: &str, fingerprint: u64) -> Option<String> {
    let (number, rest) = kernel.strip_prefix(KERNEL_PREFIX)?.split_once('_')?;
    let base = LETTERS.len() as u64;
    let digits = std::iter::successors(Some(fingerprint), |rest| Some(rest / base)).take(number.len());
    let letters: String = digits.map(|digit| char::from(LETTERS[(digit % base) as usize])).collect();
    Some(format!("{KERNEL_PREFIX}{letters}_{rest}"))
}

/// A kernel in the host's table, which names it for libomptarget. The linker merges its symbols by name.
struct Entry {
    kernel: String,
    record: Global,
    region: Global,
    name: Global,
}

impl Entry {
    /// `None` if any cannot be read.
    fn of_kernels(host: Module) -> Option<Vec<Entry>> {
        let read = |(record, kernel): (Global, String)| {
            let layout = abi::Entry::layout(record.ty())?;
            let field = |index| record.initializer()?.element(index)?.as_global();
            Some(Entry { kernel, record, region: field(layout.address)?, name: field(layout.name)? })
        };
        let records = host.globals().into_iter();
        let named = records
            .filter_map(|record| Some((record, record.name().strip_prefix(abi::ENTRY_PREFIX)?.to_owned())));
        named.filter(|(_, kernel)| kernel.starts_with(KERNEL_PREFIX)).map(read).collect()
    }

    fn rename(&self, new: &str) {
        self.name.set_initializer(self.name.module().string(new));
        self.region.value().set_name(&format!(".{new}.region_id"));
        self.record.value().set_name(&format!("{}{new}", abi::ENTRY_PREFIX));
    }
}
