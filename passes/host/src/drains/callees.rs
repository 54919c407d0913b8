//! What a call of each of the program's own functions means to kernels that are queued.

use super::observers::{Meaning, Observer};
use crate::runtime::{self, TRY_TASK};
use ompforge_llvm::{Function, Linkage, Module, Value, reachable};
use std::collections::{HashMap, HashSet};

/// How a caller treats one instruction.
#[derive(Clone, Copy, PartialEq)]
pub enum Step {
    /// The queue is drained before it.
    Observes(Observer),
    Launches,
    /// Calls a function that drains before its own observers, and may return with work queued.
    CallsAware,
    /// The same, if the linker finds the callee's marker. If not, it observes.
    CallsMaybeAware(Function),
}

pub struct Callees {
    /// Of each function with a body, the instructions that are not quiet by themselves.
    bodies: HashMap<Function, Vec<(Value, Meaning)>>,
    /// Those that may observe or launch, themselves or in a callee.
    loud: HashSet<Function>,
    launching: HashSet<Function>,
}

/// A body that the linker may swap for an equivalent one, which another compiler may have made.
pub fn is_one_of_many(function: Function) -> bool {
    matches!(function.linkage(), Linkage::LinkOnceODR | Linkage::WeakODR | Linkage::AvailableExternally)
}

/// Whether a call of it does what this body does.
pub fn is_trusted(function: Function) -> bool {
    function.has_final_body() && (function.is_bound_locally() || is_one_of_many(function))
}

/// Whether other objects can be told that it is aware. They have their own copy of an inline function.
pub fn gets_marker(function: Function) -> bool {
    let is_exported = matches!(function.linkage(), Linkage::External | Linkage::WeakODR);
    is_exported
        && !function.shares_comdat()
        && !function.is_declaration()
        && !function.has_flag("naked")
        && !function.name().contains('@')
}

impl Callees {
    pub fn read(module: Module) -> Callees {
        let body = |function: Function| {
            let meanings = function.instructions().into_iter().map(|each| (each, Meaning::of(each)));
            (function, meanings.filter(|&(_, meaning)| meaning != Meaning::Quiet).collect::<Vec<_>>())
        };
        let bodies: HashMap<_, _> =
            module.functions().into_iter().filter(|each| !each.is_declaration()).map(body).collect();
        let mut callers: HashMap<Function, Vec<Function>> = HashMap::new();
        for (&function, body) in &bodies {
            for &(_, meaning) in body {
                if let Meaning::Call(callee) = meaning {
                    callers.entry(callee).or_default().push(function);
                }
            }
        }
        let with_callers = |is_source: fn(Meaning) -> bool| -> HashSet<Function> {
            let sources =
                bodies.iter().filter(|(_, body)| body.iter().any(|&(_, meaning)| is_source(meaning)));
            let callers_of = |function| callers.get(&function).cloned().unwrap_or_default();
            reachable(sources.map(|(&function, _)| function), callers_of).into_iter().collect()
        };
        let loud = with_callers(|meaning| !matches!(meaning, Meaning::Call(callee) if is_trusted(callee)));
        let launching = with_callers(|meaning| meaning == Meaning::Launch);
        Callees { bodies, loud, launching }
    }

    pub fn launches(&self, function: Function) -> bool {
        self.launching.contains(&function)
    }

    /// Whether it may be entered with work queued.
    pub fn is_aware(&self, function: Function) -> bool {
        let calls_it = |user: &Value| {
            user.callee().is_some_and(|callee| callee == function || runtime::is(callee, &TRY_TASK))
        };
        let is_called = |user: &Value| calls_it(user) || user.is_global_alias();
        let is_own = function.value().is_local_symbol() && !function.has_flag("naked");
        gets_marker(function) || (is_own && function.value().users().iter().any(is_called))
    }

    /// In the order of its instructions.
    pub fn steps(&self, function: Function) -> Vec<(Value, Step)> {
        let step = |&(instruction, meaning): &(Value, Meaning)| {
            let step = match meaning {
                Meaning::Quiet => None,
                Meaning::Observer(observer) => Some(Step::Observes(observer)),
                Meaning::Launch => Some(Step::Launches),
                Meaning::Call(callee) => self.call_of(callee),
            };
            Some((instruction, step?))
        };
        self.bodies[&function].iter().filter_map(step).collect()
    }

    fn call_of(&self, callee: Function) -> Option<Step> {
        if is_trusted(callee) && !self.loud.contains(&callee) {
            None
        } else if is_one_of_many(callee) || callee.has_flag("naked") || callee.name().contains('@') {
            Some(Step::Observes(Observer::Callee(callee)))
        } else if callee.value().is_local_symbol() {
            Some(Step::CallsAware)
        } else {
            Some(Step::CallsMaybeAware(callee))
        }
    }
}
