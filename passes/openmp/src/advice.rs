//! What the device compile tells the host compile about a kernel.
//!
//! The two are separate processes. The device's goes first and its output is embedded in the host module,
//! so advice travels as the name of a symbol. Names are plain bytes in bitcode and in machine code alike.
//!
//! Advice must hold for any correct code for the same source, since the link may pick another object's copy
//! of the kernel, even a stock one.

use ompforge_llvm::{Function, Global, Linkage, Module};
use std::collections::{BTreeMap, HashMap};

const PREFIX: &str = "ompforge_launch_";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Advice {
    /// The launch for a program that names neither teams nor threads.
    Grid(Grid),
    /// The same, even under a thread limit, because no team has more than one thread.
    GridOfLoneThreads(Grid),

    /// Iterations are long, so that even a few of them should have this many teams.
    SpreadOut { teams: u32 },
    /// Few teams should have more threads than usual.
    Widen { usual_threads: u32, most_threads: u32 },
    /// The parameters, as bits, that only take the result of a reduction.
    Results(u64),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grid {
    /// Zero leaves the block size to libomptarget.
    pub threads: u32,
    pub iterations_per_team: u32,
    pub most_teams: u32,
}

/// A kind of advice and its three numbers.
type Numbers = [u32; 4];

impl Advice {
    pub fn publish(self, kernel: Function) {
        let (module, name) = (kernel.module(), kernel.name());
        let numbers = self.numbers().map(|number| number.to_string()).join("_");
        let symbol = format!("{PREFIX}{numbers}_{}_{name}", name.len());
        module.add_global(&symbol, module.int(8).zero(), 1).set_linkage(Linkage::WeakODR);
    }

    /// The advice in a host module's device code, by kernel name. Of several GPUs' images, the last counts.
    pub fn all(host: Module) -> HashMap<String, Vec<Advice>> {
        let images: Vec<Vec<u8>> = embedded_images(host).into_iter().map(|(_, image)| image).collect();
        let symbols = images.iter().flat_map(|image| {
            memchr::memmem::find_iter(image, PREFIX).map(|start| &image[start + PREFIX.len()..])
        });
        let by_kind: BTreeMap<(String, u32), Numbers> =
            symbols.filter_map(parse).map(|(kernel, numbers)| ((kernel, numbers[0]), numbers)).collect();
        let mut all: HashMap<String, Vec<Advice>> = HashMap::new();
        for ((kernel, _), numbers) in by_kind {
            all.entry(kernel).or_default().extend(Advice::from_numbers(numbers));
        }
        all
    }

    fn numbers(self) -> Numbers {
        match self {
            Advice::Grid(grid) => [0, grid.threads, grid.iterations_per_team, grid.most_teams],
            Advice::GridOfLoneThreads(grid) => [1, grid.threads, grid.iterations_per_team, grid.most_teams],

            Advice::SpreadOut { teams } => [2, teams, 0, 0],
            Advice::Widen { usual_threads, most_threads } => [3, usual_threads, most_threads, 0],
            Advice::Results(bits) => [4, bits as u32, (bits >> 32) as u32, 0],
        }
    }

    fn from_numbers([kind, first, second, third]: Numbers) -> Option<Advice> {
        let grid = Grid { threads: first, iterations_per_team: second.max(1), most_teams: third };
        Some(match kind {
            0 => Advice::Grid(grid),
            1 => Advice::GridOfLoneThreads(grid),

            2 => Advice::SpreadOut { teams: first },
            3 => Advice::Widen { usual_threads: first, most_threads: second },
            4 => Advice::Results(u64::from(first) | u64::from(second) << 32),
            _ => return None,
        })
    }
}

/// The device code in a host module.
pub(crate) fn embedded_images(host: Module) -> Vec<(Global, Vec<u8>)> {
    let images =
        host.globals().into_iter().filter(|global| global.name().starts_with("llvm.embedded.object"));
    images.filter_map(|global| Some((global, global.initializer()?.as_bytes()?))).collect()
}

fn parse(text: &[u8]) -> Option<(String, Numbers)> {
    let mut fields = text.splitn(6, |&byte| byte == b'_');
    let mut number = || std::str::from_utf8(fields.next()?).ok()?.parse::<u32>().ok();
    let numbers = [number()?, number()?, number()?, number()?];
    let length = number()? as usize;
    Some((String::from_utf8(fields.next()?.get(..length)?.into()).ok()?, numbers))
}
