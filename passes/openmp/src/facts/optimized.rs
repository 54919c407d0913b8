//! What decides the registers of a kernel that LLVM has optimized.

use ompforge_llvm::{Block, Function, Op, Value};
use ompforge_plan::facts::Optimized;
use std::collections::{HashMap, HashSet};

/// A search's step is a few instructions. Longer chains are not followed.
const LONGEST_CHAIN: usize = 64;

pub fn of_optimized(kernel: Function) -> Optimized {
    let searches = kernel.with_op(Op::Load).into_iter().any(decides_its_next_address);
    Optimized { live_registers_in_search: searches.then(|| most_live_registers(kernel)) }
}

/// As in a binary search or a linked list. The other threads are all that can hide such a load's latency.
fn decides_its_next_address(load: Value) -> bool {
    let (mut seen, mut work) = (HashSet::new(), vec![load.operand(0)]);
    while let Some(value) = work.pop().filter(|_| seen.len() < LONGEST_CHAIN) {
        if value == load {
            return true;
        }
        if value.is_instruction() && seen.insert(value) {
            work.extend(value.operands());
        }
    }
    false
}

/// Parameters and constants need none, and conditions have registers of their own.
fn registers(value: Value) -> u32 {
    let needs_none = !value.is_instruction() || value.ty().is_void() || value.ty().int_bits() == Some(1);
    if needs_none || value.has_op(Op::Alloca) {
        0
    } else {
        value.module().size_of(value.ty()).div_ceil(4) as u32
    }
}

/// In the order that LLVM has left. ptxas reorders, and needs a few more for itself.
fn most_live_registers(kernel: Function) -> u32 {
    let live_out = live_at_ends(kernel);
    let most_in = |block: Block| {
        let mut live = live_out.get(&block).cloned().unwrap_or_default();
        let mut count: u32 = live.iter().copied().map(registers).sum();
        let mut most = count;
        for instruction in block.instructions().into_iter().rev().filter(|each| !each.has_op(Op::Phi)) {
            count -= if live.remove(&instruction) { registers(instruction) } else { 0 };
            let inputs = instruction.operands().into_iter().filter(|input| input.is_instruction());
            count += inputs.filter(|&input| live.insert(input)).map(registers).sum::<u32>();
            most = most.max(count);
        }
        most
    };
    kernel.blocks().into_iter().map(most_in).max().unwrap_or(0)
}

fn live_at_ends(kernel: Function) -> HashMap<Block, HashSet<Value>> {
    let mut live: HashMap<Block, HashSet<Value>> = HashMap::new();
    for user in kernel.instructions() {
        let from_other_block = |input: &Value| input.is_instruction() && input.block() != user.block();
        let mut work: Vec<(Value, Block)> = if user.has_op(Op::Phi) {
            user.incoming().into_iter().filter(|(input, _)| input.is_instruction()).collect()
        } else {
            let inputs = user.operands().into_iter().filter(from_other_block);
            inputs
                .flat_map(|input| user.block().predecessors().into_iter().map(move |from| (input, from)))
                .collect()
        };
        while let Some((value, block)) = work.pop() {
            if live.entry(block).or_default().insert(value) && block != value.block() {
                work.extend(block.predecessors().into_iter().map(|from| (value, from)));
            }
        }
    }
    live
}
