//! clang's explicit tasks: a descriptor from the runtime, which the program fills in and hands back.

use crate::{TaskItem, runtime};
use ompforge_abi::task::{self, Grain, offset, parameter, reduced};
use ompforge_abi::{Lowering, TaskCall};
use ompforge_llvm::{Builder, Function, Module, Op, Uses, Value, reachable};

pub struct Task {
    /// The call that gives its descriptor.
    pub allocation: Value,
    pub bytes: u64,
    pub alignment: u32,
    pub shared_bytes: u64,
    pub is_tied: bool,
    /// Takes a thread's id and the descriptor, and hands the fields of that to `body`.
    pub entry: Function,
    pub body: Function,
    /// The call in `body` that finds the private variables, and its only target.
    pub privates_map: Option<(Value, Function)>,
    pub destructor: Option<Function>,
    /// The calls that take the descriptor.
    pub calls: Vec<(Value, TaskCall)>,
    /// For a taskloop.
    pub tasks: Option<Taskloop>,
}

pub struct Taskloop {
    pub call: Value,
    /// Zero if an `if` clause makes each task wait for the one before.
    pub may_defer: Value,
    pub grain: Grain,
    pub amount: Value,
    /// Finishes a copy of the descriptor, and tells it whether its task is the last.
    pub duplicator: Option<Function>,
    /// Reads a task's first iteration, unless the loop has none at all. Missing if clang knows that.
    pub start: Option<Value>,
    pub items: Vec<TaskItem>,
    /// For each item, the call in the body that asks for its copy.
    pub copies: Vec<Value>,
    pub has_finalizers: bool,
}

fn task_call(call: Value) -> Option<TaskCall> {
    if let Lowering::Task(kind) = runtime::lowering(call)? { Some(kind) } else { None }
}

impl Task {
    /// Those that are as clang emitted them.
    pub fn all(module: Module) -> Vec<Task> {
        runtime::callers(module, Lowering::Task(TaskCall::Allocate))
            .into_iter()
            .filter_map(Task::read)
            .collect()
    }

    /// For AMD, clang 23 hands stack addresses to the function that finds the private variables, which takes generic ones.
    pub fn repair_calls(module: Module) {
        let allocations = runtime::callers(module, Lowering::Task(TaskCall::Allocate));
        let entries = allocations.into_iter().filter_map(|call| call.arguments().last()?.as_function());
        let bodies = entries.flat_map(Function::calls).filter_map(Value::callee);
        for body in bodies.filter(|body| !body.is_declaration()) {
            let pointer = body.parameters().get(parameter::PRIVATES_MAP).copied();
            for call in
                body.calls().into_iter().filter(|call| Some(call.called_value().before_spill()) == pointer)
            {
                let (b, ty) = (Builder::before(call), module.pointer(0));
                if call.arguments().iter().any(|each| each.ty() != ty) {
                    let arguments: Vec<Value> =
                        call.arguments().into_iter().map(|each| b.generic(each)).collect();
                    b.call_pointer(
                        module.void().function(&vec![ty; arguments.len()]),
                        call.called_value(),
                        &arguments,
                    );
                    call.erase();
                }
            }
        }
    }

    /// Whether the module has a task whose descendants must run at once.
    pub fn any_is_final(module: Module) -> bool {
        let allocations = runtime::callers(module, Lowering::Task(TaskCall::Allocate));
        allocations.iter().any(|call| call.operand(2).as_int().is_none_or(|flags| flags & task::FINAL != 0))
    }

    fn read(allocation: Value) -> Option<Task> {
        let [_, _, flags, bytes, shared_bytes, entry] = allocation.arguments()[..] else { return None };
        let (entry, uses) = (entry.as_function()?, Uses::of(allocation));
        let [start] = entry.calls()[..] else { return None };
        let body = start.callee().filter(|body| body.can_inline() && entry.can_inline())?;
        let descriptor = *body.parameters().get(parameter::DESCRIPTOR)?;
        let is_spilled = matches!(descriptor.users()[..], [store] if store.has_op(Op::Store));

        let takers = reachable(uses.calls, |_| None);
        let others = takers.iter().filter(|call| call.callee() != Some(entry));
        let calls: Vec<_> = others.clone().filter_map(|&call| Some((call, task_call(call)?))).collect();
        // A private variable's constructor takes its address, which lies behind the header.
        let is_understood = |call: &Value| task_call(*call).is_some() || runtime::lowering(*call).is_none();
        if !is_spilled || uses.mixed || !others.clone().all(is_understood) {
            return None;
        }
        let tasks = match calls.iter().find(|(_, kind)| *kind == TaskCall::SubmitLoop) {
            Some(&(call, _)) => Some(Taskloop::read(call, body)?),
            None => None,
        };
        // Only `final` is computed.
        let fixed_flags = if flags.has_op(Op::Or) { flags.operand(1) } else { flags };
        let bytes = bytes.as_int()? as u64;
        let (_, privates) = entry.module().base_and_offset(start.operand(parameter::PRIVATES));
        Some(Task {
            allocation,
            bytes,
            // It divides both, and there are no private variables at an offset of zero.
            alignment: 1 << if privates == 0 { 3 } else { (bytes | privates as u64).trailing_zeros() },
            shared_bytes: shared_bytes.as_int()? as u64,
            is_tied: fixed_flags.as_int()? & task::TIED != 0,
            entry,
            body,
            privates_map: privates_map(start, body),
            destructor: stored_at(allocation, offset::DESTRUCTOR).and_then(Value::as_function),
            calls,
            tasks,
        })
    }

