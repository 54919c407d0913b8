//! What to do about a region's largest cost.

use std::collections::{BTreeSet, HashMap};
use std::fs::{self, File};
use std::path::Path;

use object::{Object, ReadCache};
use ompforge_abi::missed;
use ompforge_profile_events::Kind;

use super::regions::{Advice, Region};
use crate::offload_binary::SECTION;
use crate::report::{self, Kernel, Mode};

/// A few launches pay for loading their kernel and the like.
const FEWEST_REPEATS: u64 = 10;
/// Fewer leave most of a large GPU idle, which matters in a launch that is not over at once.
const BUSY_THREADS: u64 = 16_384;
const LONG_LAUNCH_SECONDS: f64 = 100e-6;

const STAYED: &str = "the plugin left this kernel as clang emitted it; -Rpass-missed=ompforge says why";
/// The worst first. An id that ends early stands for all that start so.
const OF_KERNELS: [(&str, &str); 8] = [
    ("OF209", "an unknown callee keeps the OpenMP runtime in the kernel; define it in this file"),
    ("OF2", STAYED),
    ("OF124", "every thread keeps a copy of a reduction's array; only update the array in the loop"),
    ("OF303", "a team's variable is on the device's heap; shrink it"),
    ("OF302", "a team's variable is too large for shared memory; shrink it"),
    ("OF116", "the program could tell how iterations are dealt; declare temporaries inside the loop"),
    ("OF117", "the heap or locks keep the launch small; use local arrays and atomics"),
    ("OF119", "its loops are not fused; -Rpass-missed=ompforge says why"),
];
const OF_WAITING: [(&str, &str); 2] =
    [("OF701", "its launches are not queued, because the host could see the kernel run"), ("OF2", STAYED)];

/// What the program's own images say about their kernels.
#[derive(Default)]
pub struct Adviser {
    remarks: HashMap<String, BTreeSet<String>>,
    kernels: HashMap<String, Kernel>,
}

fn has_device_code(path: &Path) -> bool {
    let has_section = |file| {
        object::File::parse(&ReadCache::new(file)).is_ok_and(|it| it.section_by_name(SECTION).is_some())
    };
    File::open(path).is_ok_and(has_section)
}

impl Adviser {
    pub fn read<'a>(objects: impl Iterator<Item = &'a Path>) -> Adviser {
        let mut adviser = Adviser::default();
        for path in objects.collect::<BTreeSet<_>>().into_iter().filter(|path| has_device_code(path)) {
            for (id, kernel) in missed::in_image(&fs::read(path).unwrap_or_default()) {
                adviser.remarks.entry(kernel.into()).or_default().insert(id.into());
            }
            let kernels = report::read(path, None).unwrap_or_default();
            adviser.kernels.extend(kernels.into_iter().map(|kernel| (kernel.name.clone(), kernel)));
        }
        adviser
    }

    pub fn about(&self, region: &Region) -> Option<Advice> {
        let plain = |text: &str| Some(Advice { remark: None, text: text.into() });
        let repeats = region.count >= FEWEST_REPEATS;
        if region.copy_seconds > region.kernel_seconds {
            return match region.construct {
                Kind::Target if repeats => {
                    plain("it copies for longer than it runs; keep its data on the device with `target data`")
                }
                Kind::EnterData | Kind::ExitData if repeats => {
                    plain("it maps its data again and again; move it out of the loop")
                }
                _ => None,
            };
        }
        let name = region.kernel.as_deref()?;
        let is_waited_for = repeats && region.waiting_seconds > 2.0 * region.cost();
        let about_waiting = self.remark(name, &OF_WAITING).filter(|_| is_waited_for);
        about_waiting
            .or_else(|| self.remark(name, &OF_KERNELS))
            .or_else(|| plain(&self.about_code(name, region)?))
    }

    fn remark(&self, kernel: &str, texts: &[(&str, &str)]) -> Option<Advice> {
        let ids = self.remarks.get(kernel)?;
        texts.iter().find_map(|(start, text)| {
            Some(Advice {
                remark: Some(ids.iter().find(|id| id.starts_with(start))?.clone()),
                text: text.to_string(),
            })
        })
    }

    fn about_code(&self, name: &str, region: &Region) -> Option<String> {
        let (kernel, launch) = (self.kernels.get(name), region.launch?);
        let threads = launch.teams * u64::from(launch.threads);
        if kernel.is_some_and(|kernel| kernel.mode == Mode::Generic) {
            Some("it runs in generic mode; build it with the plugin".into())
        } else if threads < BUSY_THREADS && region.kernel_seconds > LONG_LAUNCH_SECONDS * region.count as f64
        {
            Some(format!("it has only {threads} threads; collapse more loops, or name no number of teams"))
        } else {
            let spills = Some(kernel?.spills).filter(|&spills| spills > 0)?;
            Some(format!("it stores up to {spills} registers to its stack; try --registers"))
        }
    }
}
