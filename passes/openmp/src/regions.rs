//! Which parallel region each block of a draft lies in.

use crate::Marker;
use ompforge_llvm::{Block, Builder, Function, Op, Value};
use std::collections::HashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Region {
    pub enter: Value,
}

impl Region {
    pub fn width(self) -> Value {
        self.enter.operand(0)
    }

    /// The value of a `num_threads` clause, if nothing else narrows the region. Zero asks for the whole team.
    pub fn requested_threads(self) -> Option<Value> {
        let width = self.width();
        let guarded = width.has_op(Op::Select) && Marker::Size.is(width.operand(1));
        let least = if guarded { width.operand(2) } else { width };
        let [left, right] = least.callee_starts_with("llvm.umin").then(|| least.arguments())?[..] else {
            return None;
        };
        [(left, right), (right, left)]
            .into_iter()
            .find(|&(_, size)| Marker::Size.is(size))
            .map(|(request, _)| request)
    }

    /// Only before any of its constructs is lowered.
    pub fn set_width(self, width: Value) {
        self.enter.set_operand(0, width);
    }

    pub fn has_whole_team(self) -> bool {
        Marker::Size.is(self.width())
    }
}

/// Where an instruction runs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Place {
    /// The number of parallel regions around it.
    pub level: u32,
    /// The outermost of them. Inner ones run on one thread.
    pub region: Option<Region>,
}

impl Place {
    pub const SEQUENTIAL: Place = Place { level: 0, region: None };

    /// Where control is once it has gone from here into `block`.
    pub(crate) fn at_start_of(self, block: Block) -> Place {
        match self.level {
            _ if !Marker::Leave.is(block.first_after_phis()) => self,
            ..=1 => Place::SEQUENTIAL,
            level => Place { level: level - 1, ..self },
        }
    }

    /// Where control is once it has left `block`, which lies here.
    pub(crate) fn at_end_of(self, block: Block) -> Place {
        let enter = block.terminator().previous().filter(|&last| Marker::Enter.is(last));
        enter.map_or(self, |enter| Place {
            level: self.level + 1,
            region: self.region.or(Some(Region { enter })),
        })
    }

    /// The region whose threads share work here, if there can be several.
    pub fn active_region(self) -> Option<Region> {
        self.region.filter(|_| self.level == 1)
    }

    /// The thread's number and the number of threads in the innermost region.
    pub fn thread_and_width(self, b: &Builder) -> (Value, Value) {
        self.active_region()
            .map_or_else(|| (b.i32(0), b.i32(1)), |region| (Marker::Thread.get(b), region.width()))
    }
}

/// Good until a block is split.
pub struct Regions {
    places: HashMap<Block, Place>,
    /// The outermost regions, each with its blocks.
    pub outermost: Vec<(Region, Vec<Block>)>,
}

impl Regions {
    pub fn of(function: Function) -> Regions {
        let mut regions = Regions { places: HashMap::new(), outermost: Vec::new() };
        let mut numbers: HashMap<Region, usize> = HashMap::new();
        let mut pending = vec![(function.entry(), Place::SEQUENTIAL)];
        while let Some((block, mut place)) = pending.pop() {
            if regions.places.contains_key(&block) {
                continue;
            }
            place = place.at_start_of(block);
            regions.places.insert(block, place);
            if let Some(region) = place.region {
                regions.outermost[numbers[&region]].1.push(block);
            }
            let next = place.at_end_of(block);
            if let (None, Some(region)) = (place.region, next.region) {
                numbers.insert(region, regions.outermost.len());
                regions.outermost.push((region, Vec::new()));
            }
            pending.extend(block.successors().into_iter().rev().map(|successor| (successor, next)));
        }
        regions
    }

    pub fn place(&self, instruction: Value) -> Place {
        self.place_of_block(instruction.block())
    }

    /// Unreachable blocks count as sequential.
    pub fn place_of_block(&self, block: Block) -> Place {
        self.places.get(&block).copied().unwrap_or(Place::SEQUENTIAL)
    }

    pub fn parallel_blocks(&self) -> impl Iterator<Item = Block> {
        self.outermost.iter().flat_map(|(_, blocks)| blocks).copied()
    }

    /// In the function's order.
    pub fn sequential_blocks(&self, function: Function) -> impl Iterator<Item = Block> {
        function.blocks().into_iter().filter(|&block| self.place_of_block(block).level == 0)
    }

    pub fn is_sequential(&self, instruction: Value) -> bool {
        self.place(instruction).level == 0
    }
}
