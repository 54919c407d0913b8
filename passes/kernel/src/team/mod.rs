//! What the emitters share while they rewrite one draft: team memory, ways to wait, and remarks.

mod frame;
mod locals;
mod scratch;
mod shuffle;
mod state;
mod sync;
pub mod unrolling;

pub use frame::Frame;
pub use locals::{accumulates, first_use, move_to_slot};
pub use scratch::{ScratchMemory, Share};
pub use shuffle::shuffle_down;
pub use state::Rewrite;
