//! Pass names and options. One parser serves the command's flags, the `OMPFORGE_OPTIONS` variable
//! that carries them into the compiler, and opt's `NAME<params>`.

mod by_kernel;
pub mod probe;

pub use by_kernel::ByKernel;
use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

/// Holds the options for a plugin loaded into clang or a linker, separated by `;`.
pub const ENVIRONMENT_VARIABLE: &str = "OMPFORGE_OPTIONS";
/// When set while clang compiles, says that the device link will load the plugin too.
pub const IN_LINK_VARIABLE: &str = "OMPFORGE_IN_DEVICE_LINK";
/// When set while a program runs, libomptarget copies its reduction variables as it does without the plugin.
pub const COPY_RESULTS_VARIABLE: &str = "OMPFORGE_COPY_RESULTS";
/// When set while a program runs, every region waits for its kernel, as with `omp-queue` disabled.
pub const NO_QUEUE_VARIABLE: &str = "OMPFORGE_NO_QUEUE";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pass {
    Spmd,
    Loops,
    Reduce,
    TeamMemory,
    Lds,
    FpStrict,
    Queue,
}

impl Pass {
    pub const ALL: [Pass; 7] =
        [Pass::Spmd, Pass::Loops, Pass::Reduce, Pass::TeamMemory, Pass::Lds, Pass::FpStrict, Pass::Queue];

    pub fn name(self) -> &'static str {
        match self {
            Pass::Spmd => "omp-spmd",
            Pass::Loops => "omp-loops",
            Pass::Reduce => "omp-reduce",
            Pass::TeamMemory => "omp-team-memory",
            Pass::Lds => "omp-lds",
            Pass::FpStrict => "omp-fp-strict",
            Pass::Queue => "omp-queue",
        }
    }
}

impl fmt::Display for Pass {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.name())
    }
}

impl FromStr for Pass {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let known = Pass::ALL.into_iter().find(|pass| pass.name() == name);
        known.ok_or_else(|| Error::UnknownPass(name.into()))
    }
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("unknown pass '{0}'; the passes are {names}", names = Pass::ALL.map(Pass::name).join(", "))]
    UnknownPass(String),
    #[error(
        "unknown option '{0}'; the options are disable=PASS, no-fp-atomics, spin, registers=N[@KERNEL], threads=N[@KERNEL], \
         fp-strict[=FUNCTION], dump=PASS, time and fatal-faults"
    )]
    UnknownOption(String),
    #[error("'{0}' is not N or N@FUNCTION[:LINE], where N is {1}")]
    BadNumber(String, &'static str),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options {
    pub disabled: BTreeSet<Pass>,
    /// Forbids rewrites that order floating-point additions by atomics.
    pub no_fp_atomics: bool,
    /// Makes the host poll for the end of a kernel instead of sleeping.
    pub spin: bool,
    /// The most registers for each thread, and the size of a block that the passes are free to choose.
    pub registers: ByKernel,
    pub threads: ByKernel,
    /// The functions that `omp-fp-strict` covers. An empty list means all device code.
    pub fp_strict: Option<Vec<String>>,
    /// Passes after which the IR goes to standard error.
    pub dump: BTreeSet<Pass>,
    /// Prints each pass's run time to standard error.
    pub time: bool,
    /// Makes an internal fault an error, where it would only leave its kernel as it was.
    pub fatal_faults: bool,
}

impl Options {
    pub fn enabled(&self, pass: Pass) -> bool {
        !self.disabled.contains(&pass)
    }

    /// Adds options in the form `NAME[=VALUE];…`.
    pub fn extend(&mut self, text: &str) -> Result<(), Error> {
        let mut options = text.split(';').map(str::trim).filter(|o| !o.is_empty());
        options.try_for_each(|option| self.set(option))
    }

    fn set(&mut self, option: &str) -> Result<(), Error> {
        let (name, value) = match option.split_once('=') {
            Some((name, value)) => (name, Some(value)),
            None => (option, None),
        };
        match (name, value) {
            ("disable", Some(list)) => self.disabled.extend(passes(list)?),
            ("dump", Some(list)) => self.dump.extend(passes(list)?),
            ("no-fp-atomics", None) => self.no_fp_atomics = true,
            ("spin", None) => self.spin = true,
            ("registers", Some(text)) => self
                .registers
                .add(text, |most| (24..=255).contains(&most))
                .ok_or_else(|| Error::BadNumber(text.into(), "from 24 to 255"))?,
            ("threads", Some(text)) => self
                .threads
                .add(text, |size| [64, 128, 256, 512].contains(&size))
                .ok_or_else(|| Error::BadNumber(text.into(), "64, 128, 256 or 512"))?,
            ("time", None) => self.time = true,
            ("fatal-faults", None) => self.fatal_faults = true,
            ("fp-strict", list) => {
                let functions = list.into_iter().flat_map(items).map(String::from);
                self.fp_strict.get_or_insert_default().extend(functions);
            }
            _ => return Err(Error::UnknownOption(option.into())),
        }
        Ok(())
    }
}

impl FromStr for Options {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut options = Options::default();
        options.extend(text)?;
        Ok(options)
    }
}

/// opt splits its pipeline at every comma, so `+` separates list items too.
fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split([',', '+'])
}

fn passes(list: &str) -> Result<Vec<Pass>, Error> {
    if items(list).any(|item| item == "all") {
        return Ok(Pass::ALL.into());
    }
    items(list).map(str::parse).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_take_commas_and_pluses() {
        let options: Options = "disable=omp-spmd,omp-lds+omp-loops".parse().unwrap();
        assert_eq!(options.disabled, [Pass::Spmd, Pass::Loops, Pass::Lds].into());
    }

    #[test]
    fn all_disables_every_pass() {
        let options: Options = "time; disable=all".parse().unwrap();
        assert!(options.time && Pass::ALL.iter().all(|&pass| !options.enabled(pass)));
    }

    #[test]
    fn the_last_number_that_matches_counts() {
        let options: Options = "registers=64; registers=48@grid::relax:12".parse().unwrap();
        assert_eq!(options.registers.find(|pattern| pattern == "grid::relax:12"), Some(48));
        assert_eq!(options.registers.find(|_| false), Some(64));
        assert_eq!(options.threads.find(|_| true), None);
        for bad in ["registers=8", "registers=many@f", "registers=48@", "threads=100"] {
            assert!(matches!(bad.parse::<Options>(), Err(Error::BadNumber(..))), "{bad}");
        }
    }

    #[test]
    fn unknown_names_are_errors() {
        let parse = str::parse::<Options>;
        assert_eq!(parse("disable=spmd"), Err(Error::UnknownPass("spmd".into())));
        assert_eq!(parse("fast"), Err(Error::UnknownOption("fast".into())));
        assert_eq!(parse("disable"), Err(Error::UnknownOption("disable".into())));
    }
}
