//! Device memory at addresses that another process can have again, so that recorded pointers stay true.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};

use crate::driver::{Driver, call};

/// Far from where Linux puts programs, libraries and mappings.
const FIRST_BASE: u64 = 0x1000_0000_0000;
const CAPACITY: u64 = 1 << 39;
const PAGE: u64 = 2 << 20;
/// What `cuMemAlloc` promises.
const ALIGNMENT: u64 = 256;

pub struct Arena {
    device: i32,
    base: u64,
    /// Memory backs the addresses up to here. It is never given back.
    end: u64,
    blocks: BTreeMap<u64, usize>,
}

impl Arena {
    pub fn base_for(device: i32) -> u64 {
        FIRST_BASE + u64::from(device.unsigned_abs()) * CAPACITY
    }

    pub fn reserve(driver: &Driver, base: u64) -> Result<Arena> {
        let mut given = 0;
        call!(driver, cuMemAddressReserve(&mut given, CAPACITY as usize, 0, base, 0))?;
        ensure!(given == base, "the driver cannot place device memory at {base:#x}");
        Ok(Arena { device: driver.current_device()?, base, end: base, blocks: BTreeMap::new() })
    }

    /// Each allocation's address and size.
    pub fn blocks(&self) -> impl Iterator<Item = (u64, usize)> {
        self.blocks.iter().map(|(&address, &size)| (address, size))
    }

    /// Takes the first gap that fits. No block starts at the end of another, so a pointer names one block.
    pub fn allocate(&mut self, driver: &Driver, size: usize) -> Result<u64> {
        let mut address = self.base;
        for (start, length) in self.blocks() {
            if start - address > size as u64 {
                break;
            }
            address = (start + length as u64 + 1).next_multiple_of(ALIGNMENT);
        }
        self.back(driver, address, size)?;
        self.blocks.insert(address, size);
        Ok(address)
    }

    pub fn free(&mut self, address: u64) -> bool {
        self.blocks.remove(&address).is_some()
    }

    /// Puts memory behind a range, and all that is below it.
    pub fn back(&mut self, driver: &Driver, address: u64, size: usize) -> Result<()> {
        const PINNED: i32 = 1;
        const ON_DEVICE: i32 = 1;
        const READ_WRITE: i32 = 3;
        let end = address.checked_add(size as u64).filter(|&end| end <= self.base + CAPACITY);
        let end = end.context("the program's device memory exceeds 512 GiB")?.next_multiple_of(PAGE);
        if end <= self.end {
            return Ok(());
        }
        // A `CUmemAllocationProp` and a `CUmemAccessDesc`.
        let properties = [PINNED, 0, ON_DEVICE, self.device, 0, 0, 0, 0];
        let access = [ON_DEVICE, self.device, READ_WRITE];
        let (mut memory, size) = (0, (end - self.end) as usize);
        call!(driver, cuMemCreate(&mut memory, size, properties.as_ptr().cast(), 0))?;
        call!(driver, cuMemMap(self.end, size, 0, memory, 0))?;
        call!(driver, cuMemSetAccess(self.end, size, access.as_ptr().cast(), 1))?;
        self.end = end;
        Ok(())
    }
}
