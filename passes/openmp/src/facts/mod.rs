//! Describes a draft to the plan, as plain data. Each fact takes one walk over the kernel, or over one loop.

mod balance;
mod carried;
mod census;
mod copies;
mod kernel;
mod locals;
mod optimized;
mod regroup;
mod steps;
mod strides;

mod weight;

pub use copies::of_copies;
pub use kernel::of_kernel;
pub use locals::of_locals;
pub use optimized::of_optimized;
pub use weight::heaviest_call;
