//! Replays a recorded kernel launch through NVIDIA's driver.
//!
//! libomptarget has a recorder of its own, but in LLVM 19 and 22 it saves where the arguments were on the
//! host's stack instead of their values, and its replay restores no variable. So this works one level down.

pub mod arena;
pub mod driver;
pub mod recording;
mod relocation;

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result};

use arena::Arena;
use driver::{Driver, Handle, call};
use recording::{Launch, Region};
use relocation::{Meaning, Relocation};

/// Up to this many input pointers with two meanings are tried both ways, in every combination.
const MOST_TRIED_BOTH_WAYS: usize = 6;

pub struct Outcome<'a> {
    pub comparisons: Vec<Comparison<'a>>,
    /// How many pointers in the input may be the end of a variable or the start of the next.
    pub doubtful_pointers: usize,
}

/// How one region came out.
pub struct Comparison<'a> {
    pub region: &'a Region,
    /// Bytes that the recorded launch changed.
    pub changed_by_kernel: usize,
    /// Bytes that differ from the recorded output.
    pub different: usize,
    pub first_difference: Option<usize>,
}

impl Outcome<'_> {
    pub fn matches(&self) -> bool {
        self.comparisons.iter().all(|comparison| comparison.different == 0)
    }
}

/// Returns `None` when the recording has no output.
pub fn replay<'a>(launch: &'a Launch, folder: &'a Path, image: &Path) -> Result<Option<Outcome<'a>>> {
    let cannot_load = || format!("cannot load {}", image.display());
    let code = fs::read(image).with_context(cannot_load)?;
    let name = ompforge_abi::symbol::spelling_in(&code, &launch.kernel).to_owned();
    let driver = Driver::load()?;
    driver.open_first_gpu()?;
    call!(driver, cuCtxSetLimit(driver::STACK_LIMIT, launch.stack_limit))?;
    call!(driver, cuCtxSetLimit(driver::HEAP_LIMIT, launch.heap_limit))?;
    let module = driver.load_module(code).with_context(cannot_load)?;
    let kernel = driver.function(module, &name);
    let kernel = kernel.with_context(|| format!("{} has no kernel {}", image.display(), launch.kernel))?;

    let replay = Replay::place(driver, launch, folder, module)?;
    let has_output = folder.join(recording::AFTER).exists();
    let guesses = replay.guess_ends()?;
    let failed = if has_output { "the kernel failed" } else { "the kernel failed, as it did when recorded" };
    replay.launch(kernel, &replay.restore(&guesses)?).context(failed)?;
    if !has_output {
        return Ok(None);
    }
    let outcome = || Ok(Outcome { comparisons: replay.compare()?, doubtful_pointers: guesses.len() });
    let likeliest: Result<Outcome> = outcome();
    if likeliest.as_ref().is_ok_and(|outcome| !outcome.matches()) {
        for flips in 1..1usize << guesses.len().min(MOST_TRIED_BOTH_WAYS) {
            let flipped = |index| index < MOST_TRIED_BOTH_WAYS && flips >> index & 1 == 1;
            let ends: Vec<_> =
                guesses.iter().enumerate().map(|(index, &end)| end != flipped(index)).collect();
            // After a fault the driver runs nothing more.
            if replay.launch(kernel, &replay.restore(&ends)?).is_err() {
                break;
            }
            let other = outcome()?;
            if other.matches() {
                return Ok(Some(other));
            }
        }
    }
    likeliest.map(Some)
}

struct Replay<'a> {
    driver: Driver,
    launch: &'a Launch,
    folder: &'a Path,
    /// Where each region is now. An extracted image lacks the variables that its kernel does not reach.
    addresses: Vec<Option<u64>>,
    relocation: Relocation<'a>,
    /// The address and contents of each variable that the kernel gets as the driver loaded it.
    as_loaded: Vec<(u64, Vec<u8>)>,
}

impl<'a> Replay<'a> {
    fn place(driver: Driver, launch: &'a Launch, folder: &'a Path, module: Handle) -> Result<Self> {
        let mut arena = Arena::reserve(&driver, launch.arena)?;
        let addresses = launch.regions.iter().map(|region| match &region.variable {
            Some(name) => {
                Ok(driver.variable(module, name).filter(|&(_, size)| size == region.size).map(|(at, _)| at))
            }
            None => arena.back(&driver, region.address, region.size).map(|()| Some(region.address)),
        });
        let addresses: Vec<_> = addresses.collect::<Result<_>>()?;
        let regions = || launch.regions.iter().zip(addresses.iter().copied());
        let as_loaded =
            regions().filter_map(|(region, now)| Some((now.filter(|_| region.as_loaded)?, region.size)));
        let as_loaded =
            as_loaded.map(|(now, size)| Ok((now, driver.read(now, size)?))).collect::<Result<_>>()?;
        Ok(Replay { relocation: Relocation::new(regions()), driver, launch, folder, addresses, as_loaded })
    }

