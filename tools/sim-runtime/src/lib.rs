//! The runtime of a simulated program. Each GPU thread is a fiber, and a launch runs on the host
//! thread that waits for it.
//!
//! `host` takes a launch from libomptarget, `driver` holds it until then, and `scheduler` runs it, with `block` and `warp` deciding
//! who waits for whom. The other exports are called by device code, on a fiber: see `ompforge_sim_abi`.

mod allocations;
mod amd;
mod amd_math;
mod block;
mod check;
mod crash;
mod dispatch;
mod driver;
mod dynamic_memory;
mod dynamic_stack;
mod execution;
mod exports;
mod fault;
mod geometry;
mod heap;
mod history;
mod host;
mod image;
mod imports;
mod launch;
mod limits;
mod math;
mod memory;
mod nvidia;
mod pause;
mod printf;
mod process;
mod registration;
mod scheduler;
mod scratch;
mod settings;
mod shared_memory;
mod stacks;
mod statistics;
mod thread;
mod variables;
mod warp;
