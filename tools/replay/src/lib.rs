//! Replays a recorded kernel launch through NVIDIA's driver.
//!
//! libomptarget has a recorder of its own, but in LLVM 19 and 22 it saves where the arguments were on the
//! host's stack instead of their values, and its replay restores no variable. So this works one level down.

pub mod arena;
pub mod driver;
pub mod recording;

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result};

use arena::Arena;
use driver::{Driver, Handle, call};
use recording::{Launch, Region};

/// How one region came out.
pub struct Comparison<'a> {
    pub region: &'a Region,
    /// Bytes that the recorded launch changed.
    pub changed_by_kernel: usize,
    /// Bytes that differ from the recorded output.
    pub different: usize,
    pub first_difference: Option<usize>,
}

/// Returns `None` when the recording has no output.
pub fn replay<'a>(launch: &'a Launch, folder: &Path, image: &Path) -> Result<Option<Vec<Comparison<'a>>>> {
    let cannot_load = || format!("cannot load {}", image.display());
    let code = fs::read(image).with_context(cannot_load)?;
    let driver = Driver::load()?;
    driver.open_first_gpu()?;
    call!(driver, cuCtxSetLimit(driver::STACK_LIMIT, launch.stack_limit))?;
    call!(driver, cuCtxSetLimit(driver::HEAP_LIMIT, launch.heap_limit))?;
    let module = driver.load_module(code).with_context(cannot_load)?;
    let kernel = driver.function(module, &launch.kernel);
    let kernel = kernel.with_context(|| format!("{} has no kernel {}", image.display(), launch.kernel))?;

    let replay = Replay::place(driver, launch, module)?;
    replay.restore(File::open(folder.join(recording::BEFORE))?)?;
    let (has_output, result) = (folder.join(recording::AFTER).exists(), replay.launch(kernel));
    result.context(if has_output {
        "the kernel failed"
    } else {
        "the kernel failed, as it did when recorded"
    })?;
    has_output.then(|| replay.compare(folder)).transpose()
}

struct Replay<'a> {
    driver: Driver,
    launch: &'a Launch,
    /// Where each region is now. An extracted image lacks the variables that its kernel does not reach.
    addresses: Vec<Option<u64>>,
}

impl<'a> Replay<'a> {
    fn place(driver: Driver, launch: &'a Launch, module: Handle) -> Result<Self> {
        let mut arena = Arena::reserve(&driver, launch.arena)?;
        let addresses = launch.regions.iter().map(|region| match &region.variable {
            Some(name) => {
                Ok(driver.variable(module, name).filter(|&(_, size)| size == region.size).map(|(at, _)| at))
            }
            None => arena.back(&driver, region.address, region.size).map(|()| Some(region.address)),
        });
        let addresses = addresses.collect::<Result<_>>()?;
        Ok(Replay { driver, launch, addresses })
    }

    fn regions(&self) -> impl Iterator<Item = (&'a Region, Option<u64>)> {
        self.launch.regions.iter().zip(self.addresses.iter().copied())
    }

    /// The driver chooses where variables go, so a word that pointed into one moves with it.
    fn relocator(&self) -> impl Fn(u64) -> u64 {
        let placed = self.regions().filter_map(|(region, now)| Some((region, now?)));
        let moved: Vec<_> = placed.filter(|&(region, now)| now != region.address).collect();
        let lowest = moved.iter().map(|(region, _)| region.address).min().unwrap_or(u64::MAX);
        let highest = moved.iter().map(|(region, _)| region.address + region.size as u64).max().unwrap_or(0);
        move |word| {
            let owner = (lowest..highest)
                .contains(&word)
                .then(|| moved.iter().find(|(region, _)| region.contains(word)));
            owner.flatten().map_or(word, |(region, now)| now + (word - region.address))
        }
    }

    /// Reads the next region of a memory file.
    fn recorded(&self, memory: &mut File, region: &Region) -> Result<Vec<u8>> {
        let (mut bytes, relocate) = (vec![0; region.size], self.relocator());
        memory.read_exact(&mut bytes)?;
        for word in bytes.as_chunks_mut().0 {
            *word = relocate(u64::from_le_bytes(*word)).to_le_bytes();
        }
        Ok(bytes)
    }

    fn restore(&self, mut memory: File) -> Result<()> {
        for (region, address) in self.regions() {
            let bytes = self.recorded(&mut memory, region)?;
            if let Some(address) = address.filter(|_| !region.as_loaded) {
                self.driver.write(address, &bytes)?;
            }
        }
        Ok(())
    }

    fn launch(&self, kernel: Handle) -> Result<()> {
        const MAX_DYNAMIC_SHARED: u32 = 8;
        let &Launch { grid: [gx, gy, gz], block: [bx, by, bz], dynamic_shared, .. } = self.launch;
        let arguments: Vec<u64> = self.launch.arguments.iter().copied().map(self.relocator()).collect();
        let size = self.launch.argument_bytes.min(size_of_val(&*arguments));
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

    fn compare(&self, folder: &Path) -> Result<Vec<Comparison<'a>>> {
        let [inputs, outputs] =
            [recording::BEFORE, recording::AFTER].map(|name| File::open(folder.join(name)));
        let (mut inputs, mut outputs, mut comparisons) = (inputs?, outputs?, Vec::new());
        for (region, address) in self.regions() {
            let (before, expected) =
                (self.recorded(&mut inputs, region)?, self.recorded(&mut outputs, region)?);
            let changed_by_kernel = differences(&before, &expected).count();
            if changed_by_kernel == 0 && (region.as_loaded || address.is_none()) {
                continue;
            }
            let actual = address.map_or(Ok(before), |address| self.driver.read(address, region.size))?;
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

fn differences(one: &[u8], other: &[u8]) -> impl Iterator<Item = usize> {
    one.iter().zip(other).enumerate().filter(|(_, (one, other))| one != other).map(|(offset, _)| offset)
}
