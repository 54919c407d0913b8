//! What clang emits for OpenMP offload, read into plain Rust.
//!
//! Passes never edit a [`Kernel`]. They edit a [`Draft`]: a copy with every parallel region and
//! every function that uses the runtime inlined, in which [`Marker`] calls stand for what only the
//! launch decides. A draft either replaces its kernel whole or is thrown away.

#![forbid(unsafe_code)]

mod abi;
mod advice;
mod constant_copies;
mod draft;
mod effects;
mod element_loop;
mod flatten;
mod globalized;
mod identity;
mod indirect;
mod kernel;
mod launch;
mod library;
mod marker;
mod obstacle;
mod program;
mod reduction;
mod regions;
mod runtime;
mod workshare;

pub use advice::{Advice, Grid};
pub use constant_copies::ConstantCopy;
pub use draft::Draft;
pub use effects::Effects;
pub use element_loop::ElementLoop;
pub use globalized::Globalized;
pub use identity::name_kernels_after_configurations;
pub use kernel::{Configuration, Kernel, LaunchCounter, Mode};
pub use launch::{Launch, LaunchField, MapType};
pub use library::{Library, float_extreme};
pub use marker::{Marker, of_arguments_alone};
pub use obstacle::{Obstacle, Refusal};
pub use program::Program;
pub use reduction::{Item, Reduction, combiner_of};
pub use regions::{Place, Region, Regions};
pub use runtime::{Fork, Lock, Runtime};
pub use workshare::{Dispatch, IterationLoop, Schedule, Workshare};
