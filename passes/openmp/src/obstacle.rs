//! Why a kernel stays as clang emitted it. Each message names the obstacle and what the user can do.

use ompforge_abi::UnknownShape;
use ompforge_llvm::{Location, Value};

#[derive(Debug, thiserror::Error)]
pub enum Obstacle {
    #[error(
        "{0} is called outside a parallel region and may open one; define it in this file, \
         or build with -foffload-lto"
    )]
    UnknownSequentialCall(String),
    #[error(
        "{0} may use the runtime in a nested region, or one with num_threads or if; define it in this file, \
         or build with -foffload-lto"
    )]
    UnknownCallInNarrowRegion(String),
    #[error("'{0}' needs the device runtime's own state; remove the construct or call from the kernel")]
    UnsupportedRuntimeCall(String),
    #[error(
        "a task needs the device runtime, since it calls an unknown function or a routine that sets something, \
         or has large private variables; define its callees in this file, or shrink those"
    )]
    Task,
    #[error("code outside a parallel region uses GPU intrinsics or inline assembly; move it into the region")]
    SequentialHardwareUse,
    #[error("it would grow past {0} instructions when its regions are inlined; split the kernel")]
    TooLarge(usize),
    #[error("it needs {0}, which is disabled")]
    Disabled(&'static str),
    #[error("{0}")]
    UnknownShape(UnknownShape),
    #[error("the reduction {0}")]
    Reduction(&'static str),
    #[error("{0}")]
    Memory(&'static str),
    #[error("internal fault, please report it: {0}")]
    InvalidDraft(String),
}

#[derive(Debug)]
pub struct Refusal {
    pub obstacle: Obstacle,
    pub location: Location,
}

impl Obstacle {
    pub fn unknown_shape(what: &'static str) -> Obstacle {
        Obstacle::UnknownShape(UnknownShape(what))
    }

    pub fn id(&self) -> &'static str {
        match self {
            Obstacle::UnknownSequentialCall(_) => "OF200",
            Obstacle::UnknownCallInNarrowRegion(_) => "OF201",
            Obstacle::UnsupportedRuntimeCall(_) | Obstacle::Task => "OF202",
            Obstacle::SequentialHardwareUse => "OF203",
            Obstacle::TooLarge(_) => "OF204",
            Obstacle::Disabled(_) => "OF205",
            Obstacle::UnknownShape(_) => UnknownShape::ID,
            Obstacle::Reduction(_) => "OF207",
            Obstacle::Memory(_) => "OF208",
            Obstacle::InvalidDraft(_) => "OF210",
        }
    }

    /// `place` is an instruction or a function.
    pub fn at(self, place: Value) -> Refusal {
        Refusal { obstacle: self, location: Location::of(place) }
    }
}
