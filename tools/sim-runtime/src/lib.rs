//! The runtime of a simulated program. Each GPU thread is a fiber, and a launch runs on the host
//! thread that asked for it.
//!
//! `host` takes a launch from libomptarget and `scheduler` runs it, with `block` and `warp` deciding
//! who waits for whom. The other exports are called by device code, on a fiber: see `ompforge_sim_abi`.

mod allocations;
mod amd;
mod block;
mod check;
mod fault;
mod geometry;
mod heap;
mod host;
mod image;
mod imports;
mod launch;
mod limits;
mod math;
mod memory;
mod nvidia;
mod printf;
mod registration;
mod scheduler;
mod stacks;
mod thread;
mod warp;

/// Exports each function under the name by which device code calls it.
macro_rules! exports {
    ($($(#[$doc:meta])* fn $name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)? $body:block)*) => {$(
        $(#[$doc])*
        #[unsafe(export_name = concat!("ompforge_", stringify!($name)))]
        pub extern "C" fn $name($($argument: $type),*) $(-> $result)? $body
    )*};
}
use exports;

/// Reads a number from the environment.
fn setting(name: &str) -> Option<u64> {
    let text = std::env::var(name).ok().filter(|text| !text.is_empty())?;
    let number = text.trim().parse();
    Some(number.unwrap_or_else(|_| fault::stop(&format!("{name} must be a whole number, not '{text}'"))))
}
