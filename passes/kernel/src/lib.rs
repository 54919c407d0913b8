//! Rewrites kernels: `omp-loops`, `omp-reduce`, `omp-team-memory` and `omp-spmd`.
//!
//! `pipeline` reads a kernel, has it planned, and calls the emitters: `loops`, `reduce`, `memory`, `spmd`
//! and `bind`. They follow the plan, share only what is in `team`, and never import each other.

#![forbid(unsafe_code)]

mod bind;
mod extremes;
mod finish;
mod link;
mod loops;
mod memory;
mod module;
mod overlap;
mod pipeline;
mod queueing;
mod races;
mod reduce;
mod runtime_length;
mod spmd;
mod team;
mod twins;

pub use finish::finish;
pub use link::waiting_for_link;
pub use memory::merge_across_objects;
pub use module::{Occasion, PASSES, run};
pub use queueing::prepare_for_queue;
pub use runtime_length::{reject_unsupported, repair_combiners};
pub use twins::make as make_twins;
