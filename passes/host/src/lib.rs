//! The host compile: each launch follows the advice that the device compile left for its kernel.

#![forbid(unsafe_code)]

mod advice;
mod entries;
mod geometry;
mod launch;
mod mailbox;
mod offload;
mod runtime;
mod wait;

pub use advice::{shape_launches, use_mailboxes};
pub use entries::name_kernels_after_configurations;
pub use offload::Offload;
pub use runtime::link_runtime;
pub use wait::{always_spin, poll_before_sleeping};
