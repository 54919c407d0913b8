//! Lets the runtime work out which lanes are active at an operation that has no member mask.
//!
//! Each such operation, and each call that may lead to one, is bracketed by `enter(position)` and `leave()`.
//! Positions follow the order in which a GPU runs divergent code: both sides of a branch before the join,
//! and a whole loop before its exits. On AMD, lanes also meet at fences, where the OpenMP runtime counts on
//! lockstep, and at the end of every iteration of a loop that holds a meeting.

use std::collections::{HashMap, HashSet};

use crate::api::{Block, Value, opcode};
use crate::ir::{self, number};
use crate::runtime::Runtime;

const MEETINGS: [&str; 7] = [
    "llvm.nvvm.activemask",
    "llvm.amdgcn.ballot",
    "llvm.amdgcn.ds.bpermute",
    "llvm.amdgcn.readfirstlane",
    "llvm.amdgcn.readlane",
    "llvm.amdgcn.s.barrier",
    "llvm.amdgcn.wave.barrier",
];

struct Meetings {
    amd: bool,
    functions: HashSet<Value>,
}

impl Meetings {
    fn find(module_functions: &[Value], defined: &[Value], amd: bool) -> Meetings {
        let named = |function: &&Value| MEETINGS.iter().any(|name| function.name().starts_with(name));
        let mut meetings =
            Meetings { amd, functions: module_functions.iter().filter(named).copied().collect() };
        while !meetings.functions.is_empty() || amd {
            let unmarked = defined.iter().filter(|function| !meetings.functions.contains(function));
            let more: Vec<_> = unmarked.filter(|function| meetings.in_any(&function.blocks())).collect();
            if more.is_empty() {
                break;
            }
            meetings.functions.extend(more);
        }
        meetings
    }

    fn at(&self, instruction: Value) -> bool {
        match instruction.opcode() {
            opcode::FENCE => self.amd,
            opcode::CALL => match instruction.callee().as_function() {
                Some(function) => self.functions.contains(&function),
                None => instruction.callee().as_inline_asm().is_none(),
            },
            _ => false,
        }
    }

    fn in_any(&self, blocks: &[Block]) -> bool {
        blocks.iter().flat_map(|block| block.instructions()).any(|instruction| self.at(instruction))
    }
}

pub fn mark_positions(runtime: &Runtime, functions: &[Value], amd: bool) {
    let meetings = Meetings::find(&runtime.module.functions(), functions, amd);
    let mut places = Vec::new();
    for function in functions.iter().filter(|function| meetings.functions.contains(function)) {
        let graph = Graph::of(*function);
        let loops = graph.loops();
        let ends_iteration =
            |block| amd && loops.iter().any(|body| body.last() == Some(&block) && meetings.in_any(body));
        for block in graph.execution_order(&loops) {
            places.extend(block.instructions().into_iter().filter(|&instruction| meetings.at(instruction)));
            places.extend(ends_iteration(block).then(|| block.terminator()));
        }
    }
    for (position, place) in (0..).zip(places) {
        runtime.before(place);
        runtime.call("enter", ir::void(), &[number(32, position)]);
        if place.opcode() == opcode::CALL {
            place.set_tail_call(0);
            runtime.before(place.next_instruction().expect("a call is no terminator"));
        } else {
            runtime.call("amdgcn_wave_barrier", ir::void(), &[]);
        }
        runtime.call("leave", ir::void(), &[]);
    }
}

/// A function's blocks in reverse post-order.
struct Graph {
    blocks: Vec<Block>,
    rank: HashMap<Block, usize>,
}

impl Graph {
    fn of(function: Value) -> Graph {
        let entry = function.blocks()[0];
        let (mut blocks, mut seen) = (Vec::new(), HashSet::from([entry]));
        let mut path = vec![(entry, entry.successors())];
        while let Some((block, unvisited)) = path.last_mut() {
            match unvisited.pop() {
                Some(next) => path.extend(seen.insert(next).then(|| (next, next.successors()))),
                None => {
                    blocks.push(*block);
                    path.pop();
                }
            }
        }
        blocks.reverse();
        Graph { rank: blocks.iter().copied().zip(0..).collect(), blocks }
    }

    /// Each loop's blocks from header to latch, outer loops first.
    fn loops(&self) -> Vec<Vec<Block>> {
        let mut loops = Vec::new();
        for &latch in &self.blocks {
            let headers = latch.successors().into_iter().filter(|next| self.rank[next] <= self.rank[&latch]);
            loops.extend(headers.map(|header| self.body(header, latch)));
        }
        loops.sort_by_key(|body| self.rank[&body[0]]);
        loops
    }

    fn body(&self, header: Block, latch: Block) -> Vec<Block> {
        let mut body = HashSet::from([header, latch]);
        let candidates = &self.blocks[self.rank[&header]..];
        loop {
            let size = body.len();
            for block in candidates.iter().rev() {
                if block.successors().iter().any(|next| *next != header && body.contains(next)) {
                    body.insert(*block);
                }
            }
            if body.len() == size {
                let others =
                    candidates.iter().copied().filter(|block| *block != latch && body.contains(block));
                return others.chain([latch]).collect();
            }
        }
    }

    /// Reverse post-order, but with each loop's blocks together.
    fn execution_order(&self, loops: &[Vec<Block>]) -> Vec<Block> {
        let mut order = self.blocks.clone();
        order.sort_by_cached_key(|block| {
            let headers = loops.iter().filter(|body| body.contains(block)).map(|body| &body[0]);
            headers.chain([block]).map(|block| self.rank[block]).collect::<Vec<_>>()
        });
        order
    }
}
