//! NVIDIA's device heap. On AMD the OpenMP device runtime brings its own.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{ptr, slice};

use crate::allocations::{self, Origin};
use crate::check::Checker;
use crate::exports::exports;
use crate::settings::setting;
use crate::thread::{self, Site};

static CAPACITY: LazyLock<u64> = LazyLock::new(|| setting("LIBOMPTARGET_HEAP_SIZE").unwrap_or(8 << 20));
static USED: AtomicUsize = AtomicUsize::new(0);

fn spoil(memory: *mut u8, bytes: usize) {
    thread::current().launch().fill_with_garbage(unsafe { slice::from_raw_parts_mut(memory, bytes) });
}

exports! {
    fn malloc(bytes: usize) -> *mut u8 {
        let grown = |used: usize| used.checked_add(bytes).filter(|&used| used as u64 <= *CAPACITY);
        if USED.fetch_update(Relaxed, Relaxed, grown).is_err() {
            return ptr::null_mut();
        }
        let memory = allocations::allocate(bytes, Origin::Heap);
        if memory.is_null() {
            USED.fetch_sub(bytes, Relaxed);
        } else {
            spoil(memory, bytes);
        }
        memory
    }

    fn free(memory: *mut u8, site: Site) {
        if memory.is_null() {
            return;
        }
        let thread = thread::at(site);
        let Some(allocation) = allocations::starting_at(memory, Origin::Heap) else {
            thread.fail(&format!("free of {memory:p}, which is not an allocation on the device heap"))
        };
        Checker::of(thread).inspect(|checker| checker.free(allocation.range.clone()));
        let bytes = (allocation.range.end - allocation.range.start) as usize;
        USED.fetch_sub(bytes, Relaxed);
        spoil(memory, bytes);
        allocations::free(allocation);
    }
}
