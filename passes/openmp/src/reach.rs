//! What a finished kernel reaches, which decides who could tell that it runs late.

use crate::runtime;
use crate::{Kernel, Library};
use ompforge_abi::symbol::demangle;
use ompforge_gpu::is_global_or_generic;
use ompforge_llvm::{Block, Function, Op, Value, reachable};
use std::collections::HashSet;
use std::fmt;

pub struct Reach {
    /// The kernel and all that it calls.
    pub code: Vec<Function>,
    /// Whether it follows pointers that it loads or computes, besides its parameters.
    pub chases: bool,
    /// The objects that it may write, or whose addresses it stores or hands to a callee.
    pub written: HashSet<Value>,
}

/// Something that the host can see, or take part in, while the kernel runs.
pub enum Contact {
    Calls(Function),
    CallsThroughPointer,
    /// Reads memory for a change that another kernel or the host may make.
    Watches,
}

impl fmt::Display for Contact {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Contact::Calls(callee) if callee.name().ends_with("printf") => out.write_str("it prints"),
            Contact::Calls(callee) => write!(out, "it calls '{}', which may print", demangle(&callee.name())),
            Contact::CallsThroughPointer => out.write_str("it calls a function through a pointer"),
            Contact::Watches => {
                out.write_str("it has an atomic or volatile read, and may be waiting for the host")
            }
        }
    }
}

impl Reach {
    pub fn of(kernel: &Kernel) -> Result<Reach, (Contact, Value)> {
        let callees = |function| {
            let run_by = |each: Value| each.callee().into_iter().chain(callbacks(each));
            instructions(function).flat_map(run_by).filter(|each| each.has_final_body())
        };
        let code = reachable([kernel.function], callees);
        let record = kernel.record_parameter();
        let (mut chases, mut written) = (false, HashSet::new());
        for instruction in code.iter().copied().flat_map(instructions) {
            if let Some(contact) = contact_of(instruction, record) {
                return Err((contact, instruction));
            }
            chases |= may_chase(instruction, record) || !callbacks(instruction).is_empty();
            written.extend(destinations(instruction).into_iter().flat_map(origins));
        }
        Ok(Reach { code, chases, written })
    }
}

/// Without those that report a failure. The host sees that report when it next waits.
fn instructions(function: Function) -> impl Iterator<Item = Value> {
    let traps = |block: &Block| {
        let stops =
            |each: &Value| each.callee_starts_with("llvm.trap") || each.callee_starts_with("__assert");
        block.instructions().iter().any(stops)
    };
    function.blocks().into_iter().filter(move |block| !traps(block)).flat_map(Block::instructions)
}

/// Such as a parallel region that the runtime starts. Their parameters come through memory.
fn callbacks(instruction: Value) -> Vec<Function> {
    let arguments = if instruction.is_call() { instruction.arguments() } else { Vec::new() };
    arguments.into_iter().filter_map(Value::as_function).collect()
}

fn contact_of(instruction: Value, record: Value) -> Option<Contact> {
    if instruction.has_op(Op::Load) && instruction.is_ordered() {
        let address = instruction.operand(0);
        let is_updated = address.users().iter().any(|user| user.has_op(Op::AtomicCmpXchg));
        let is_outside = origins(address).into_iter().any(|origin| !is_launchs_own(origin, record));
        return (is_outside && !is_updated).then_some(Contact::Watches);
    }
    if !instruction.is_call() || instruction.called_value().is_inline_assembly() {
        return None;
    }
    let Some(callee) = instruction.callee() else { return Some(Contact::CallsThroughPointer) };
    let is_silent = callee.has_final_body()
        || callee.is_intrinsic()
        || (runtime::lowering_of_function(callee).is_some() && !callee.name().ends_with("printf"))
        || matches!(Library::of(instruction), Some(Library::Arithmetic | Library::Heap));
    (!is_silent).then_some(Contact::Calls(callee))
}

/// A callee's parameters are judged where it is called.
fn may_chase(instruction: Value, record: Value) -> bool {
    let pointers = if instruction.is_call() {
        instruction.arguments()
    } else {
        instruction.address().into_iter().collect()
    };
    let is_known = |origin: Value| {
        origin.is_argument()
            || (origin.is_constant() && !origin.has_op(Op::IntToPtr))
            || is_launchs_own(origin, record)
            || (origin.is_instruction() && Library::of(origin) == Some(Library::Heap))
    };
    let is_opaque = instruction.is_call()
        && instruction.called_value().is_inline_assembly()
        && touches_memory(instruction);
    is_opaque
        || !pointers
            .into_iter()
            .filter(|each| each.ty().scalar().is_pointer())
            .flat_map(origins)
            .all(is_known)
}

fn destinations(instruction: Value) -> Vec<Value> {
    let mut all = match instruction.is_call() {
        _ if !instruction.may_write() => Vec::new(),
        _ if instruction.is_memory_intrinsic() => vec![instruction.operand(0)],
        true => instruction.arguments(),
        // A pointer that is stored may be written through later.
        false => instruction.operands(),
    };
    all.retain(|each| each.ty().scalar().is_pointer());
    all
}

fn touches_memory(assembly: Value) -> bool {
    assembly.may_read() || assembly.may_write()
}

/// The stack, shared memory, and the launch's record and scratch memory.
fn is_launchs_own(origin: Value, record: Value) -> bool {
    let is_scratch = origin.has_op(Op::Load) && origin.operand(0).underlying_object() == record;
    origin == record
        || is_scratch
        || origin.has_op(Op::Alloca)
        || origin.ty().address_space().is_some_and(|space| !is_global_or_generic(space))
}

/// The objects that a pointer may be derived from.
pub fn origins(pointer: Value) -> Vec<Value> {
    let choices = |object: Value| match object.op() {
        Some(Op::Phi) => object.operands(),
        Some(Op::Select) => object.operands().split_off(1),
        Some(Op::Freeze) => object.operands(),
        _ => Vec::new(),
    };
    let object_of = |each: Value| if each.ty().is_pointer() { each.underlying_object() } else { each };
    let mut all = reachable([object_of(pointer)], |object| choices(object).into_iter().map(object_of));
    all.retain(|&object| choices(object).is_empty());
    all
}

/// Whether a pointer leads to the program's global data, which is no thread's, team's or launch's own.
pub fn is_programs_data(pointer: Value) -> bool {
    let followed =
        |origin: Value| if origin.has_op(Op::Load) { origins(origin.operand(0)) } else { Vec::new() };
    let is_record = |each: Value| {
        let function = each.users().first().map(|user| user.function());
        function.is_some_and(|function| Kernel::record_of(function) == Some(each))
    };
    reachable(origins(pointer), followed).into_iter().all(|origin| {
        let is_source = origin.has_op(Op::Load)
            || origin.as_global().is_some()
            || (origin.is_argument() && !is_record(origin));
        is_source && origin.ty().address_space().is_some_and(is_global_or_generic)
    })
}
