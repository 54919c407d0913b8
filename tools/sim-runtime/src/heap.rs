//! NVIDIA's device heap. On AMD the OpenMP device runtime brings its own.

use std::collections::BTreeMap;
use std::sync::{LazyLock, Mutex};
use std::{ptr, slice};

use crate::thread::{self, Site};
use crate::{exports, setting};

static CAPACITY: LazyLock<u64> = LazyLock::new(|| setting("LIBOMPTARGET_HEAP_SIZE").unwrap_or(8 << 20));
static HEAP: Mutex<Heap> = Mutex::new(Heap { sizes: BTreeMap::new(), used: 0 });

struct Heap {
    sizes: BTreeMap<usize, usize>,
    used: usize,
}

fn spoil(memory: *mut u8, bytes: usize) {
    thread::current().launch().fill_with_garbage(unsafe { slice::from_raw_parts_mut(memory, bytes) });
}

exports! {
    fn malloc(bytes: usize) -> *mut u8 {
        let mut heap = HEAP.lock().unwrap();
        if bytes > *CAPACITY as usize - heap.used {
            return ptr::null_mut();
        }
        let memory = unsafe { libc::malloc(bytes) }.cast::<u8>();
        if !memory.is_null() {
            spoil(memory, bytes);
            heap.used += bytes;
            heap.sizes.insert(memory as usize, bytes);
        }
        memory
    }

    fn free(memory: *mut u8, site: Site) {
        if memory.is_null() {
            return;
        }
        let mut heap = HEAP.lock().unwrap();
        let Some(bytes) = heap.sizes.remove(&(memory as usize)) else {
            thread::at(site).fail(&format!("free of {memory:p}, which is not an allocation on the device heap"))
        };
        heap.used -= bytes;
        spoil(memory, bytes);
        unsafe { libc::free(memory.cast()) };
    }
}
