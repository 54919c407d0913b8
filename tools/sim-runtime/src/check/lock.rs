//! Stands in for the lock of LLVM's OpenMP runtime for NVIDIA, which lets every thread in.

use std::io::{self, Write};
use std::sync::Once;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use ompforge_sim_abi::Scope;
use ompforge_sim_abi::effect::{ACQUIRES, READS, WRITES};

use super::check_atomic;
use crate::exports::exports;
use crate::memory;
use crate::thread::{self, Site, Thread};

fn warn(thread: &Thread) {
    static WARNED: Once = Once::new();
    let problem =
        "on a GPU, LLVM's faulty lock for NVIDIA would let this thread in beside another; here it waits";
    WARNED.call_once(|| _ = writeln!(io::stderr(), "ompforge sim: warning: {}", thread.locate(problem)));
}

exports! {
    fn take_runtime_lock(address: u64, site: Site) {
        let thread = thread::at(site);
        loop {
            let lock = memory::reach(thread, address, 4);
            memory::poll(lock, 4);
            if unsafe { AtomicU32::from_ptr(lock.cast()) }.compare_exchange(0, 1, SeqCst, SeqCst).is_ok() {
                return check_atomic(address, 4, READS | WRITES | ACQUIRES, Scope::Device, site);
            }
            warn(thread);
        }
    }
}
