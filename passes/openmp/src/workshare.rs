//! A worksharing loop, whichever front end wrote it.
//!
//! Iterations are numbered from zero in a 32- or 64-bit counter, whatever the source loop's type, step or
//! depth. Bounds are inclusive.

use crate::Place;
use crate::collapse::Level;
use ompforge_llvm::{Loop, Type, Value};
use ompforge_plan::facts::Among;

/// A `for`, `sections` or `distribute` construct.
pub struct Workshare {
    /// The runtime call that begins it.
    pub start: Value,
    pub among: Among,
    pub place: Place,
    pub schedule: Schedule,
    /// The last iteration of the whole range, if it is known.
    pub last: Option<Value>,
    pub signed: bool,
    /// In a combined construct, the index of the loop among teams whose chunks this one shares out.
    pub within: Option<usize>,
    /// `None` unless there is exactly one loop over its iterations, in a form that can be edited.
    pub body: Option<Body>,
    pub handout: Handout,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Schedule {
    /// The program names none, and the front end has picked chunks of this size.
    Open(Value),
    /// One contiguous share each.
    Blocks,
    /// Chunks of this size, in turn.
    Chunks(Value),
    /// Iterations must run in order.
    Ordered,
}

pub struct Body {
    pub shape: Loop,
    pub counter: Value,
    /// For a chunked schedule, the loop around it that moves on to the next chunk.
    pub chunk_loop: Option<Loop>,
    /// How a collapsed nest takes the counter apart, outermost first.
    pub collapse: Vec<Level>,
}

/// How a thread or a team learns its iterations.
pub enum Handout {
    Slots(Slots),
    Requests(Requests),
    /// The draft has built the loop itself, which counts from zero. `start` is a marker.
    Counted,
}

/// The addresses that the start fills in, once. `lower` and `upper` hold the whole range before.
pub struct Slots {
    pub counter: Type,
    pub is_last: Value,
    pub lower: Value,
    pub upper: Value,
    pub stride: Value,
}

/// Threads ask for one chunk after another.
pub struct Requests {
    /// The whole range.
    pub first: Value,
    pub last: Value,
    /// Whether the program asks for `dynamic` or `guided`, rather than leaving the choice open.
    pub is_dynamic: bool,
    /// Each call that asks, with the addresses that it fills in: whether the chunk is the last, and its bounds.
    pub calls: Vec<(Value, [Value; 3])>,
}

impl Schedule {
    pub fn chunk_size(self) -> Option<Value> {
        match self {
            Schedule::Open(size) | Schedule::Chunks(size) => Some(size),
            Schedule::Blocks | Schedule::Ordered => None,
        }
    }
}
