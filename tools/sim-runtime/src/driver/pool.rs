//! The driver's pools. A checked program gets none, since a pool would keep unmapped blocks alive.
#![allow(non_snake_case)]

use std::collections::BTreeMap;
use std::sync::Mutex;

use super::calls::{cuMemAlloc_v2, give};
use crate::exports::exports;
use crate::registration;
use crate::settings::setting;

const TOTAL_BYTES: usize = 80 << 30;
const NOT_SUPPORTED: i32 = 801;

struct Block {
    /// A pool is its device's number plus one.
    pool: usize,
    bytes: usize,
    is_free: bool,
}

static BLOCKS: Mutex<BTreeMap<u64, Block>> = Mutex::new(BTreeMap::new());

pub fn owner(address: u64) -> usize {
    BLOCKS.lock().unwrap().get(&address).map_or(0, |block| block.pool)
}

exports! {
    fn cuDeviceTotalMem_v2(bytes: *mut usize) -> i32 {
        give(bytes, TOTAL_BYTES)
    }

    fn cuMemGetInfo_v2(free: *mut usize, total: *mut usize) -> i32 {
        give(free, setting("OMPFORGE_SIM_FREE_BYTES").map_or(TOTAL_BYTES, |bytes| bytes as usize));
        give(total, TOTAL_BYTES)
    }

    fn cuMemPoolCreate(pool: *mut usize, properties: &[u32; 4]) -> i32 {
        if registration::is_checked() { NOT_SUPPORTED } else { give(pool, properties[3] as usize + 1) }
    }

    fn cuMemPoolSetAttribute() -> i32 {
        0
    }

    fn cuMemPoolTrimTo() -> i32 {
        0
    }

    /// Its one stream keeps a block's uses in order.
    fn cuMemAllocFromPoolAsync(address: &mut *mut u8, bytes: usize, pool: usize) -> i32 {
        let mut blocks = BLOCKS.lock().unwrap();
        let status = match blocks.iter().find(|(_, block)| block.is_free && block.pool == pool && block.bytes == bytes) {
            Some((&start, _)) => give(address, start as *mut u8),
            None => cuMemAlloc_v2(address, bytes),
        };
        if status == 0 {
            blocks.insert(*address as u64, Block { pool, bytes, is_free: false });
        }
        status
    }

    fn cuMemFreeAsync(address: u64) -> i32 {
        BLOCKS.lock().unwrap().entry(address).and_modify(|block| block.is_free = true);
        0
    }
}
