//! Lets the runtime work out which lanes are active at an operation that has no member mask.
//!
//! Each such operation, and each call that may lead to one, is bracketed by `enter(position)` and `leave()`.
//! Positions follow the order in which a GPU runs divergent code: both sides of a branch before the join,
//! and a whole loop before its exits. On AMD, lanes also meet at fences, where the OpenMP runtime counts on
//! lockstep, at a compare-and-swap, lest one run ahead and take a lock, and at the end of every iteration of a loop that holds a meeting.

use std::collections::HashSet;

use crate::api::{Block, Value, opcode};
use crate::graph::Graph;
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
            opcode::FENCE | opcode::CMPXCHG => self.amd,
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
            runtime.call("converge", ir::void(), &[]);
        }
        runtime.call("leave", ir::void(), &[]);
    }
}
