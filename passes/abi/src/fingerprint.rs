//! Names for kernels that no copy with another launch configuration has.
//!
//! A template's kernel can lie in many objects. NVIDIA's linker keeps the first configuration but the code
//! with the fewest registers, so a rewritten kernel could get a stock one's scratch memory, or the reverse.
//!
//! The device compile leaves a *fingerprint* of each configuration. The host compile spells those of a
//! function's kernels in place of the first number in their names, in its own tables and in the embedded
//! code at once. Names keep their length, and a host compile without the plugin leaves both sides as they were.

use crate::Configuration;
use crate::symbol::REGION_PREFIX;
use memchr::memmem::find_iter;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

const PREFIX: &str = "ompforge_configuration_";
const DIGITS: usize = 16;
/// None is a hexadecimal digit, so no stock kernel has such a name.
const LETTERS: &[u8] = b"ghijklmnopqrstuvwxyzGHIJKLMNOPQRSTUVWXYZ";

fn hash(of: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    of.hash(&mut hasher);
    hasher.finish()
}

/// The symbol that the device compile leaves.
pub fn symbol(kernel: &str, configuration: &Configuration) -> String {
    format!("{PREFIX}{:0DIGITS$x}{kernel}", hash(configuration))
}

/// The rewritten kernels in a linked image.
pub fn kernels_in(image: &[u8]) -> impl Iterator<Item = &str> {
    let name = |start: usize| image.get(start + PREFIX.len() + DIGITS..)?.split(|&byte| byte == 0).next();
    find_iter(image, PREFIX).filter_map(move |start| str::from_utf8(name(start)?).ok())
}

/// New spellings for the *stems* of kernels: their names up to the line, since in bitcode nothing marks
/// where that number ends.
pub struct Respelling<'a> {
    /// Those of all of a module's kernels, since one may start with another.
    stems: HashSet<&'a str>,
    lengths: BTreeSet<usize>,
    new: HashMap<&'a str, String>,
}

impl<'a> Respelling<'a> {
    /// For those of a module's `kernels` that are `shared` with other objects. `None` if no name changes.
    pub fn of(kernels: &[&'a str], shared: &[&str], images: &[&[u8]]) -> Option<Self> {
        let stems: HashSet<&str> = kernels.iter().copied().filter_map(stem_of).collect();
        let shared: HashSet<&str> = shared.iter().copied().filter_map(stem_of).collect();
        let lengths = stems.iter().map(|stem| stem.len()).collect();
        let mut respelling = Respelling { stems, lengths, new: HashMap::new() };

        let mut fingerprints: HashMap<&str, BTreeSet<&[u8]>> = HashMap::new();
        let published =
            images.iter().flat_map(|image| find_iter(image, PREFIX).map(|at| &image[at + PREFIX.len()..]));
        for (digits, kernel) in published.filter_map(|rest| rest.split_at_checked(DIGITS)) {
            if let Some(stem) = respelling.stem_at(kernel).filter(|stem| shared.contains(stem)) {
                fingerprints.entry(stem).or_default().insert(digits);
            }
        }
        let new =
            fingerprints.into_iter().filter_map(|(old, all)| Some((old, with_fingerprint(old, hash(all))?)));
        respelling.new = new.filter(|(old, new)| old != new).collect();
        (!respelling.new.is_empty()).then_some(respelling)
    }

    pub fn name(&self, kernel: &str) -> Option<String> {
        self.new_stem(kernel.as_bytes()).map(|new| format!("{new}{}", &kernel[new.len()..]))
    }

    pub fn apply(&self, image: &mut [u8]) {
        for at in find_iter(image, REGION_PREFIX).collect::<Vec<_>>() {
            self.new_stem(&image[at..])
                .inspect(|new| image[at..][..new.len()].copy_from_slice(new.as_bytes()));
        }
    }

    fn new_stem(&self, text: &[u8]) -> Option<&String> {
        self.new.get(self.stem_at(text)?)
    }

    /// The longest that `text` starts with, in front of a digit.
    fn stem_at(&self, text: &[u8]) -> Option<&'a str> {
        let mut lengths =
            self.lengths.iter().rev().filter(|&&length| text.get(length).is_some_and(u8::is_ascii_digit));
        lengths.find_map(|&length| self.stems.get(str::from_utf8(&text[..length]).ok()?).copied())
    }
}

fn stem_of(kernel: &str) -> Option<&str> {
    let ends = kernel.rmatch_indices("_l").map(|(at, marker)| at + marker.len());
    ends.map(|end| kernel.split_at(end))
        .find(|(_, line)| line.starts_with(|c: char| c.is_ascii_digit()))
        .map(|(stem, _)| stem)
}

fn with_fingerprint(kernel: &str, fingerprint: u64) -> Option<String> {
    let (number, rest) = kernel.strip_prefix(REGION_PREFIX)?.split_once('_')?;
    let base = LETTERS.len() as u64;
    let digits = std::iter::successors(Some(fingerprint), |rest| Some(rest / base)).take(number.len());
    let letters: String = digits.map(|digit| char::from(LETTERS[(digit % base) as usize])).collect();
    Some(format!("{REGION_PREFIX}{letters}_{rest}"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Mode;

    const KERNEL: &str = "__omp_offloading_fe00_9a_f_l12";
    const OTHER: &str = "__omp_offloading_fe00_9a_f_l1_g_l3";

    fn image(scratch_bytes: u64) -> Vec<u8> {
        let configuration =
            Configuration { mode: Mode::Spmd, min_threads: 1, max_threads: 128, max_teams: 0, scratch_bytes };
        format!("{}7{KERNEL}{OTHER}", symbol(KERNEL, &configuration)).into()
    }

    #[test]
    fn other_configurations_give_other_names() {
        let name =
            |bytes| Respelling::of(&[KERNEL], &[KERNEL], &[&image(bytes)]).unwrap().name(KERNEL).unwrap();
        assert_eq!((name(8), name(8).len()), (name(8), KERNEL.len()));
        assert!(name(8) != name(16) && name(8) != KERNEL);
    }

    #[test]
    fn only_shared_kernels_are_respelled() {
        let mut image = image(8);
        assert!(Respelling::of(&[KERNEL, OTHER], &[OTHER], &[&image]).is_none());
        let respelling = Respelling::of(&[KERNEL, OTHER], &[KERNEL], &[&image]).unwrap();
        respelling.apply(&mut image);
        assert!(image.ends_with(format!("{}{OTHER}", respelling.name(KERNEL).unwrap()).as_bytes()));
    }
}
