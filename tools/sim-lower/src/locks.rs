//! Finds the lock of LLVM's OpenMP runtime for NVIDIA, which excludes nobody: it tries again when its
//! compare-and-swap *succeeds*, and goes on when it fails. A checked program gets a lock that works in
//! its place, or every legal `critical` and `omp_set_lock` would race.

use std::collections::HashSet;

use crate::api::{Value, opcode};
use crate::ir::{self, number};
use crate::memory;
use crate::runtime::Runtime;

pub fn repair(runtime: &Runtime, functions: &[Value]) {
    let instructions = functions.iter().flat_map(|function| function.instructions());
    for swap in instructions.filter(|&instruction| retries_on_success(instruction)).collect::<Vec<_>>() {
        let address = memory::generic_address(runtime.before(swap), swap.operand(0));
        runtime.call("take_runtime_lock", ir::void(), &[address]);
        swap.replace_and_erase(ir::record(&[number(32, 1), number(1, 0)]));
    }
}

/// Once inlined, the lock has no name. It is known by its mistake, and by the clock that it waits on.
fn retries_on_success(swap: Value) -> bool {
    if swap.opcode() != opcode::CMPXCHG || swap.operands()[1..] != [number(32, 0), number(32, 1)] {
        return false;
    }
    let branch = swap.block().terminator();
    let is_success = |value: Value| value.ty() == ir::int(1) && swap.users().contains(&value);
    if branch.successor_count() != 2 || !is_success(branch.operand(0)) {
        return false;
    }
    let retries = |other: &Value| other.opcode() == opcode::CMPXCHG && other.operand(0) == swap.operand(0);
    let (mut seen, mut pending, mut waits) = (HashSet::new(), vec![branch.successor(0)], false);
    while let Some(block) = pending.pop() {
        let instructions = block.instructions();
        if !seen.insert(block) || instructions.iter().any(retries) {
            continue;
        }
        if instructions.iter().any(|other| other.is_atomic() || other.opcode() == opcode::RETURN) {
            return false;
        }
        waits |= instructions.iter().any(|other| other.calls("llvm.nvvm.read.ptx.sreg.clock"));
        pending.extend(block.successors());
    }
    waits
}
