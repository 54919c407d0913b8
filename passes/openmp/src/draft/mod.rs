//! A working copy of a kernel: how it is made, and what holds of it at each step.

mod copy;
mod flatten;
mod indirect;
mod verify;

pub use copy::Draft;
pub use flatten::flatten;
pub use verify::{Progress, verify};
