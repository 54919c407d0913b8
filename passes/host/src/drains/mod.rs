//! Drains the queue before whatever could tell that a kernel has not ended.
//!
//! Real programs have each kernel in its own function and file, so work stays queued across calls and returns
//! between *aware* functions: those that this step has seen. Every check hangs on one variable, which is zero in a
//! program that is not launching. It runs after the optimizer, which has inlined most calls by then.

mod callees;
mod checks;
mod flow;
mod markers;
mod observers;

pub use callees::is_trusted;
pub use checks::is_fallback;
pub use observers::Meaning;

use callees::{Callees, gets_marker, is_one_of_many};
use flow::{Flow, Queued};
use ompforge_llvm::{Function, Module, Op, Value};

pub fn insert(module: Module) {
    let callees = Callees::read(module);
    let functions: Vec<Function> =
        module.functions().into_iter().filter(|each| !each.is_declaration()).collect();
    // What is not aware is entered with nothing queued, and needs checks only to queue work of its own.
    let is_checked = |function: &Function| {
        !is_one_of_many(*function) || callees.is_aware(*function) || callees.launches(*function)
    };
    let flow = |function: Function| {
        let at_entry = if callees.is_aware(function) { Queued::ByCaller } else { Queued::Nothing };
        let launches = |call: Value| call.callee().is_some_and(|callee| callees.launches(callee));
        (function, Flow::of(function, at_entry, &callees.steps(function), launches))
    };
    let flows: Vec<_> = functions
        .iter()
        .copied()
        .filter(is_checked)
        .filter(|each| !each.has_flag("naked"))
        .map(flow)
        .collect();
    functions.iter().copied().filter(|&each| gets_marker(each)).for_each(markers::define);
    flows.into_iter().for_each(|(function, flow)| checks::add(function, &flow));
}

/// The linker may pick a stock copy of a template or an inline function, so callers here get a copy of their own.
pub fn copy_inline_launchers(module: Module) {
    let callees = Callees::read(module);
    // A table of labels would lead a copy back into the original.
    let can_copy = |function: Function| function.with_op(Op::IndirectBr).is_empty();
    let is_wanted =
        |&function: &Function| is_one_of_many(function) && callees.launches(function) && can_copy(function);
    let direct_calls = |function: Function| {
        function
            .value()
            .users()
            .into_iter()
            .filter(move |user| user.is_call() && user.called_value() == function.value())
    };
    let originals =
        module.functions().into_iter().filter(is_wanted).filter(|&each| direct_calls(each).next().is_some());
    let copies: Vec<_> = originals.map(|original| (original, original.duplicate())).collect();
    for &(original, copy) in &copies {
        direct_calls(original).for_each(|call| call.set_callee(copy));
    }
    // Another object may count on the original.
    module.keep_symbols_alive(&copies.iter().map(|(original, _)| original.value()).collect::<Vec<_>>());
}
