//! Every load, store and atomic that is not plainly to the thread's own stack passes through here. This
//! is where addresses are checked and translated, and where threads are preempted.

use std::ptr;

use ompforge_sim_abi::SHARED_WINDOW;

use crate::exports::exports;
use crate::pause::Pause;
use crate::stacks;
use crate::thread::{self, Site, Thread};

const HOST_ADDRESSES: std::ops::Range<u64> = 1 << 16..1 << 47;

pub fn is_shared(address: u64) -> bool {
    address >> 32 == SHARED_WINDOW >> 32
}

pub fn is_private(address: u64) -> bool {
    stacks::contains(address as usize)
}

/// Where a generic address is in host memory.
pub fn translate(thread: &Thread, address: u64, bytes: u64) -> *mut u8 {
    if bytes == 0 {
        return address as *mut u8;
    }
    if is_shared(address) {
        let translated = thread.team.shared.translate(thread.launch(), address as u32, bytes);
        return translated.unwrap_or_else(|problem| thread.fail(&problem));
    }
    if !HOST_ADDRESSES.contains(&address) {
        thread.fail(&format!("illegal memory access at {address:#x}"));
    }
    if is_private(address) && !thread.stack.contains(&(address as usize)) {
        thread.fail("access to another thread's stack, which a GPU thread cannot reach");
    }
    address as *mut u8
}

/// Like `translate`, for an access at which the thread may be preempted.
pub fn reach(thread: &Thread, address: u64, bytes: u64) -> *mut u8 {
    match thread.budget.get() {
        0 => drop(thread.pause(Pause::Preempted)),
        left => thread.budget.set(left - 1),
    }
    thread.polls.addresses_since.update(|sum| sum.wrapping_add(address));
    translate(thread, address, bytes)
}

exports! {
    fn access(address: u64, bytes: u64, site: Site) -> *mut u8 {
        reach(thread::at(site), address, bytes)
    }

    /// Comes between `access` and an atomic or volatile read.
    fn poll(address: *const u8, bytes: u64) {
        let thread = thread::current();
        let mut value = 0u64;
        unsafe { ptr::copy_nonoverlapping(address, (&raw mut value).cast(), bytes.min(8) as usize) };
        let seen = (thread.polls.addresses_since.take(), value);
        if thread.polls.last.replace(seen) == seen {
            thread.launch().stale_polls.update(|count| count + 1);
            thread.pause(Pause::Spinning);
        } else {
            thread.launch().stale_polls.set(0);
        }
    }
}
