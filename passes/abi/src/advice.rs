//! What the device compile tells the host compile about a kernel.
//!
//! The two are separate processes. The device's goes first and its output is embedded in the host module,
//! so advice travels as the name of a symbol. Names are plain bytes in bitcode and in machine code alike.
//!
//! Advice must hold for any correct code for the same source, since the link may pick another object's copy
//! of the kernel, even a stock one.

use crate::queueing::Queueable;
use std::collections::{BTreeMap, HashMap};

const PREFIX: &str = "ompforge_launch_";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Advice {
    Shape(LaunchShape),
    /// The parameters, as bits, that only take the result of a reduction.
    Results(u64),
    /// This holds only for a kernel that announces itself; see [`crate::queueing`].
    Queue(Queueable),
}

/// `processors` is what the architecture usually has. The host puts in the real number where it can.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LaunchShape {
    /// The launch for a program that names neither teams nor threads.
    Grid(Grid),
    /// The same, even under a thread limit, because no team has more than one thread.
    GridOfLoneThreads(Grid),
    /// Teams for a program that names none, of `threads` unless it names fewer. A thread has one iteration until
    /// each processor has `threads_on_each`, and then up to `iterations`.
    Fill { processors: u32, threads_on_each: u32, threads: u32, iterations: u32 },
    /// Iterations are long, so that even a few of them should have a team on each processor.
    SpreadOut { processors: u32 },
    /// Few teams should have more threads than usual, up to `threads_on_each` processor.
    Widen { processors: u32, usual_threads: u32, threads_on_each: u32 },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grid {
    /// Zero leaves the block size to libomptarget.
    pub threads: u32,
    pub iterations_per_team: u32,
    pub most_teams: u32,
}

/// A kind of advice and its three numbers.
type Numbers = [u64; 4];

impl Advice {
    /// The host follows [`Advice::Results`] for variables of up to this size.
    pub const MOST_RESULT_BYTES: u64 = 64;

    pub fn symbol(self, kernel: &str) -> String {
        let numbers = self.numbers().map(|number| number.to_string()).join("_");
        format!("{PREFIX}{numbers}_{}_{kernel}", kernel.len())
    }

    /// The advice in device code, by kernel name. Of several GPUs' images, the last counts.
    pub fn in_images<'a>(images: impl IntoIterator<Item = &'a [u8]>) -> HashMap<String, Vec<Advice>> {
        let symbols = images.into_iter().flat_map(|image| {
            memchr::memmem::find_iter(image, PREFIX).map(|start| &image[start + PREFIX.len()..])
        });
        let by_kind: BTreeMap<(String, u64), Numbers> =
            symbols.filter_map(parse).map(|(kernel, numbers)| ((kernel, numbers[0]), numbers)).collect();
        let mut all: HashMap<String, Vec<Advice>> = HashMap::new();
        for ((kernel, _), numbers) in by_kind {
            all.entry(kernel).or_default().extend(Advice::from_numbers(numbers));
        }
        all
    }

    fn numbers(self) -> Numbers {
        use LaunchShape::*;
        let small = match self {
            Advice::Shape(Grid(grid)) => [0, grid.threads, grid.iterations_per_team, grid.most_teams],
            Advice::Shape(GridOfLoneThreads(grid)) => {
                [1, grid.threads, grid.iterations_per_team, grid.most_teams]
            }
            Advice::Shape(SpreadOut { processors }) => [2, processors, 0, 0],
            Advice::Shape(Widen { processors, usual_threads, threads_on_each }) => {
                [3, processors, usual_threads, threads_on_each]
            }
            Advice::Shape(Fill { processors, threads_on_each, threads, iterations }) => {
                [6, processors, threads_on_each, threads << 16 | iterations]
            }
            Advice::Results(bits) => [4, bits as u32, (bits >> 32) as u32, 0],
            Advice::Queue(Queueable { pointers, written, chases, brief_iterations }) => {
                return [5, pointers, written, u64::from(brief_iterations) << 1 | u64::from(chases)];
            }
        };
        small.map(u64::from)
    }

    fn from_numbers(numbers: Numbers) -> Option<Advice> {
        if let [5, pointers, written, rest] = numbers {
            let (chases, brief_iterations) = (rest & 1 == 1, (rest >> 1).try_into().ok()?);
            return Some(Advice::Queue(Queueable { pointers, written, chases, brief_iterations }));
        }
        let [kind, first, second, third] = numbers.map(|number| u32::try_from(number).ok());
        let (first, second, third) = (first?, second?, third?);
        let grid = Grid { threads: first, iterations_per_team: second.max(1), most_teams: third };
        Some(Advice::Shape(match kind? {
            0 => LaunchShape::Grid(grid),
            1 => LaunchShape::GridOfLoneThreads(grid),
            2 => LaunchShape::SpreadOut { processors: first },
            3 => LaunchShape::Widen { processors: first, usual_threads: second, threads_on_each: third },
            6 => LaunchShape::Fill {
                processors: first,
                threads_on_each: second,
                threads: (third >> 16).max(1),
                iterations: (third & 0xffff).max(1),
            },
            4 => return Some(Advice::Results(u64::from(first) | u64::from(second) << 32)),
            _ => return None,
        }))
    }
}

fn parse(text: &[u8]) -> Option<(String, Numbers)> {
    let mut fields = text.splitn(6, |&byte| byte == b'_');
    let mut number = || std::str::from_utf8(fields.next()?).ok()?.parse::<u64>().ok();
    let numbers = [number()?, number()?, number()?, number()?];
    let length = number()? as usize;
    Some((String::from_utf8(fields.next()?.get(..length)?.into()).ok()?, numbers))
}

#[cfg(test)]
mod tests {
    use super::*;

    const GRID: Grid = Grid { threads: 256, iterations_per_team: 8, most_teams: 9 };

    #[test]
    fn advice_survives_in_a_table_of_strings() {
        let all = [
            Advice::Shape(LaunchShape::Grid(GRID)),
            Advice::Shape(LaunchShape::GridOfLoneThreads(GRID)),
            Advice::Shape(LaunchShape::SpreadOut { processors: 7 }),
            Advice::Shape(LaunchShape::Widen { processors: 1, usual_threads: 2, threads_on_each: 3 }),
            Advice::Results(1 << 63 | 5),
            Advice::Queue(Queueable {
                pointers: 1 << 62 | 3,
                written: 2,
                chases: true,
                brief_iterations: 1 << 23,
            }),
            Advice::Shape(LaunchShape::Fill {
                processors: 9,
                threads_on_each: 8,
                threads: 256,
                iterations: 4,
            }),
        ];
        let image: String = all.iter().map(|advice| advice.symbol("k_l1") + "2next").collect();
        assert_eq!(Advice::in_images([image.as_bytes()]), [("k_l1".into(), all.into())].into());
    }

    #[test]
    fn unknown_and_cut_advice_is_dropped() {
        let found = Advice::in_images([&b"ompforge_launch_9_0_0_0_1_k ompforge_launch_2_1_0_0_9_k"[..]]);
        assert!(found.values().all(Vec::is_empty));
    }
}
