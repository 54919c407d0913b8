//! Tells the checker what each atomic and fence orders, and among which threads.

use ompforge_sim_abi::Scope;
use ompforge_sim_abi::effect::{ACQUIRES, READS, RELEASES, SEQUENTIAL, WRITES};

use crate::api::{Value, opcode, ordering};
use crate::ir::{self, UNNAMED, number};
use crate::runtime::Runtime;

fn effects_of(order: u32) -> u32 {
    match order {
        ordering::ACQUIRE => ACQUIRES,
        ordering::RELEASE => RELEASES,
        ordering::ACQUIRE_RELEASE => ACQUIRES | RELEASES,
        ordering::SEQUENTIAL => ACQUIRES | RELEASES | SEQUENTIAL,
        _ => 0,
    }
}

/// LLVM 19's C API gives a scope only as part of the instruction's text.
fn scope(instruction: Value) -> Value {
    let text = instruction.text();
    let name = text.split_once(" syncscope(\"").and_then(|(_, rest)| rest.split(['"', '-']).next());
    let scope = match name {
        Some("singlethread") => Scope::Thread,
        Some("wavefront") => Scope::Warp,
        Some("workgroup" | "block" | "cluster") => Scope::Block,
        _ => Scope::Device,
    };
    number(32, scope as u64)
}

pub fn report_fence(runtime: &Runtime, fence: Value) {
    runtime.before(fence);
    runtime.call("check_fence", ir::void(), &[number(32, effects_of(fence.ordering()).into()), scope(fence)]);
}

pub fn report_atomic(runtime: &Runtime, atomic: Value, address: Value, bytes: Value) {
    let builder = runtime.after(atomic);
    let read = |order| number(32, (READS | effects_of(order) & ACQUIRES).into());
    let update = |order| number(32, (READS | WRITES | effects_of(order)).into());
    let effects = match atomic.opcode() {
        opcode::LOAD => read(atomic.ordering()),
        opcode::STORE => number(32, (WRITES | effects_of(atomic.ordering()) & RELEASES).into()),
        opcode::ATOMIC_RMW => update(atomic.ordering()),
        _ => {
            let swapped = builder.extract(atomic, 1, UNNAMED);
            builder.select(
                swapped,
                update(atomic.success_ordering()),
                read(atomic.failure_ordering()),
                UNNAMED,
            )
        }
    };
    runtime.call("check_atomic", ir::void(), &[address, bytes, effects, scope(atomic)]);
}
