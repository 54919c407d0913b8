//! Gives a rewritten kernel a name that no copy of it with another launch configuration has.
//!
//! A template's kernel can lie in many objects. NVIDIA's linker keeps the first configuration but the code
//! with the fewest registers, so a rewritten kernel could get a stock one's scratch memory, or the reverse.
//!
//! The device compile leaves a *fingerprint* of each configuration. The host compile spells it in place
//! of the first number in the kernel's name, in its own tables and in the embedded code at once. Names
//! keep their length, and a host compile without the plugin leaves both sides as they were.

use crate::advice::embedded_images;
use crate::{Configuration, Launch, abi};
use memchr::memmem::find_iter;
use ompforge_llvm::{Function, Linkage, Module};
use std::collections::{BTreeMap, BTreeSet, HashMap};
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
    if launches.iter().all(|launch| launch.call.function().is_defined_only_here()) {
        return false;
    }
    let names = Names::of(&launches);
    let mut images = embedded_images(host);
    let mut fingerprints: BTreeMap<&str, BTreeSet<&[u8]>> = BTreeMap::new();
    for rest in
        images.iter().flat_map(|(_, image)| find_iter(image, PREFIX).map(|at| &image[at + PREFIX.len()..]))
    {
        let found = rest
            .split_at_checked(FINGERPRINT_DIGITS)
            .and_then(|(digits, rest)| Some((names.at(rest)?, digits)));
        found.inspect(|&(kernel, digits)| _ = fingerprints.entry(kernel).or_default().insert(digits));
    }
    let shared = launches.iter().filter(|launch| !launch.call.function().is_defined_only_here());
    let renamed = shared.filter_map(|launch| {
        let new = with_fingerprint(&launch.kernel, fingerprint(fingerprints.get(launch.kernel.as_str())?))?;
        (new != launch.kernel).then_some((launch.kernel.as_str(), new))
    });
    let renamed: HashMap<&str, String> =
        renamed.filter(|(old, new)| rename_entry(host, old, new).is_some()).collect();
    if renamed.is_empty() {
        return false;
    }
    for (global, image) in &mut images {
        for at in find_iter(image, KERNEL_PREFIX).collect::<Vec<_>>() {
            if let Some(new) = names.at(&image[at..]).and_then(|old| renamed.get(old)) {
                image[at..][..new.len()].copy_from_slice(new.as_bytes());
            }
        }
        global.set_initializer(host.bytes(image));
    }
    true
}

/// A module's kernels. In bitcode nothing marks where a name ends, and one may start with another.
struct Names<'a> {
    kernels: BTreeSet<&'a str>,
    lengths: BTreeSet<usize>,
}

impl<'a> Names<'a> {
    fn of(launches: &'a [Launch]) -> Self {
        let kernels: BTreeSet<&str> = launches.iter().map(|launch| launch.kernel.as_str()).collect();
        Names { lengths: kernels.iter().map(|kernel| kernel.len()).collect(), kernels }
    }

    /// The longest that `text` starts with, unless its line number goes on.
    fn at(&self, text: &[u8]) -> Option<&'a str> {
        let whole =
            self.lengths.iter().rev().filter(|&&length| !text.get(length).is_some_and(u8::is_ascii_digit));
        whole
            .filter_map(|&length| str::from_utf8(text.get(..length)?).ok())
            .find_map(|name| self.kernels.get(name).copied())
    }
}

fn with_fingerprint(kernel: &str, fingerprint: u64) -> Option<String> {
    let (number, rest) = kernel.strip_prefix(KERNEL_PREFIX)?.split_once('_')?;
    let base = LETTERS.len() as u64;
    let digits = std::iter::successors(Some(fingerprint), |rest| Some(rest / base)).take(number.len());
    let letters: String = digits.map(|digit| char::from(LETTERS[(digit % base) as usize])).collect();
    Some(format!("{KERNEL_PREFIX}{letters}_{rest}"))
}

/// The host's table names the kernel for libomptarget, and its symbols are merged by the linker.
fn rename_entry(host: Module, old: &str, new: &str) -> Option<()> {
    let entry = host.global(&format!(".offloading.entry.{old}"))?;
    let layout = abi::Entry::layout(entry.ty())?;
    let field = |index| entry.initializer()?.element(index)?.as_global();
    let (region, name) = (field(layout.address)?, field(layout.name)?);
    name.set_initializer(host.string(new));
    region.value().set_name(&format!(".{new}.region_id"));
    entry.value().set_name(&format!(".offloading.entry.{new}"));
    Some(())
}
