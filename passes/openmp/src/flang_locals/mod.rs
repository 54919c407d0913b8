//! What flang's locals need in each function, before it goes into a draft. [`crate::flang`] has the rest.

mod simd;
mod stack;

pub use simd::merge_lane_copies;
pub use stack::{gather_locals, retype_numbers};
