//! What a front end emits for OpenMP offload, read into plain Rust.
//!
//! Passes never edit a [`Kernel`]. They edit a [`Draft`]: a copy with every parallel region and
//! every function that uses the runtime inlined, in which [`Marker`] calls stand for what only the
//! launch decides. A draft either replaces its kernel whole or is thrown away.
//!
//! A [`Model`] says where a draft's constructs are, for the emitters. [`facts`] says what they are like, for
//! the plan.

#![forbid(unsafe_code)]

mod arrays;
mod chore;
mod clang;
pub mod collapse;
mod combiner;
mod constant_copies;
mod constant_start;
mod copies;
mod draft;
mod effects;
pub mod facts;
mod field;
mod flang;
mod flang_locals;
mod globalized;
mod kernel;
mod library;
mod marker;
mod model;
mod observer;
mod obstacle;
mod overwrites;
mod program;
mod reach;
mod regions;
mod rows;
pub mod runtime;
mod scan;
pub mod shelter;
mod task_runner;
mod team_object;
mod tidy;
mod update;
mod workshare;

pub use arrays::{Array, Updates};
pub use chore::Chore;
pub use clang::{ElementLoop, Fork, Item, Reduction, Task, Taskloop, combiner_of, protect_scans};
pub use combiner::combiner_without;
pub use constant_copies::ConstantCopy;
pub use constant_start::ConstantStart;
pub use copies::Copies;
pub use draft::{Draft, Progress, Remark, flatten, verify};
pub use effects::Effects;
pub use field::{Field, load_fields};
pub use flang::descriptors;
pub use globalized::Globalized;
pub use kernel::{Kernel, LaunchCounter};
pub use library::Library;
pub use marker::{Marker, of_arguments_alone};
pub use model::Model;
pub use observer::Observer;
pub use obstacle::{Obstacle, Refusal};
pub use overwrites::overwritten;
pub use program::Program;
pub use reach::{Reach, is_programs_data, origins};
pub use regions::{Place, Region, Regions};
pub use rows::{Accumulator, Row};
pub use scan::Scan;
pub use task_runner::{TaskItem, TaskRunner};
pub use team_object::is_team_object;
pub use update::{Operator, Order, Update};
pub use workshare::{Body, Handout, Requests, Schedule, Slots, Workshare};
