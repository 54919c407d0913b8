//! What a call may do, through everything that it reaches.

use crate::field::is_field;
use crate::{Library, Marker, TaskRunner, runtime};
use ompforge_abi::{Call, Lowering, Observes, TaskCall, Touches};
use ompforge_gpu::{SHARED_ADDRESS_SPACE, depends_on_geometry, is_math_library};
use ompforge_llvm::{Function, Global, Op, Value, reachable};
use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq)]
    pub struct Effects: u16 {
        /// Of memory other than the function's own stack.
        const READS = 1;
        const WRITES = 1 << 1;
        /// Can hand an address to another thread: atomics, locks, barriers, parallel regions.
        const SYNCHRONIZES = 1 << 2;
        /// Calls the runtime for something that needs its state.
        const RUNTIME = 1 << 3;
        /// Calls a function whose body is unknown.
        const UNKNOWN = 1 << 4;
        const INDIRECT = 1 << 5;
        /// Depends on how threads map to the hardware.
        const HARDWARE = 1 << 6;
        /// Uses a variable that has one copy for each block.
        const BLOCK_MEMORY = 1 << 7;
        /// Uses the shared memory whose size the launch adds to the kernel's own.
        const DYNAMIC_MEMORY = 1 << 8;
        /// Uses what runs short, or slows down, with more teams or threads: the heap or the runtime's locks.
        const SCARCE = 1 << 9;
        /// Uses what it reads by an atomic or volatile access, so it can see others run and wait for them.
        const WATCHES = 1 << 10;
        /// Holds a taskloop or calls `omp_alloc` or `omp_free`, which fare better in a draft.
        const WORTH_INLINING = 1 << 11;

        /// Anything that may look at the runtime's state.
        const OBSERVES = Self::RUNTIME.bits() | Self::UNKNOWN.bits() | Self::INDIRECT.bits();
        const ANY_MEMORY = Self::READS.bits() | Self::WRITES.bits() | Self::SYNCHRONIZES.bits();
    }
}

/// One function's own instructions.
#[derive(Default)]
struct Body {
    effects: Effects,
    callees: Vec<Function>,
    shared_variables: Vec<Global>,
}

/// Remembers its answers, so it is good only for functions that no longer change.
#[derive(Default)]
pub(crate) struct CallGraph {
    bodies: RefCell<HashMap<Function, Rc<Body>>>,
    totals: RefCell<HashMap<Function, Effects>>,
    recursive: RefCell<HashMap<Function, bool>>,
}

impl CallGraph {
    pub fn effects(&self, instruction: Value) -> Effects {
        own_effects(instruction)
            | known_callee(instruction).map_or(Effects::empty(), |callee| self.total(callee))
    }

    pub fn total(&self, function: Function) -> Effects {
        if let Some(&known) = self.totals.borrow().get(&function) {
            return known;
        }
        let total = self.reached(&[function]).into_iter().map(|each| self.body(each).effects).collect();
        self.totals.borrow_mut().insert(function, total);
        total
    }

    /// Without those of its callees.
    pub fn own_effects(&self, function: Function) -> Effects {
        self.body(function).effects
    }

    pub fn is_recursive(&self, function: Function) -> bool {
        let search = || self.reached(&self.body(function).callees).contains(&function);
        *self.recursive.borrow_mut().entry(function).or_insert_with(search)
    }

    /// The shared-memory variables that `function`, which may still change, uses itself or in callees.
    pub fn shared_variables(&self, function: Function) -> Vec<Global> {
        let own = read_body(function);
        let callees =
            self.reached(&own.callees).into_iter().flat_map(|each| self.body(each).shared_variables.clone());
        reachable(own.shared_variables.iter().copied().chain(callees), |_| None)
    }

    pub fn reached(&self, roots: &[Function]) -> Vec<Function> {
        reachable(roots.iter().copied(), |function| self.body(function).callees.clone())
    }

    fn body(&self, function: Function) -> Rc<Body> {
        self.bodies.borrow_mut().entry(function).or_insert_with(|| Rc::new(read_body(function))).clone()
    }
}

fn read_body(function: Function) -> Body {
    let mut body = Body::default();
    for instruction in function.instructions() {
        body.effects |= own_effects(instruction);
        body.callees.extend(known_callee(instruction));
        body.callees.extend(forked_body(instruction));
        body.shared_variables.extend(shared_variables(instruction));
    }
    body
}

/// As opposed to the runtime's interface and the math library.
pub(crate) fn is_programs_own(function: Function) -> bool {
    runtime::lowering_of_function(function).is_none() && !is_math_library(&function.name())
}

/// A callee whose body says what it does.
fn known_callee(instruction: Value) -> Option<Function> {
    instruction.callee().filter(|&callee| callee.has_final_body() && is_programs_own(callee))
}

fn forked_body(instruction: Value) -> Option<Function> {
    let takes_body =
        |lowering: Lowering| lowering.calls_back() || lowering == Lowering::Task(TaskCall::Allocate);
    let calls_back = runtime::lowering(instruction).is_some_and(takes_body);
    calls_back.then(|| instruction.arguments().into_iter().find_map(Value::as_function))?
}

