//! Counts the stack that the code takes on a GPU. Only its locals count, not what a back end would spill.

use std::collections::{HashMap, HashSet};

use crate::api::{Block, Module, Value, opcode};
use crate::graph::Graph;
use crate::ir::{self, number};
use crate::runtime::Runtime;

struct Frame {
    bytes: u64,
    /// The locals whose size or number is known only at run time.
    dynamic: Vec<Value>,
    callees: Vec<Value>,
    calls_pointer: bool,
}

pub struct Frames {
    /// In the module's order, so that a build always gives the same code.
    functions: Vec<Value>,
    frames: HashMap<Value, Frame>,
}

impl Frames {
    pub fn measure(module: Module, functions: &[Value]) -> Frames {
        let frames = functions.iter().map(|&function| (function, frame(module, function))).collect();
        Frames { functions: functions.into(), frames }
    }

    /// The deepest chain of direct calls from `function` that enters none twice.
    pub fn depth(&self, function: Value) -> u64 {
        self.depth_with(function, &mut HashMap::new())
    }

    fn depth_with(&self, function: Value, known: &mut HashMap<Value, u64>) -> u64 {
        if let Some(&depth) = known.get(&function) {
            return depth;
        }
        known.insert(function, 0);
        let frame = &self.frames[&function];
        let below = frame.callees.iter().map(|&callee| self.depth_with(callee, known)).max().unwrap_or(0);
        known.insert(function, frame.bytes.saturating_add(below));
        known[&function]
    }

    fn may_recurse(&self, function: Value, address_taken: &[Value]) -> bool {
        let (mut seen, mut pending) = (HashSet::new(), vec![function]);
        while let Some(frame) = pending.pop().map(|caller| &self.frames[&caller]) {
            let callees = frame.callees.iter().chain(if frame.calls_pointer { address_taken } else { &[] });
            pending.extend(callees.filter(|&&callee| seen.insert(callee)));
        }
        seen.contains(&function)
    }

    /// Tells the runtime of the stack that only a run can count.
    pub fn track_growth(&self, runtime: &Runtime) {
        let mut address_taken = self.functions.clone();
        address_taken.retain(|function| function.has_address_taken());
        for (id, &function) in (1..).zip(&self.functions) {
            let frame = &self.frames[&function];
            if !frame.dynamic.is_empty() || frame.bytes > 0 && self.may_recurse(function, &address_taken) {
                track(runtime, function, frame, id);
            }
        }
    }
}

fn track(runtime: &Runtime, function: Value, frame: &Frame, id: u64) {
    let instructions = function.instructions();
    let grow = |address, bytes, id| runtime.call("grow_stack", ir::void(), &[address, bytes, number(64, id)]);
    let first_with_line = instructions.iter().copied().find(|instruction| instruction.line() != 0);
    runtime.before_at_line_of(instructions[0], first_with_line);
    let top = runtime.call_external("llvm.frameaddress.p0", ir::pointer(), &[number(32, 0)]);
    grow(top, number(64, frame.bytes), id);
    for &local in &frame.dynamic {
        let builder = runtime.after(local);
        let element = number(64, runtime.module.layout().allocated_bytes(local.allocated_type()));
        let bytes = builder.apply(opcode::MUL, builder.to_int(local.operand(0), 64), element);
        grow(builder.to_int(local, 64), bytes, 0);
    }
    for instruction in instructions {
        let restores = instruction.calls("llvm.stackrestore");
        if restores || instruction.opcode() == opcode::RETURN {
            let address =
                runtime.before(instruction).to_int(if restores { instruction.operand(0) } else { top }, 64);
            runtime.call("shrink_stack", ir::void(), &[address]);
        } else if instruction.opcode() == opcode::CALL {
            instruction.set_tail_call(0);
        }
    }
}

fn frame(module: Module, function: Value) -> Frame {
    let (entry, instructions) = (function.blocks()[0], function.instructions());
    let locals = instructions.iter().copied().filter(|instruction| instruction.opcode() == opcode::ALLOCA);
    let (fixed, dynamic): (Vec<_>, Vec<_>) =
        locals.partition(|local| local.block() == entry && local.operand(0).as_integer().is_some());
    let bytes = |local: Value| {
        module.layout().allocated_bytes(local.allocated_type()).saturating_mul(local.operand(0).as_number())
    };
    let sizes = fixed.into_iter().map(|local| (local, bytes(local))).collect();
    let callees: Vec<_> = instructions.into_iter().filter_map(Value::as_call).map(Value::callee).collect();
    Frame {
        bytes: most_live_bytes(function, &sizes),
        dynamic,
        calls_pointer: callees.iter().any(|callee| callee.as_function().or(callee.as_inline_asm()).is_none()),
        callees: callees
            .into_iter()
            .filter_map(Value::as_function)
            .filter(|callee| callee.is_defined())
            .collect(),
    }
}

/// Locals whose lifetimes do not overlap share their place.
fn most_live_bytes(function: Value, sizes: &HashMap<Value, u64>) -> u64 {
    let marked = |call: Value, marker| call.calls(marker).then(|| call.arguments().pop()?.local()).flatten();
    let total = |locals: &HashSet<Value>| {
        locals.iter().filter_map(|local| sizes.get(local)).fold(0u64, |sum, &bytes| sum.saturating_add(bytes))
    };
    let (mut live_at, mut started, mut most) = (HashMap::<Block, HashSet<Value>>::new(), HashSet::new(), 0);
    for block in Graph::of(function).blocks {
        let mut live = live_at.remove(&block).unwrap_or_default();
        for instruction in block.instructions() {
            if let Some(local) = marked(instruction, "llvm.lifetime.start") {
                started.insert(local);
                live.insert(local);
                most = most.max(total(&live));
            } else if let Some(local) = marked(instruction, "llvm.lifetime.end") {
                live.remove(&local);
            }
        }
        block.successors().into_iter().for_each(|next| live_at.entry(next).or_default().extend(&live));
    }
    total(&sizes.keys().copied().filter(|local| !started.contains(local)).collect()).saturating_add(most)
}
