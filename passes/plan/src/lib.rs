//! Turns plain facts about a kernel into a plan for its rewrite. It knows nothing of LLVM.
//!
//! [`freedom`] says what is legal, and alone grants permissions. [`cost`] says what is fast on a [`Card`].
//! A [`plan`] holds a permission for each liberty that it takes, so no tuning can take one unasked.

#![forbid(unsafe_code)]

mod card;
pub mod cost;
pub mod facts;
pub mod freedom;
pub mod plan;

pub use card::{Card, InliningTuning, LaunchTuning, LoopTuning, MemoryTuning, ReductionTuning, TeamTuning};