/// Also finds them behind read-only pointers, which is how clang reaches `static` ones.
fn shared_variables(instruction: Value) -> impl Iterator<Item = Global> {
    let constants = instruction.operands().into_iter().filter(|operand| operand.is_constant());
    let parts = |constant: Value| match constant.as_global() {
        Some(global) => {
            global.fixed_contents().filter(|contents| contents.ty().is_pointer()).into_iter().collect()
        }
        None => constant.operands(),
    };
    let globals = reachable(constants, parts).into_iter().filter_map(Value::as_global);
    globals.filter(|global| global.address_space() == SHARED_ADDRESS_SPACE)
}

fn own_effects(instruction: Value) -> Effects {
    let mut effects =
        if instruction.is_call() { call_effects(instruction) } else { access_effects(instruction) };
    for variable in shared_variables(instruction) {
        effects |= Effects::BLOCK_MEMORY;
        if variable.initializer().is_none() {
            effects |= Effects::DYNAMIC_MEMORY;
        }
    }
    if instruction.is_ordered() && !instruction.is_unused() {
        effects |= Effects::WATCHES;
    }
    effects
}

fn access_effects(instruction: Value) -> Effects {
    if instruction.is_ordered() {
        return Effects::ANY_MEMORY;
    }
    match instruction.op() {
        Some(Op::Load) => touch(instruction.operand(0), Effects::READS),
        Some(Op::Store) => touch(instruction.operand(1), Effects::WRITES),
        _ if instruction.may_write() => Effects::READS | Effects::WRITES,
        _ => Effects::empty(),
    }
}

fn touch(pointer: Value, effect: Effects) -> Effects {
    let object = pointer.underlying_object();
    let unshared =
        object.has_op(Op::Alloca) || object.as_global().is_some_and(|g| g.fixed_contents().is_some());
    if unshared { Effects::empty() } else { effect }
}

fn call_effects(call: Value) -> Effects {
    if depends_on_geometry(call) {
        return Effects::HARDWARE | Effects::ANY_MEMORY;
    }
    let Some(callee) = call.callee() else { return Effects::INDIRECT | Effects::ANY_MEMORY };
    if callee.is_intrinsic() {
        return intrinsic_effects(call);
    }
    match (Marker::of(call), runtime::row(call)) {
        (Some(Marker::Barrier), _) => Effects::SYNCHRONIZES,
        (Some(_), _) => Effects::empty(),
        (_, Some(row)) => runtime_effects(row),
        _ if TaskRunner::is_part(callee) => Effects::WORTH_INLINING,
        _ if known_callee(call).is_some() || is_field(call) => Effects::empty(),
        _ => match Library::of(call) {
            Some(Library::Arithmetic) => Effects::empty(),
            Some(Library::Heap) => Effects::SCARCE | Effects::READS | Effects::WRITES,
            Some(Library::Other) => Effects::READS | Effects::WRITES,
            None => Effects::UNKNOWN | Effects::ANY_MEMORY,
        },
    }
}

fn runtime_effects(row: &Call) -> Effects {
    const SEEN_IN_CALLEES: [(Observes, Effects); 4] = [
        (Observes::HARDWARE, Effects::HARDWARE),
        (Observes::PROGRESS, Effects::WATCHES),
        (Observes::CROWDING, Effects::SCARCE),
        (Observes::DYNAMIC_MEMORY, Effects::DYNAMIC_MEMORY),
    ];
    let memory = match row.touches {
        Touches::Nothing => Effects::empty(),
        Touches::Data => Effects::READS | Effects::WRITES,
        Touches::Anything => Effects::ANY_MEMORY,
    };
    // A call that needs the state is inlined into the draft, and is seen there.
    if row.lowering.needs_state() {
        return memory | Effects::RUNTIME;
    }
    let seen = SEEN_IN_CALLEES.into_iter().filter(|&(observes, _)| row.observes.contains(observes));
    let gains =
        if matches!(row.lowering, Lowering::Heap(_)) { Effects::WORTH_INLINING } else { Effects::empty() };
    seen.fold(memory | gains, |all, (_, effect)| all | effect)
}

fn intrinsic_effects(call: Value) -> Effects {
    const NOTES: [&str; 6] = [
        "llvm.lifetime.",
        "llvm.dbg.",
        "llvm.assume",
        "llvm.experimental.noalias",
        "llvm.stack",
        "llvm.invariant.",
    ];
    if call.is_ordered() {
        Effects::ANY_MEMORY
    } else if call.is_memory_intrinsic() {
        let source = Some(call.operand(1)).filter(|source| source.ty().is_pointer());
        touch(call.operand(0), Effects::WRITES)
            | source.map_or(Effects::empty(), |s| touch(s, Effects::READS))
    } else if NOTES.iter().any(|note| call.callee_starts_with(note)) || !(call.may_read() || call.may_write())
    {
        Effects::empty()
    } else if call.may_write() {
        Effects::ANY_MEMORY
    } else {
        Effects::READS
    }
}
