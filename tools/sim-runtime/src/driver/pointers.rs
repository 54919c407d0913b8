//! What the driver knows about an address.
#![allow(non_snake_case)]

use super::calls::{give, memory_type};
use super::pool;
use crate::allocations;
use crate::exports::exports;

const MEMORY_TYPE: i32 = 2;
const RANGE_START: i32 = 11;
const RANGE_SIZE: i32 = 12;
const MEMORY_POOL: i32 = 17;

exports! {
    fn cuPointerGetAttributes(count: u32, attributes: *const i32, values: *const *mut u32, address: u64) -> i32 {
        for index in 0..count as usize {
            let (attribute, value) = unsafe { (*attributes.add(index), *values.add(index)) };
            match attribute {
                MEMORY_TYPE => give(value, memory_type(address)),
                RANGE_START => give(value.cast(), allocations::near(address).filter(|block| block.range.contains(&address)).map_or(0, |block| block.range.start)),
                RANGE_SIZE => give(value.cast(), allocations::near(address).map_or(0, |block| block.range.end - block.range.start)),
                MEMORY_POOL => give(value.cast(), pool::owner(address)),
                _ => give(value, 0),
            };
        }
        0
    }
}
