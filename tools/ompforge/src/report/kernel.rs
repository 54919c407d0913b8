//! What the report knows about one kernel.

use std::collections::HashMap;

use object::{Object, ObjectSection, ObjectSymbol};
use ompforge_abi::symbol::{ENVIRONMENT_SUFFIX, Origin};
use serde::Serialize;

use super::images::Elf;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Kernel {
    /// The symbol.
    pub name: String,
    pub function: String,
    pub line: Option<u32>,
    pub arch: String,
    pub mode: Mode,
    /// The most threads that a team may have.
    pub threads: u32,
    /// For each thread. On AMD these are the vector registers.
    pub registers: u32,
    pub scalar_registers: Option<u32>,
    /// 32-bit registers stored to the stack. On NVIDIA this is an upper bound.
    pub spills: u32,
    /// Bytes for each thread, or the part of them that is known.
    pub stack: u64,
    pub stack_unbounded: bool,
    /// Bytes for each team.
    pub shared: u64,
    /// Whether it can reach the device's `malloc`.
    pub heap: bool,
    /// Resident warps as a percentage of the most that the GPU holds, if the GPU is known.
    pub occupancy: Option<u32>,
    pub limited_by: Option<&'static str>,
    /// False while a device link may still add to the figures.
    pub linked: bool,
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(into = "&str")]
pub enum Mode {
    #[default]
    Bare,
    Generic,
    GenericSpmd,
    Spmd,
}

impl From<Mode> for &str {
    fn from(mode: Mode) -> Self {
        match mode {
            Mode::Bare => "bare",
            Mode::Generic => "generic",
            Mode::GenericSpmd => "generic-spmd",
            Mode::Spmd => "spmd",
        }
    }
}

impl Kernel {
    pub fn label(&self) -> String {
        Origin::of(&self.name).label()
    }
}

/// The `KernelEnvironmentTy` that tells libomptarget how to launch each kernel of an image.
pub struct Environments<'a>(HashMap<&'a str, &'a [u8]>);

impl<'a> Environments<'a> {
    const EXECUTION_MODE: usize = 2;
    const MAX_THREADS: usize = 8;

    pub fn read(image: &Elf<'a>) -> Self {
        let environments = image.symbols().filter_map(|symbol| {
            let kernel = symbol.name().ok()?.strip_suffix(ENVIRONMENT_SUFFIX)?;
            let section = image.section_by_index(symbol.section_index()?).ok()?;
            Some((kernel, section.data_range(symbol.address(), symbol.size()).ok()??))
        });
        Environments(environments.collect())
    }

    /// A kernel with no figures yet.
    pub fn kernel(&self, name: &str, arch: &str, default_threads: u32) -> Kernel {
        let environment = self.0.get(name).copied().unwrap_or_default();
        let max_threads = environment.get(Self::MAX_THREADS..).and_then(<[u8]>::first_chunk);
        let max_threads = max_threads.map_or(0, |&bytes| i32::from_le_bytes(bytes));
        let origin = Origin::of(name);
        Kernel {
            name: name.into(),
            function: origin.signature(),
            line: origin.line,
            arch: arch.into(),
            mode: match environment.get(Self::EXECUTION_MODE) {
                None | Some(0) => Mode::Bare,
                Some(1) => Mode::Generic,
                Some(3) => Mode::GenericSpmd,
                Some(_) => Mode::Spmd,
            },
            threads: if max_threads > 0 { max_threads.unsigned_abs() } else { default_threads },
            ..Kernel::default()
        }
    }
}
