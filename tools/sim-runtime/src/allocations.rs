//! The blocks of device memory. Each has a margin on both sides, and is not reused soon after it is freed,
//! so that a stray access can be told from a good one.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::ptr;
use std::sync::Mutex;

const MAX_QUARANTINED_BYTES: u64 = 16 << 20;

static BLOCKS: Mutex<Blocks> = Mutex::new(Blocks {
    by_margin_start: BTreeMap::new(),
    quarantine: VecDeque::new(),
    quarantined_bytes: 0,
});

struct Blocks {
    by_margin_start: BTreeMap<u64, Allocation>,
    quarantine: VecDeque<Range<u64>>,
    quarantined_bytes: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    /// libomptarget allocated it: for a mapping, `omp_target_alloc` or pinned memory.
    Host,
    Heap,
}

impl Origin {
    fn margin(self) -> u64 {
        if self == Origin::Host { 4096 } else { 64 }
    }
}

#[derive(Clone)]
pub struct Allocation {
    pub range: Range<u64>,
    pub origin: Origin,
    pub freed: bool,
    /// Whether the host may touch it too.
    pub is_pinned: bool,
}

impl Allocation {
    fn with_margins(&self) -> Range<u64> {
        self.range.start - self.origin.margin()..self.range.end + self.origin.margin()
    }
}

pub fn allocate(bytes: usize, origin: Origin) -> *mut u8 {
    let outer = unsafe { libc::malloc(bytes.saturating_add(2 * origin.margin() as usize)) };
    if outer.is_null() {
        return ptr::null_mut();
    }
    let start = outer as u64 + origin.margin();
    let allocation =
        Allocation { range: start..start + bytes as u64, origin, freed: false, is_pinned: false };
    BLOCKS.lock().unwrap().by_margin_start.insert(outer as u64, allocation);
    start as *mut u8
}

/// Returns `memory`.
pub fn pin(memory: *mut u8) -> *mut u8 {
    let outer = (memory as u64).wrapping_sub(Origin::Host.margin());
    BLOCKS.lock().unwrap().by_margin_start.entry(outer).and_modify(|block| block.is_pinned = true);
    memory
}

/// The block that holds `address`, if only in a margin.
pub fn near(address: u64) -> Option<Allocation> {
    let blocks = BLOCKS.lock().unwrap();
    let (_, allocation) = blocks.by_margin_start.range(..=address).next_back()?;
    allocation.with_margins().contains(&address).then(|| allocation.clone())
}

/// The live block that `allocate` returned as `memory`.
pub fn starting_at(memory: *mut u8, origin: Origin) -> Option<Allocation> {
    near(memory as u64)
        .filter(|found| found.range.start == memory as u64 && found.origin == origin && !found.freed)
}

pub fn free(allocation: Allocation) {
    let (mut blocks, outer) = (BLOCKS.lock().unwrap(), allocation.with_margins());
    blocks.by_margin_start.insert(outer.start, Allocation { freed: true, ..allocation });
    blocks.quarantined_bytes += outer.end - outer.start;
    blocks.quarantine.push_back(outer);
    while blocks.quarantined_bytes > MAX_QUARANTINED_BYTES
        && let Some(oldest) = blocks.quarantine.pop_front()
    {
        blocks.quarantined_bytes -= oldest.end - oldest.start;
        blocks.by_margin_start.remove(&oldest.start);
        unsafe { libc::free(oldest.start as *mut _) };
    }
}
