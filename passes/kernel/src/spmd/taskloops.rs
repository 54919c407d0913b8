//! Turns a taskloop into a [`TaskRunner`], which cuts the iterations into the tasks that the clauses ask for.
//!
//! Each task gets a copy of the descriptor, and so its own `firstprivate` values. With no clause each iteration is a
//! task, so that neighbouring threads get neighbouring iterations if the team shares them.

use ompforge_abi::task::{Grain, offset, parameter};
use ompforge_abi::{Lowering, TaskCall};
use ompforge_gpu::architecture_of;
use ompforge_llvm::{Builder, Value};
use ompforge_openmp::{Effects, Program, Task, TaskRunner, Taskloop, runtime};
use ompforge_plan::Card;

/// Why one thread must run all of a taskloop's tasks. Empty if there is no reason, or no loop.
pub fn obstacle(program: &Program, task: &Task, has_final_tasks: bool) -> &'static str {
    let Some(tasks) = &task.tasks else { return "" };
    let calls = program.reached_from(task.entry).into_iter().flat_map(runtime::calls_in);
    let mut copies = calls.filter(|&(_, lowering)| lowering == Lowering::Task(TaskCall::FindCopy));
    let largest = Card::of(&architecture_of(task.entry)).memory.largest_replica as i64;
    if tasks.may_defer.as_int() != Some(1) {
        "its if clause may order the tasks"
    } else if has_final_tasks {
        "it might be part of a final task"
    } else if has_objects(task, tasks) || tasks.has_finalizers {
        "its private variables have constructors or destructors"
    } else if copies.any(|(call, _)| !tasks.copies.contains(&call)) {
        "it holds an in_reduction clause; use reduction on the taskloop"
    } else if !tasks.items.iter().all(|item| item.bytes.as_int().is_some_and(|bytes| bytes <= largest)) {
        "it reduces a long array"
    } else if program
        .effects_of_function(task.entry)
        .intersects(Effects::WATCHES | Effects::SCARCE | Effects::HARDWARE)
    {
        "it uses locks, the heap, GPU intrinsics or what an atomic access reads"
    } else {
        ""
    }
}

fn has_objects(task: &Task, tasks: &Taskloop) -> bool {
    task.destructor.is_some() || tasks.duplicator.is_some_and(|duplicator| !duplicator.calls().is_empty())
}

/// `local` takes so many bytes of stack with an alignment, and `run` runs the task of a descriptor.
pub fn emit(
    task: &Task,
    tasks: &Taskloop,
    descriptor: Value,
    obstacle: &str,
    local: fn(&Builder, u64, u32) -> Value,
    run: impl Fn(&Builder, Value),
) {
    let call =
        TaskRunner::declare(&Builder::before(tasks.call), descriptor, tasks.amount, &tasks.items, obstacle)
            .call;
    let runner = call.callee().expect("just declared");
    let b = runner.define();
    [Some(task.entry), tasks.duplicator].into_iter().flatten().for_each(TaskRunner::note_part);

    let ([pattern, amount, first, step], addresses) = TaskRunner::parameters(runner);
    let (copy, list) = (local(&b, task.bytes, task.alignment), local(&b, 8 * addresses.len() as u64, 8));
    let field = |b: &Builder, record: Value, offset: u64| b.offset(record, b.i64(offset));
    (0..).zip(addresses).for_each(|(index, address)| _ = b.store(address, field(&b, list, 8 * index)));

    let one = b.i64(1);
    let end = b.add(b.load(one.ty(), field(&b, pattern, offset::LAST)), one);
    let iterations = b.intrinsic("llvm.smax", &[one.ty()], &[end, b.i64(0)]);
    let is_cheap = !has_objects(task, tasks)
        && task.private_bytes() <= Card::of(&architecture_of(task.entry)).memory.largest_replica;
    let [count, each, extra] = divide(&b, tasks.grain, iterations, b.umax(amount, one), is_cheap);

    b.if_then(b.ult(first, count), |b| {
        b.repeat([first], |b, [number]| {
            let start = |number: Value| b.umin(b.add(b.mul(number, each), b.umin(number, extra)), iterations);
            let after = b.add(number, one);
            b.copy_bytes(copy, pattern, b.i64(task.bytes));
            b.store(start(number), field(b, copy, offset::FIRST));
            b.store(b.sub(start(after), one), field(b, copy, offset::LAST));
            b.store(list, field(b, copy, offset::REDUCTIONS));
            b.store(b.i32(0), field(b, copy, offset::IS_LAST));
            b.store(b.i32(0), field(b, copy, offset::ROUTINE));
            tasks
                .duplicator
                .inspect(|&finish| _ = b.call(finish, &[copy, pattern, b.narrow(b.eq(after, count))]));
            run(b, copy);
            let (next, has_run) =
                (b.add(number, step), b.load(b.module().int(32), field(b, copy, offset::ROUTINE)));
            (b.and(b.ult(next, count), b.not(b.is_zero(has_run))), [next])
        });
    });
}

/// The number of tasks, the iterations of each, and how many get one more.
fn divide(b: &Builder, grain: Grain, iterations: Value, amount: Value, is_cheap: bool) -> [Value; 3] {
    /// Enough for a team, where a task is dear to start.
    const DEAR_TASKS: u64 = 128;
    let (zero, one) = (b.i64(0), b.i64(1));
    let evenly = |count: Value| {
        let divisor = b.umax(count, one);
        [count, b.udiv(iterations, divisor), b.urem(iterations, divisor)]
    };
    match grain {
        Grain::Open if is_cheap => [iterations, one, zero],
        Grain::Open => evenly(b.umin(iterations, b.i64(DEAR_TASKS))),
        Grain::Size => evenly(b.umin(iterations, b.umax(b.udiv(iterations, amount), one))),
        Grain::StrictSize => [b.udiv(b.add(iterations, b.sub(amount, one)), amount), amount, zero],
        Grain::Tasks => evenly(b.umin(iterations, amount)),
    }
}

/// Call this after every [`emit`], since a nested taskloop may reduce into one of the copies that it replaces.
pub fn adapt_body(task: &Task) {
    let Some(tasks) = &task.tasks else { return };
    let parameters = task.body.parameters();
    // An empty loop with an unsigned counter claims billions of iterations. Only its tasks find that out.
    if let Some(b) = tasks.start.map(Builder::before) {
        b.store(b.i32(1), b.offset(parameters[parameter::DESCRIPTOR], b.i64(offset::ROUTINE)));
    }
    for (index, &call) in (0..).zip(&tasks.copies) {
        let b = Builder::before(call);
        call.replace_and_erase(
            b.load(call.ty(), b.offset(parameters[parameter::REDUCTIONS], b.i64(8 * index))),
        );
    }
}