    pub fn private_bytes(&self) -> u64 {
        self.bytes.saturating_sub(if self.tasks.is_some() {
            task::LOOP_HEADER_BYTES
        } else {
            task::HEADER_BYTES
        })
    }

    /// clang takes a private array to be aligned like its original, which it need not be in the descriptor.
    pub fn repair_alignments(&self) {
        let Some((call, _)) = self.privates_map else { return };
        let slots = call.arguments().into_iter().skip(1).map(|slot| slot.underlying_object());
        let addresses = slots.flat_map(|slot| Uses::of(slot).reads);
        addresses.for_each(|address| Uses::of(address).accesses().for_each(Value::claim_natural_alignment));
    }

    /// An untied task hands itself back to the runtime at each point where it could move to another thread.
    pub fn resubmissions(&self) -> Vec<Value> {
        let descriptor = self.body.parameters()[parameter::DESCRIPTOR];
        let is_one = |call: &Value| {
            task_call(*call) == Some(TaskCall::Submit) && call.operand(2).before_spill() == descriptor
        };
        self.body.calls().into_iter().filter(is_one).collect()
    }
}

fn privates_map(start: Value, body: Function) -> Option<(Value, Function)> {
    let (map, pointer) =
        (start.operand(parameter::PRIVATES_MAP).as_function()?, body.parameters()[parameter::PRIVATES_MAP]);
    let calls_it =
        |call: &Value| call.called_value().before_spill() == pointer && call.called_type() == map.ty();
    Some((body.calls().into_iter().find(calls_it)?, map))
}

/// The one value that a field is set to.
fn stored_at(record: Value, offset: u64) -> Option<Value> {
    let (module, record) = (record.module(), record.strip(&[Op::AddrSpaceCast]));
    let sets = |store: &Value| {
        store.has_op(Op::Store) && module.base_and_offset(store.operand(1)) == (record, offset as i64)
    };
    let [store] = Uses::of(record).writes.into_iter().filter(sets).collect::<Vec<_>>()[..] else {
        return None;
    };
    Some(store.operand(0))
}

impl Taskloop {
    fn read(call: Value, body: Function) -> Option<Taskloop> {
        let [_, _, descriptor, may_defer, _, _, _, _, schedule, amount, ref strict @ .., duplicator] =
            call.arguments()[..]
        else {
            return None;
        };
        let parameters = body.parameters();
        let [first, reductions] =
            [parameter::FIRST, parameter::REDUCTIONS].map(|index| parameters.get(index).copied());
        let is_start = |store: &Value| {
            let value = store.operand(0).strip(&[Op::Trunc]);
            Some(value) != first && Some(value.before_spill()) == first
        };
        let is_only_spilled = |store: &Value| Uses::of(store.operand(1).underlying_object()).reads.is_empty();
        let start = match body.with_op(Op::Store).into_iter().filter(is_start).collect::<Vec<_>>()[..] {
            [start] => Some(start),
            [] if matches!(first?.users()[..], [store] if store.has_op(Op::Store) && is_only_spilled(&store)) => {
                None
            }
            _ => return None,
        };

        let asks = |call: &Value| {
            task_call(*call) == Some(TaskCall::FindCopy) && Some(call.operand(1).before_spill()) == reductions
        };
        let copies: Vec<Value> = body.calls().into_iter().filter(asks).collect();
        let records = stored_at(descriptor, offset::REDUCTIONS)
            .filter(|&each| task_call(each) == Some(TaskCall::StartReduction));
        if records.map_or(Some(0), |call| call.operand(1).as_int())? != copies.len() as i64 && start.is_some()
        {
            return None;
        }
        let field =
            |index: usize, offset| stored_at(records?.operand(2), index as u64 * reduced::BYTES + offset);
        let item = |index| {
            let initializer = field(index, reduced::INITIALIZER)?;
            Some(TaskItem {
                address: field(index, reduced::ORIGINAL)?,
                bytes: true_size(field(index, reduced::SIZE)?, initializer.as_function()?),
                initializer,
                combiner: field(index, reduced::COMBINER)?,
            })
        };
        Some(Taskloop {
            call,
            may_defer,
            grain: Grain::of(schedule.as_int()?, strict.iter().any(|flag| !flag.is_zero()))?,
            amount,
            duplicator: duplicator.as_function(),
            start,
            items: (0..copies.len()).map(item).collect::<Option<_>>()?,
            has_finalizers: (0..copies.len())
                .any(|index| !field(index, reduced::FINALIZER).is_some_and(Value::is_zero)),
            copies,
        })
    }
}

/// For a section of constant length clang records the size of one element. Its initializer shows the whole.
fn true_size(recorded: Value, initializer: Function) -> Value {
    let starts_array = |step: &Value| step.operand(0).before_spill() == initializer.parameters()[0];
    let steps = initializer.with_op(Op::GetElementPtr).into_iter().filter(starts_array);
    let whole = steps.map(|step| step.module().size_of(step.stepped_type())).max().unwrap_or(0);
    recorded.as_int().map_or(recorded, |bytes| recorded.ty().constant(whole.max(bytes as u64)))
}
