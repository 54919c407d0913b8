//! Fiber stacks. They are reused, and all lie in one range so that a pointer to one is easy to spot.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, Mutex};

use corosensei::stack::StackPointer;

use crate::fault;

/// Two mappings each must fit Linux's default limit of 65,530.
const MAX_STACKS: usize = 30_000;
/// The odd page keeps the tops of the stacks out of each other's cache sets.
const STRIDE: usize = (1 << 20) + 4096;
/// A GPU thread has at most 512 KiB. Unoptimized CPU frames need some more. The rest is a guard.
const USABLE_BYTES: usize = 768 << 10;

static START: LazyLock<usize> = LazyLock::new(|| {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
    let start =
        unsafe { libc::mmap(std::ptr::null_mut(), MAX_STACKS * STRIDE, libc::PROT_NONE, flags, -1, 0) };
    if start == libc::MAP_FAILED {
        fault::stop("cannot reserve address space for the threads' stacks");
    }
    start as usize
});
static CREATED: AtomicUsize = AtomicUsize::new(0);
static FREE: Mutex<Vec<usize>> = Mutex::new(Vec::new());

pub fn contains(address: usize) -> bool {
    address.wrapping_sub(*START) < MAX_STACKS * STRIDE
}

pub struct Stack {
    index: usize,
}

impl Stack {
    pub fn take() -> Stack {
        let free = FREE.lock().unwrap().pop();
        free.map_or_else(Stack::create, |index| Stack { index })
    }

    fn create() -> Stack {
        let stack = Stack { index: CREATED.fetch_add(1, Ordering::Relaxed) };
        let bottom = (stack.range().end - USABLE_BYTES) as *mut _;
        let access = libc::PROT_READ | libc::PROT_WRITE;
        if stack.index >= MAX_STACKS || unsafe { libc::mprotect(bottom, USABLE_BYTES, access) } != 0 {
            fault::stop(&format!("out of stacks with {} GPU threads alive at once", stack.index));
        }
        stack
    }

    pub fn range(&self) -> Range<usize> {
        let start = *START + self.index * STRIDE;
        start..start + STRIDE
    }
}

impl Drop for Stack {
    fn drop(&mut self) {
        FREE.lock().unwrap().push(self.index);
    }
}

// SAFETY: the range is aligned, has one owner and begins with a guard.
unsafe impl corosensei::stack::Stack for Stack {
    fn base(&self) -> StackPointer {
        StackPointer::new(self.range().end - self.index % 16 * 192).unwrap()
    }

    fn limit(&self) -> StackPointer {
        StackPointer::new(self.range().start).unwrap()
    }
}
