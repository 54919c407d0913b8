//! Drains the queue before whatever could tell that a kernel has not ended.
//!
//! Real programs have each kernel in its own function and file, so work stays queued across calls and returns
//! between *aware* functions: those that this step has seen. Every check hangs on one variable, which is zero in a
//! program that is not launching. It runs after the optimizer, which has inlined most calls by then.

mod callees;
mod flow;
mod markers;
mod observers;

use crate::runtime::{self, BEFORE_AWARE_CALL, BEFORE_CALL, CALLER_DRAINS, DRAIN};
use callees::{Callees, Step, gets_marker, is_one_of_many};
use flow::{Exit, Flow, Queued};
use ompforge_abi::symbol::REGION_PREFIX;
use ompforge_llvm::{Builder, Diagnostic, Function, Location, Module, Value};

/// Returns whether the module changed.
pub fn insert(module: Module) -> bool {
    copy_inline_launchers(module);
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
    flows.into_iter().for_each(|(function, flow)| add_checks(function, &flow));
    !functions.is_empty()
}

/// The linker may pick a stock copy of a template or an inline function, so callers here get a copy of their own.
fn copy_inline_launchers(module: Module) {
    let callees = Callees::read(module);
    let is_wanted = |function: &Function| is_one_of_many(*function) && callees.launches(*function);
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

fn add_checks(function: Function, flow: &Flow) {
    let is_tail_call = |call: Value| flow.exits.contains(&Exit::TailCall(call));
    // Splitting a block leaves its terminator as it is.
    let edge = |exit: &Exit| match *exit {
        Exit::Between(from, to) if from.successors().len() > 1 => from.split_edges(to).terminator(),
        Exit::Between(from, _) => from.terminator(),
        Exit::Before(place) | Exit::TailCall(place) => place,
    };
    let exits: Vec<Value> = flow.exits.iter().map(edge).collect();
    let caller_drains = (!exits.is_empty()).then(|| ask_caller(function));

    let mut passed_on = Vec::new();
    for &(instruction, step, queued) in &flow.steps {
        let before_call = |b: &Builder| match step {
            Step::CallsMaybeAware(callee) => _ = runtime::call(b, &BEFORE_CALL, &[markers::of(callee)]),
            _ => _ = runtime::call(b, &BEFORE_AWARE_CALL, &[]),
        };
        match (step, caller_drains.filter(|_| is_tail_call(instruction))) {
            (Step::Launches, _) => {}
            (Step::Observes(_), _) if queued == Queued::Nothing => {}
            (Step::Observes(observer), _) => {
                if_watched(instruction, drain);
                if queued == Queued::ByLaunch && !is_fallback(instruction) {
                    let text = format!("the host waits for queued kernels here: {observer}");
                    function.diagnose(Diagnostic::Analysis, Location::of(instruction), "OF702", &text);
                }
            }
            (_, Some(caller_drains)) => {
                passed_on.push(instruction);
                if_watched(instruction, |b| {
                    b.if_else(
                        caller_drains,
                        |b| {
                            before_call(b);
                            []
                        },
                        |b| {
                            drain(b);
                            []
                        },
                    );
                });
            }
            (_, None) => if_watched(instruction, before_call),
        }
    }
    for exit in exits.into_iter().filter(|exit| !passed_on.contains(exit)) {
        let launches = flow.steps.iter().any(|&(each, step, _)| each == exit && step == Step::Launches);
        let place = if launches { exit.next().expect("a terminator follows") } else { exit };
        if_watched(place, |b| b.if_then(b.not(caller_drains.expect("there is an exit")), drain));
    }
}

/// Whether it runs only if the runtime declines a launch, or if the region runs on the host.
fn is_fallback(instruction: Value) -> bool {
    let of_host_version = ["__kmpc_fork_teams", "__kmpc_push_num_teams", REGION_PREFIX];
    instruction.has_tag(runtime::FALLBACK)
        || of_host_version.iter().any(|name| instruction.callee_starts_with(name))
}

fn ask_caller(function: Function) -> Value {
    let b = function.prologue();
    let ask = |b: &Builder| [b.not(b.is_zero(runtime::call(b, &CALLER_DRAINS, &[])))];
    let [answer] = b.if_else(runtime::is_watched(&b), ask, |b| [b.bool(false)]);
    answer
}

fn if_watched(next: Value, then: impl FnOnce(&Builder)) {
    let b = Builder::before(next);
    b.if_then(runtime::is_watched(&b), then);
}

fn drain(b: &Builder) {
    runtime::call(b, &DRAIN, &[]);
}
