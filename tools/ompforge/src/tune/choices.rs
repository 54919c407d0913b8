//! The kernels that are worth tuning, and the best that has been found for each.

use std::fmt::{self, Write as _};
use std::io::{self, Write};

use ompforge_abi::symbol::{self, Origin};
use tabwriter::TabWriter;

use crate::profile::{Profile, Region, time};

const MOST_KERNELS: usize = 16;
/// Of the time in all kernels.
const SMALLEST_SHARE: f64 = 0.01;
/// A choice must take at most this part of the time of the best before it, since less is noise.
const GAIN: f64 = 0.97;

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Choice {
    pub threads: Option<u32>,
    pub registers: Option<u32>,
}

impl Choice {
    pub fn or(self, other: Choice) -> Choice {
        Choice { threads: self.threads.or(other.threads), registers: self.registers.or(other.registers) }
    }

    fn options(self) -> impl Iterator<Item = String> {
        let named = [("threads", self.threads), ("registers", self.registers)];
        named.into_iter().filter_map(|(name, number)| Some(format!("{name}={}", number?)))
    }
}

impl fmt::Display for Choice {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let options: Vec<String> = self.options().collect();
        out.write_str(&if options.is_empty() { "-".into() } else { options.join(" ") })
    }
}

pub struct HotKernel {
    /// `FUNCTION:LINE`, which outlasts a move of the source to another disk, as its symbol does not.
    name: String,
    untuned: Measured,
    pub best: Choice,
    with_best: Measured,
}

#[derive(Clone, Copy)]
struct Measured {
    seconds: f64,
    threads_and_registers: Option<(u32, u16)>,
}

fn kernels(profile: &Profile) -> impl Iterator<Item = (&str, &Region)> {
    let all = profile.regions.iter().filter_map(|region| Some((region.kernel.as_deref()?, region)));
    all.filter(|(symbol, _)| symbol.starts_with(symbol::REGION_PREFIX))
}

/// `None` if the kernel did not run.
fn measure(name: &str, profile: &Profile) -> Option<Measured> {
    let named =
        || kernels(profile).filter(|(symbol, _)| Origin::of(symbol).label() == name).map(|each| each.1);
    Some(Measured {
        seconds: named().map(|region| region.kernel_seconds).sum(),
        threads_and_registers: named().next()?.launch.map(|launch| (launch.threads, launch.registers)),
    })
}

impl HotKernel {
    /// By the faster of two runs, the hottest first.
    pub fn all([first, second]: &[Profile; 2]) -> Vec<HotKernel> {
        let mut names: Vec<String> = kernels(first).map(|(symbol, _)| Origin::of(symbol).label()).collect();
        names.sort();
        names.dedup();
        let read = |name: String| {
            let (one, other) = (measure(&name, first)?, measure(&name, second)?);
            let untuned = Measured { seconds: one.seconds.min(other.seconds), ..one };
            Some(HotKernel { name, untuned, best: Choice::default(), with_best: untuned })
        };
        let mut all: Vec<HotKernel> = names.into_iter().filter_map(read).collect();
        let total: f64 = all.iter().map(|each| each.untuned.seconds).sum();
        all.retain(|each| each.untuned.seconds >= SMALLEST_SHARE * total);
        all.sort_by(|one, other| other.untuned.seconds.total_cmp(&one.untuned.seconds));
        all.truncate(MOST_KERNELS);
        all
    }

    /// Returns whether the choice changed the kernel's launch.
    pub fn consider(&mut self, choice: Choice, profile: &Profile) -> bool {
        let differs = |it: &Measured| it.threads_and_registers != self.with_best.threads_and_registers;
        let Some(measured) = measure(&self.name, profile).filter(differs) else { return false };
        if measured.seconds <= GAIN * self.with_best.seconds {
            (self.best, self.with_best) = (choice, measured);
        }
        true
    }

    /// Keeps the best choice only if it gains in this run too.
    pub fn confirm(&mut self, profile: Option<&Profile>) {
        let again = profile.and_then(|profile| measure(&self.name, profile));
        let gains =
            |it: &Measured| self.best != Choice::default() && it.seconds <= GAIN * self.untuned.seconds;
        (self.best, self.with_best) =
            again.filter(gains).map_or((Choice::default(), self.untuned), |it| (self.best, it));
    }
}

/// For `ompforge cc --tuning`.
pub fn file(kernels: &[HotKernel], choices: &[Choice]) -> String {
    let mut text =
        String::from("# For `ompforge cc --tuning`. Tune again when the card or a region's line changes.\n");
    for (kernel, choice) in kernels.iter().zip(choices) {
        choice.options().for_each(|option| _ = writeln!(text, "{option}@{}", kernel.name));
    }
    text
}

pub fn best(kernels: &[HotKernel]) -> String {
    file(kernels, &kernels.iter().map(|kernel| kernel.best).collect::<Vec<_>>())
}

pub fn table(kernels: &[HotKernel]) -> io::Result<Vec<u8>> {
    let mut table = TabWriter::new(Vec::new());
    writeln!(table, "region\tuntuned\ttuned\tchoice")?;
    for HotKernel { name, untuned, best, with_best } in kernels {
        writeln!(table, "{name}\t{}\t{}\t{best}", time(untuned.seconds), time(with_best.seconds))?;
    }
    table.into_inner().map_err(io::Error::other)
}
