//! The host compile: each launch follows the advice that the device compile left for its kernel.

#![forbid(unsafe_code)]

mod advice;
mod drains;
mod entries;
mod geometry;
mod holds;
mod launch;
mod mailbox;
mod offload;
mod queueing;
mod runtime;
mod sites;
mod strided;
mod tasks;
mod wait;

pub use advice::{shape_launches, use_mailboxes};
pub use entries::name_kernels_after_configurations;
pub use offload::Offload;
pub use queueing::{insert_drains, offer_launches};
pub use runtime::link_runtime;
pub use strided::lower_strided_updates;
pub use wait::{always_spin, install_runtime};
