//! Stands in for NVIDIA's driver, so that the plugin's host runtime works as it does with a GPU.
//!
//! libomptarget's CPU device calls no driver. `library` makes the calls that its CUDA plugin would, through a
//! table that the host runtime can take over. A stream runs its work as late as it may: when somebody waits.

mod calls;
mod graphs;
pub mod library;
mod pointers;
mod pool;
mod stream;

pub use calls::Shape;
