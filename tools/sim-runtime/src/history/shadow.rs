//! Remembers the latest accesses to each byte, and finds one that races with a new access.
//!
//! Of the many threads that may read or atomically update a byte at once, two are kept: the latest, and
//! the one furthest from it, which is the least likely to be ordered before the next write.

use std::ops::Range;

use ompforge_sim_abi::Scope;
use rustc_hash::FxHashMap;

use super::order::Numbering;

const PAGE_BYTES: u64 = 256;
const WIDEST_CELL_BITS: u32 = 4;
/// About 500 MB. Beyond that all is forgotten, which can hide a race but not invent one.
const MAX_CELLS: usize = 8 << 20;

/// One access. All zeros stands for none.
#[derive(Clone, Copy, Default)]
pub struct Access {
    pub thread: u32,
    /// The low half of the address of its source line.
    pub site: u32,
    time_and_kind: u32,
}

impl Access {
    pub const MAX_TIME: u32 = u32::MAX >> 3;

    /// An access that is not atomic has the scope of its thread.
    pub fn new(thread: u32, time: u32, site: u32, writes: bool, scope: Scope) -> Access {
        Access { thread, site, time_and_kind: time << 3 | u32::from(writes) << 2 | scope as u32 }
    }

    pub fn time(self) -> u32 {
        self.time_and_kind >> 3
    }

    pub fn writes(self) -> bool {
        self.time_and_kind & 4 != 0
    }

    pub fn scope(self) -> Scope {
        [Scope::Thread, Scope::Warp, Scope::Block, Scope::Device][self.time_and_kind as usize & 3]
    }

    fn exists(self) -> bool {
        self.time_and_kind != 0
    }
}

/// A new access, and what its thread knows.
pub struct Visit<F> {
    pub access: Access,
    pub numbering: Numbering,
    pub follows: F,
}

impl<F: Fn(Access) -> bool> Visit<F> {
    fn distance(&self, old: Access) -> Scope {
        self.numbering.distance(old.thread, self.access.thread)
    }

    fn races_with(&self, old: Access) -> bool {
        old.exists() && old.scope().min(self.access.scope()) < self.distance(old) && !(self.follows)(old)
    }

    fn supersedes(&self, old: Access) -> bool {
        !old.exists() || old.thread == self.access.thread || (self.follows)(old)
    }
}

#[derive(Clone, Copy, Default)]
struct Cell {
    write: Access,
    atomic_writes: [Access; 2],
    reads: [Access; 2],
}

impl Cell {
    fn race(&self, visit: &Visit<impl Fn(Access) -> bool>) -> Option<Access> {
        let among = |accesses: &[Access]| accesses.iter().copied().find(|&old| visit.races_with(old));
        among(&[self.write])
            .or_else(|| among(&self.atomic_writes))
            .or_else(|| if visit.access.writes() { among(&self.reads) } else { None })
    }

    fn remember(&mut self, visit: &Visit<impl Fn(Access) -> bool>) {
        let [latest, furthest] = match (visit.access.writes(), visit.access.scope()) {
            (true, Scope::Thread) => return *self = Cell { write: visit.access, ..Cell::default() },
            (true, _) => &mut self.atomic_writes,
            (false, _) => &mut self.reads,
        };
        if !visit.supersedes(*latest)
            && (visit.distance(*latest) >= visit.distance(*furthest) || visit.supersedes(*furthest))
        {
            *furthest = *latest;
        }
        *latest = visit.access;
    }
}

/// Its cells are as wide as its narrowest access so far.
struct Page {
    cell_bits: u32,
    cells: Box<[Cell]>,
    /// The allocation that its last access was found to be in.
    allocation: Range<u64>,
}

impl Page {
    /// Counts new cells in `total`.
    fn cells(&mut self, bytes: Range<u64>, total: &mut usize) -> &mut [Cell] {
        let cell_bits = (bytes.start | bytes.end).trailing_zeros().min(WIDEST_CELL_BITS);
        if cell_bits < self.cell_bits {
            *total += self.split(cell_bits);
        }
        let first = (bytes.start % PAGE_BYTES) >> self.cell_bits;
        &mut self.cells[first as usize..][..((bytes.end - bytes.start) >> self.cell_bits) as usize]
    }

    #[cold]
    fn split(&mut self, cell_bits: u32) -> usize {
        let (count, before) = (PAGE_BYTES as usize >> cell_bits, self.cells.len());
        let old = |index: usize| self.cells.get(index >> (self.cell_bits - cell_bits)).copied();
        self.cells = (0..count).map(|index| old(index).unwrap_or_default()).collect();
        self.cell_bits = cell_bits;
        count - before
    }
}

#[derive(Default)]
pub struct Shadow {
    pages: FxHashMap<u64, Page>,
    cell_count: usize,
}

pub enum Finding<E> {
    Race { address: u64, earlier: Access },
    Outside(E),
}

fn pieces(bytes: Range<u64>) -> impl Iterator<Item = (u64, Range<u64>)> {
    (bytes.start / PAGE_BYTES..bytes.end.div_ceil(PAGE_BYTES))
        .map(move |page| (page, bytes.start.max(page * PAGE_BYTES)..bytes.end.min((page + 1) * PAGE_BYTES)))
}

impl Shadow {
    /// `allocation` gives the bounds around `bytes`, and is asked only when they are not known.
    pub fn visit<E>(
        &mut self,
        bytes: Range<u64>,
        visit: &Visit<impl Fn(Access) -> bool>,
        remember: bool,
        allocation: impl Fn() -> Result<Range<u64>, E>,
    ) -> Result<(), Finding<E>> {
        for (number, piece) in pieces(bytes.clone()) {
            if self.cell_count > MAX_CELLS {
                *self = Shadow::default();
            }
            let fresh = || Page { cell_bits: PAGE_BYTES.ilog2(), cells: Box::default(), allocation: 0..0 };
            let page = self.pages.entry(number).or_insert_with(fresh);
            if bytes.start < page.allocation.start || bytes.end > page.allocation.end {
                page.allocation = allocation().map_err(Finding::Outside)?;
            }
            for cell in page.cells(piece.clone(), &mut self.cell_count) {
                if let Some(earlier) = cell.race(visit) {
                    return Err(Finding::Race { address: piece.start, earlier });
                }
                if remember {
                    cell.remember(visit);
                }
            }
        }
        Ok(())
    }

    pub fn forget(&mut self, bytes: Range<u64>) {
        for (number, piece) in pieces(bytes) {
            if let Some(page) = self.pages.get_mut(&number) {
                page.allocation = 0..0;
                page.cells(piece, &mut self.cell_count).fill(Cell::default());
            }
        }
    }
}
