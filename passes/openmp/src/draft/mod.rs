//! A working copy of a kernel: how it is made, and what holds of it at each step.

mod allocators;
mod copy;
mod flatten;
mod indirect;
mod scans;
mod taskloops;
mod thread_counts;
mod verify;

pub use copy::{Draft, Remark};
pub use flatten::flatten;
pub use verify::{Progress, verify};
