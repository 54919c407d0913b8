//! Emits one function's plan, as calls of `runtime/observers.h`.

use super::flow::Plan;
use super::steps::{KEEPS, Span, spans};
use crate::runtime::{self, EXPECT_LAUNCH, RELEASE, TOUCH};
use ompforge_abi::symbol::{Origin, demangle, kernel_of_region_id};
use ompforge_llvm::{Block, Builder, Diagnostic, Function, Location, Op, Value};
use std::collections::HashMap;

/// Among a launch's arguments.
const REGION: usize = 5;

pub fn add(plan: &Plan, copies: &HashMap<Function, Function>) {
    let if_watched = |next: Value, then: &dyn Fn(&Builder)| {
        let b = Builder::before(next);
        b.if_then(runtime::is_watched(&b), then);
    };
    let release = |b: &Builder| _ = runtime::call(b, &RELEASE, &[]);
    report(plan);
    plan.launches
        .iter()
        .for_each(|&(call, keeps)| call.set_operand(KEEPS, call.operand(KEEPS).ty().constant(keeps.into())));
    plan.calls.iter().for_each(|&(call, callee)| call.set_callee(copies[&callee]));
    plan.first_calls.iter().for_each(|&call| _ = runtime::call(&Builder::before(call), &EXPECT_LAUNCH, &[]));
    // Only the edges of branches can be split.
    let place_of = |&(from, to): &(Block, Block)| match from.terminator().op() {
        Some(Op::Invoke | Op::IndirectBr | Op::CallBr) => first_free_place(to),
        _ => from.split_edges(to).terminator(),
    };
    let places: Vec<Value> = plan.releasing_edges.iter().map(place_of).collect();
    places.into_iter().chain(plan.releases.iter().copied()).for_each(|place| if_watched(place, &release));
    for &access in &plan.touches {
        if_watched(access, &|b| {
            for Span { address, bytes, writes } in spans(access) {
                runtime::call(b, &TOUCH, &[address, b.widen(bytes), b.i32(writes.into())]);
            }
        });
    }
}

fn report(plan: &Plan) {
    for &(call, _) in plan.launches.iter().filter(|(call, keeps)| *keeps && !call.operand(KEEPS).is_zero()) {
        // LLVM 19 gives a launch no line of its own.
        let line =
            kernel_of_region_id(&call.operand(REGION).name()).and_then(|kernel| Origin::of(kernel).line);
        let text = format!(
            "the arrays that the region at line {} maps stay on the device for the next one, unless the host touches them",
            line.unwrap_or(0)
        );
        call.function().diagnose(Diagnostic::Made, Location::of(call), "OF705", &text);
    }
    for &obstacle in &plan.obstacles {
        let cause = match obstacle.callee() {
            Some(callee) => format!("'{}' may use them", demangle(&callee.name())),
            None => "the host may use them here".into(),
        };
        let text = format!(
            "a region in this loop copies its arrays in every round unless they are on the device, because {cause}; \
             put `target data` around the loop, and `target update` where the host needs values"
        );
        obstacle.function().diagnose(Diagnostic::Missed, Location::of(obstacle), "OF706", &text);
    }
}

fn first_free_place(block: Block) -> Value {
    let first = block.first_after_phis();
    if first.has_op(Op::LandingPad) { first.next().expect("a terminator") } else { first }
}