    fn regions(&self) -> impl Iterator<Item = (&'a Region, Option<u64>)> {
        self.launch.regions.iter().zip(self.addresses.iter().copied())
    }

    /// Gives `visit` the address and recorded input of each region that is written before the launch.
    fn for_each_input(&self, mut visit: impl FnMut(u64, Vec<u8>) -> Result<()>) -> Result<()> {
        let mut memory = File::open(self.folder.join(recording::BEFORE))?;
        self.regions().try_for_each(|(region, address)| {
            let bytes = next_region(&mut memory, region)?;
            address.filter(|_| !region.as_loaded).map_or(Ok(()), |address| visit(address, bytes))
        })
    }

    /// For each pointer with two meanings, in the arguments and then in memory, whether it seems to be an end.
    fn guess_ends(&self) -> Result<Vec<bool>> {
        let mut pointers = self.launch.arguments.clone();
        self.for_each_input(|_, bytes| {
            let words = bytes.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word));
            pointers.extend(words.filter(|&word| self.relocation.may_be_pointer(word)));
            Ok(())
        })?;
        let doubtful =
            pointers.iter().filter(|&&word| matches!(self.relocation.meaning(word), Meaning::Either { .. }));
        Ok(doubtful.map(|&word| self.relocation.is_likely_an_end(word, &pointers)).collect())
    }

    /// Writes the input and returns the arguments. `ends` is in the order of [`Self::guess_ends`].
    fn restore(&self, ends: &[bool]) -> Result<Vec<u64>> {
        let mut ends = ends.iter();
        let mut relocate = |word| match self.relocation.meaning(word) {
            Meaning::Sure(word) => word,
            either => either.choose(ends.next() == Some(&true)),
        };
        let arguments = self.launch.arguments.iter().copied().map(&mut relocate).collect();
        for (address, bytes) in &self.as_loaded {
            if self.driver.read(*address, bytes.len())? != *bytes {
                self.driver.write(*address, bytes)?;
            }
        }
        self.for_each_input(|address, mut bytes| {
            for word in bytes.as_chunks_mut().0 {
                *word = relocate(u64::from_le_bytes(*word)).to_le_bytes();
            }
            self.driver.write(address, &bytes)
        })?;
        Ok(arguments)
    }

    fn launch(&self, kernel: Handle, arguments: &[u64]) -> Result<()> {
        const MAX_DYNAMIC_SHARED: u32 = 8;
        let &Launch { grid: [gx, gy, gz], block: [bx, by, bz], dynamic_shared, .. } = self.launch;
        let size = self.launch.argument_bytes.min(size_of_val(arguments));
        let extra = [
            driver::PARAMETER_BUFFER,
            arguments.as_ptr() as usize,
            driver::PARAMETER_SIZE,
            &raw const size as usize,
            0,
        ];
        let unused = std::ptr::null_mut();
        call!(self.driver, cuFuncSetAttribute(kernel, MAX_DYNAMIC_SHARED, dynamic_shared as i32))?;
        call!(
            self.driver,
            cuLaunchKernel(kernel, gx, gy, gz, bx, by, bz, dynamic_shared, 0, unused, extra.as_ptr())
        )?;
        self.driver.synchronize()
    }

    fn compare(&self) -> Result<Vec<Comparison<'a>>> {
        let [inputs, outputs] =
            [recording::BEFORE, recording::AFTER].map(|name| File::open(self.folder.join(name)));
        let (mut inputs, mut outputs, mut comparisons) = (inputs?, outputs?, Vec::new());
        for (region, address) in self.regions() {
            let (before, mut expected) =
                (next_region(&mut inputs, region)?, next_region(&mut outputs, region)?);
            let changed_by_kernel = differences(&before, &expected).count();
            if changed_by_kernel == 0 && (region.as_loaded || address.is_none()) {
                continue;
            }
            let actual = address.map_or(Ok(before), |address| self.driver.read(address, region.size))?;
            for (expected, actual) in expected.as_chunks_mut().0.iter_mut().zip(actual.as_chunks().0) {
                let meaning = self.relocation.meaning(u64::from_le_bytes(*expected));
                let is_right = meaning.allows(u64::from_le_bytes(*actual));
                *expected = if is_right { *actual } else { meaning.choose(false).to_le_bytes() };
            }
            let mut wrong = differences(&actual, &expected).peekable();
            let first_difference = wrong.peek().copied();
            comparisons.push(Comparison {
                region,
                changed_by_kernel,
                first_difference,
                different: wrong.count(),
            });
        }
        Ok(comparisons)
    }
}

fn next_region(memory: &mut File, region: &Region) -> Result<Vec<u8>> {
    let mut bytes = vec![0; region.size];
    memory.read_exact(&mut bytes)?;
    Ok(bytes)
}

fn differences(one: &[u8], other: &[u8]) -> impl Iterator<Item = usize> {
    one.iter().zip(other).enumerate().filter(|(_, (one, other))| one != other).map(|(offset, _)| offset)
}
