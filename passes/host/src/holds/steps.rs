//! What one instruction of the host's code means to arrays that are held.

use crate::drains::{Meaning, is_trusted};
use crate::runtime::{self, LAUNCH};
use ompforge_abi::queueing::SMALLEST_WATCHED;
use ompforge_llvm::{Function, Module, Op, Value, reachable};
use std::collections::HashSet;

/// A launch's last argument: at first whether the region may map an array by itself, and in the end whether it keeps it.
pub const KEEPS: usize = 7;

#[derive(Clone, Copy, PartialEq)]
pub enum Step {
    Launch {
        maps_arrays: bool,
    },
    /// Of a function that launches.
    Call(Function),
    Touch,
    Release,
    /// A drain will stand before it.
    Observe,
}

pub struct Launchers {
    /// The functions that lead to a region that maps arrays, in a fixed order.
    pub originals: Vec<Function>,
    mapping: HashSet<Function>,
    /// Those that lead to any region, and can be copied.
    launching: HashSet<Function>,
}

impl Launchers {
    pub fn read(module: Module) -> Launchers {
        let launches =
            module.function(&runtime::symbol(LAUNCH.name)).map_or_else(Vec::new, |it| it.value().users());
        let callers = |function: Function| {
            let users = if can_copy(function) { function.value().users() } else { Vec::new() };
            users
                .into_iter()
                .filter(move |user| user.is_call() && user.callee() == Some(function))
                .map(Value::function)
        };
        let mapping = launches.iter().filter(|call| !call.operand(KEEPS).is_zero());
        let originals = reachable(mapping.map(|call| call.function()), callers);
        let launching = reachable(launches.iter().map(|call| call.function()), callers);
        Launchers {
            mapping: originals.iter().copied().collect(),
            launching: launching.into_iter().filter(|&each| can_copy(each)).collect(),
            originals,
        }
    }

    /// `is_copy` says that its function may return with arrays held.
    pub fn step(&self, instruction: Value, is_copy: bool) -> Option<Step> {
        let meaning = Meaning::of(instruction);
        let releases_at_return = || !is_copy || has_large_locals(instruction.function());
        let is_last =
            |call: Value| call.is_tail_call() && call.next().is_some_and(|next| next.has_op(Op::Return));
        Some(match (meaning, instruction.op()?) {
            (Meaning::Observer(_), _) => Step::Observe,
            (Meaning::Launch, _) if runtime::is(instruction.callee()?, &LAUNCH) => {
                Step::Launch { maps_arrays: !instruction.operand(KEEPS).is_zero() }
            }
            // No release can follow a call that must be a jump.
            _ if is_last(instruction) && releases_at_return() => Step::Release,
            (Meaning::Call(callee), _)
                if self.launching.contains(&callee) && instruction.called_type() == callee.ty() =>
            {
                Step::Call(callee)
            }
            (Meaning::Call(_), _) if !instruction.may_read() && !instruction.may_write() => return None,
            (Meaning::Quiet, _) if instruction.callee().is_some_and(runtime::is_own) => return None,
            (Meaning::Quiet, _) if !spans(instruction).is_empty() => {
                spans(instruction).iter().any(|span| may_be_held(span.address)).then_some(Step::Touch)?
            }
            (Meaning::Quiet, Op::Return) => releases_at_return().then_some(Step::Release)?,
            (Meaning::Quiet, _) if !reaches_memory(instruction) => return None,
            _ => Step::Release,
        })
    }

    pub fn maps_arrays(&self, step: Step) -> bool {
        step == Step::Launch { maps_arrays: true }
            || matches!(step, Step::Call(callee) if self.mapping.contains(&callee))
    }
}

/// An argument that is passed as a copy would have to be read first, and a table of labels leads into the original.
fn can_copy(function: Function) -> bool {
    let takes_copies =
        (0..function.parameters().len()).any(|index| function.parameter_has_flag(index, "byval"));
    is_trusted(function)
        && !takes_copies
        && !function.is_variadic()
        && function.with_op(Op::IndirectBr).is_empty()
}

pub struct Span {
    pub address: Value,
    pub bytes: Value,
    pub writes: bool,
}

/// The memory that an instruction touches, if it is of a kind that says so.
pub fn spans(instruction: Value) -> Vec<Span> {
    let (module, operand) = (instruction.module(), |index| instruction.operand(index));
    let size = |bytes: u64| module.int(64).constant(bytes);
    let span = |address, bytes, writes| Span { address, bytes, writes };
    let all = match instruction.op() {
        Some(Op::Load) => vec![span(operand(0), size(module.size_of(instruction.ty())), false)],
        Some(Op::Store) => vec![span(operand(1), size(module.size_of(operand(0).ty())), true)],
        _ if instruction.is_memory_intrinsic() => {
            let source = operand(1).ty().is_pointer().then(|| span(operand(1), operand(2), false));
            source.into_iter().chain([span(operand(0), operand(2), true)]).collect()
        }
        // Its memory may go to another variable next.
        _ if instruction.callee_starts_with("llvm.lifetime.end") => {
            let object = instruction.arguments().pop().expect("a pointer").underlying_object();
            let bytes = object.has_op(Op::Alloca).then(|| object.allocated_bytes()).flatten();
            bytes.map(|bytes| span(object, size(bytes), true)).into_iter().collect()
        }
        _ => Vec::new(),
    };
    if all.iter().all(|each| each.address.ty().address_space() == Some(0)) { all } else { Vec::new() }
}

/// A section lies within one object.
fn may_be_held(address: Value) -> bool {
    let object = address.underlying_object();
    let bytes = match object.as_global() {
        Some(global) => global.has_final_definition().then(|| global.bytes()),
        None => object.has_op(Op::Alloca).then(|| object.allocated_bytes()).flatten(),
    };
    bytes.is_none_or(|bytes| bytes >= SMALLEST_WATCHED)
}

fn has_large_locals(function: Function) -> bool {
    function.with_op(Op::Alloca).into_iter().any(may_be_held)
}

/// Of an instruction that needs no drain. The libraries' quiet functions reach only what they are handed.
fn reaches_memory(instruction: Value) -> bool {
    let is_note =
        ["llvm.lifetime.start", "llvm.assume", "llvm.experimental.noalias", "llvm.stacksave", "__kmpc_"]
            .iter()
            .any(|name| instruction.callee_starts_with(name));
    let is_handed_nothing =
        instruction.is_call() && !instruction.arguments().iter().any(|each| each.ty().scalar().is_pointer());
    (instruction.may_read() || instruction.may_write()) && !is_note && !is_handed_nothing
}
