//! What is fast on a card. Nothing here can make a permission; it only spends those that it is granted.

mod binding;
mod bodies;
mod guards;
mod kernel;
mod launch;
mod locals;
mod loops;
mod records;
mod reductions;
mod registers;
mod rows;
mod teams;

pub use binding::{TooLittleSharedMemory, bind, shared_budget};
pub use bodies::{brief_iterations, is_light, iterations_in_flight};
pub use guards::guard_whole;
pub use kernel::plan_kernel;
pub use locals::{is_worth_replicating, place_locals, split_at_budget};
pub use records::is_long;
pub use reductions::{RecordTooLarge, choose_helped, plan_reductions};
pub use registers::{revise_registers, with_registers};
