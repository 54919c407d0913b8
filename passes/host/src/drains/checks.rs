//! Emits one function's calls of `runtime/observers.h`.

use super::callees::Step;
use super::flow::{Exit, Flow, Queued};
use super::markers;
use crate::runtime::{self, BEFORE_AWARE_CALL, BEFORE_CALL, CALLER_DRAINS, DRAIN, DRAIN_FOR_TASKWAIT};
use ompforge_abi::host::{self, TASKWAIT};
use ompforge_abi::symbol::REGION_PREFIX;
use ompforge_llvm::{Builder, Diagnostic, Function, Location, Value};
use std::collections::HashSet;

/// Beyond this, a branch for each check costs the back end more than a call costs the program.
const MOST_BRANCHES: usize = 100;

#[derive(Clone, Copy)]
struct Checks {
    /// Otherwise the runtime itself finds that no thread is watched.
    has_branches: bool,
}

pub fn add(function: Function, flow: &Flow) {
    let checks = Checks { has_branches: flow.steps.len() <= MOST_BRANCHES };
    // Splitting a block leaves its terminator as it is.
    let place_of = |exit: &Exit| match *exit {
        Exit::Between(from, to) if from.successors().len() > 1 => from.split_edges(to).terminator(),
        Exit::Between(from, _) => from.terminator(),
        Exit::Before(place) | Exit::TailCall(place) => place,
    };
    let exits: Vec<Value> = flow.exits.iter().map(place_of).collect();
    let caller_drains = (!exits.is_empty()).then(|| checks.ask_caller(function));
    let mut open_exits: HashSet<Value> = exits.iter().copied().collect();

    for &(instruction, step, queued) in &flow.steps {
        match step {
            Step::Launches => {}
            Step::Observes(_) if queued == Queued::Nothing => {}
            Step::Observes(observer) => {
                let drain =
                    if instruction.callee_starts_with(TASKWAIT) { &DRAIN_FOR_TASKWAIT } else { &DRAIN };
                checks.if_watched(instruction, |b| _ = checks.call(b, drain, &[]));
                if queued == Queued::ByLaunch && !is_fallback(instruction) {
                    let text = format!("the host waits for queued kernels here: {observer}");
                    function.diagnose(Diagnostic::Analysis, Location::of(instruction), "OF702", &text);
                }
            }
            // A tail call passes its caller's promise on.
            _ => checks.before_call(
                instruction,
                step,
                caller_drains.filter(|_| open_exits.remove(&instruction)),
            ),
        }
    }
    for exit in exits.into_iter().filter(|exit| open_exits.contains(exit)) {
        let place = if exit.callee().is_some_and(runtime::is_own) {
            exit.next().expect("a terminator follows")
        } else {
            exit
        };
        let drain = |b: &Builder| _ = checks.call(b, &DRAIN, &[]);
        checks.if_watched(place, |b| b.if_then(b.not(caller_drains.expect("there is an exit")), drain));
    }
}

/// Whether it runs only if the runtime declines a launch, or if the region runs on the host.
pub fn is_fallback(instruction: Value) -> bool {
    let of_host_version = ["__kmpc_fork_teams", "__kmpc_push_num_teams", REGION_PREFIX];
    instruction.has_tag(runtime::FALLBACK)
        || of_host_version.iter().any(|name| instruction.callee_starts_with(name))
}

impl Checks {
    fn call(self, b: &Builder, function: &host::Function, arguments: &[Value]) -> Value {
        let call = runtime::call(b, function, arguments);
        if self.has_branches {
            call.add_call_flag("cold");
        }
        call
    }

    fn if_watched(self, next: Value, then: impl FnOnce(&Builder)) {
        let b = Builder::before(next);
        if self.has_branches { b.if_then(runtime::is_watched(&b), then) } else { then(&b) }
    }

    fn ask_caller(self, function: Function) -> Value {
        let b = function.prologue();
        let ask = |b: &Builder| [b.not(b.is_zero(self.call(b, &CALLER_DRAINS, &[])))];
        b.if_else(runtime::is_watched(&b), ask, |b| [b.bool(false)])[0]
    }

    /// With a `condition`, the queue is drained instead unless that holds.
    fn before_call(self, call: Value, step: Step, condition: Option<Value>) {
        let promise = |b: &Builder| match step {
            Step::CallsMaybeAware(callee) => _ = self.call(b, &BEFORE_CALL, &markers::of(callee)),
            _ => _ = self.call(b, &BEFORE_AWARE_CALL, &[]),
        };
        self.if_watched(call, |b| {
            let Some(condition) = condition else { return promise(b) };
            b.if_then(condition, promise);
            b.if_then(b.not(condition), |b| _ = self.call(b, &DRAIN, &[]));
        });
    }
}
