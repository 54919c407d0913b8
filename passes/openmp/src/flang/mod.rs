//! The forms in which flang writes each construct, where they differ from clang's.
//!
//! Nothing here asks which front end made a module: a device link may hold the work of both.

pub(crate) mod arrays;
mod barriers;
mod collapse;
mod counters;
pub mod descriptors;
mod loops;
mod neighbours;
mod nest;
mod nesting;
mod polynomial;

pub(crate) use barriers::drop_needless_barriers;
pub(crate) use collapse::divide_outermost_first;
pub(crate) use counters::give_counters_to_threads;
pub(crate) use loops::{drop_empty_loops, has_callback_loops, has_locks, open_loop, read_loops};
pub(crate) use neighbours::step_to_neighbours;
pub(crate) use nesting::drop_nested_enclosures;
