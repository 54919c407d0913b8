//! The message for a data race.

use ompforge_sim_abi::Scope;

use crate::history::order::Numbering;
use crate::history::shadow::Access;
use crate::launch::Launch;
use crate::memory::is_shared;
use crate::thread::{self, Site};
use crate::variables;

pub fn race(launch: &Launch, numbering: Numbering, address: u64, accesses: [Access; 2]) -> String {
    let memory = if is_shared(address) { "team memory" } else { "global memory" };
    let place = match variables::only_one_at(launch.kernel, address) {
        Some(variable) => format!(", at offset {} of '{}'", address - variable.address, variable.name()),
        None => String::new(),
    };
    let [earlier, later] = accesses.map(|access| describe(launch, numbering, access));
    format!("data race in {memory}{place}\n  in {}\n  {earlier}\n  {later}", launch.kernel.name())
}

fn describe(launch: &Launch, numbering: Numbering, access: Access) -> String {
    let verb = if access.writes() { "write" } else { "read" };
    let kind = match access.scope() {
        Scope::Thread => verb.into(),
        Scope::Warp => format!("atomic {verb} of warp scope"),
        Scope::Block => format!("atomic {verb} of block scope"),
        Scope::Device => format!("atomic {verb}"),
    };
    let (block, index) = (access.thread >> numbering.block_bits, access.thread % (1 << numbering.block_bits));
    format!("{kind} by block {block}, thread {index} at {}", thread::line_at(site(launch, access)))
}

/// A line's text lies in the same image as the kernel's name, which gives the address its upper half.
fn site(launch: &Launch, access: Access) -> Site {
    let name = launch.kernel.name;
    match access.site {
        0 => std::ptr::null(),
        low => name.wrapping_offset(low.wrapping_sub(name as u32) as i32 as isize),
    }
}
