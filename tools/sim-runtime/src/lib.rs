//! The runtime of a simulated program. Each GPU thread is a fiber, and a launch runs on the host
//! thread that asked for it.
//!
//! `host` takes a launch from libomptarget and `scheduler` runs it, with `block` and `warp` deciding
//! who waits for whom. The other exports are called by device code, on a fiber: see `ompforge_sim_abi`.

mod allocations;
mod amd;
mod block;
mod check;
mod crash;
mod dispatch;
mod dynamic_stack;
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
mod registration;
mod scheduler;
mod settings;
mod shared_memory;
mod stacks;
mod thread;
mod variables;
mod warp;
