//! Runs each explicit task at once, on the thread that meets it.
//!
//! ```text
//! task = __kmpc_omp_task_alloc(size, entry);        char task[size];
//! task->i = i;                                =>    task->i = i;
//! __kmpc_omp_task(task);                            entry(task);       // inlined
//! ```
//!
//! OpenMP allows that, and the stock runtime does the same on the heap. So nothing is left to wait for, and a task
//! reduction, whose tasks all run on one thread, can update its original. This holds in any function, recursive ones too.

use super::taskloops;
use ompforge_abi::task::offset;
use ompforge_abi::{ALLOCATION_ALIGNMENT, Lowering, TaskCall};
use ompforge_gpu::architecture_of;
use ompforge_llvm::{Builder, Diagnostic, Function, Location, Module, Value, reachable};
use ompforge_openmp::{Effects, Globalized, Program, Task, runtime};
use ompforge_plan::Card;

/// Returns whether the module changed.
pub fn run_tasks_at_once(module: Module) -> bool {
    let callers = |kind| runtime::callers(module, Lowering::Task(kind));
    Task::repair_calls(module);
    let tasks = Task::all(module);
    let maps: Vec<(Value, Function)> = tasks.iter().filter_map(|task| task.privates_map).collect();
    maps.iter().for_each(|&(call, map)| call.set_callee(map));

    let program = Program::new(module);
    let has_final = Task::any_is_final(module);
    let movable =
        tasks.into_iter().filter(|task| keeps_settings(&program, task) && fits_stack(&program, task));
    let tasks: Vec<_> = movable.map(|task| (taskloops::obstacle(&program, &task, has_final), task)).collect();
    drop(program);
    let owners: Vec<Function> = tasks.iter().map(|(_, task)| task.allocation.function()).collect();

    tasks.iter().for_each(|(obstacle, task)| lower(task, obstacle));
    tasks.iter().for_each(|(_, task)| taskloops::adapt_body(task));
    let (copies, idle) =
        (callers(TaskCall::FindCopy), [TaskCall::StartReduction, TaskCall::Idle].map(callers).concat());
    let changed = !(tasks.is_empty() && maps.is_empty() && copies.is_empty() && idle.is_empty());
    let owners = idle.iter().map(|call| call.function()).chain(owners).collect::<Vec<_>>();
    copies.into_iter().for_each(|call| call.replace_and_erase(call.operand(2)));
    idle.into_iter().for_each(drop_call);

    maps.into_iter().for_each(|(call, _)| _ = call.inline());
    tasks.iter().for_each(|(_, task)| inline_everywhere(task.body));
    // Inlining one task copies the calls of those nested in it.
    let plain = || tasks.iter().filter(|(_, task)| task.tasks.is_none()).map(|(_, task)| task.entry);
    while let Some(entry) =
        plain().find(|entry| entry.value().users().iter().any(|user| user.callee() == Some(*entry)))
    {
        inline_everywhere(entry);
    }
    reachable(owners, |_| None).into_iter().for_each(drop_thread_ids);
    changed
}

/// A recursive function cannot be inlined into a draft, and would still count as a user of the runtime.
fn drop_thread_ids(function: Function) {
    let mut calls = runtime::calls_in(function);
    calls.retain(|(_, lowering)| !matches!(lowering, Lowering::Allocate | Lowering::Free));
    if calls.iter().all(|&(_, lowering)| lowering == Lowering::Erase) {
        calls.into_iter().for_each(|(call, _)| drop_call(call));
    }
}

/// What a task sets, as by `omp_set_num_threads`, must end with it. Only the runtime sees to that.
fn keeps_settings(program: &Program, task: &Task) -> bool {
    let calls = program.reached_from(task.entry).into_iter().flat_map(runtime::calls_in);
    let may_set = |(_, lowering)| matches!(lowering, Lowering::SetThreads | Lowering::Unsupported);
    !program.effects_of_function(task.entry).intersects(Effects::UNKNOWN | Effects::INDIRECT)
        && !calls.into_iter().any(may_set)
}

fn fits_stack(program: &Program, task: &Task) -> bool {
    let owner = task.allocation.function();
    let budget = Card::of(&architecture_of(owner)).memory;
    match program.may_recurse(owner) {
        // Unoptimized, an inlined task would add all its temporaries to each level's frame.
        true => !owner.has_flag("optnone") && task.private_bytes() <= budget.recursive_stack_bytes,
        false => task.private_bytes() <= budget.escaping_stack_bytes,
    }
}

fn lower(task: &Task, obstacle: &str) {
    task.repair_alignments();
    let b = Builder::before(task.allocation);
    let (descriptor, shareds) = (local(&b, task.bytes, task.alignment), local(&b, task.shared_bytes, 8));
    b.store(shareds, b.offset(descriptor, b.i64(offset::SHAREDS)));
    b.store(b.i32(0), b.offset(descriptor, b.i64(offset::PART)));
    for call in task.resubmissions() {
        let b = Builder::before(call);
        b.store(b.i32(1), goes_on(&b, call.operand(2)));
        drop_call(call);
    }
    if task.tasks.is_none() {
        let text = "the task runs at once on the thread that meets it, with no runtime or heap";
        task.allocation.function().diagnose(Diagnostic::Made, Location::of(task.allocation), "OF130", text);
    }
    let by_program = task.allocation.users().into_iter().filter(|user| user.callee() == Some(task.entry));
    by_program.for_each(drop_call);
    task.allocation.replace_and_erase(descriptor);

    for &(call, kind) in &task.calls {
        let b = Builder::before(call);
        match (kind, &task.tasks) {
            (TaskCall::Submit | TaskCall::EndUndeferred, _) => run(&b, task, descriptor),
            (TaskCall::SubmitLoop, Some(tasks)) => {
                taskloops::emit(task, tasks, descriptor, obstacle, local, |b, copy| run(b, task, copy));
                task.destructor.inspect(|&destructor| _ = b.call(destructor, &[b.i32(0), descriptor]));
            }
            _ => {}
        }
        drop_call(call);
    }
}

fn local(b: &Builder, bytes: u64, alignment: u32) -> Value {
    let object = b.local(b.module().int(8).array(bytes), ALLOCATION_ALIGNMENT.max(alignment));
    // A draft then counts it against the stack's budget.
    object.set_tag(
        Globalized::TAG,
        bytes > Card::of(&architecture_of(object.function())).memory.largest_replica,
    );
    b.generic(object)
}

fn run(b: &Builder, task: &Task, descriptor: Value) {
    let arguments = [b.i32(0), descriptor];
    if task.is_tied {
        b.call(task.entry, &arguments);
    } else {
        b.repeat([], |b, []| {
            b.store(b.i32(0), goes_on(b, descriptor));
            b.call(task.entry, &arguments);
            (b.not(b.is_zero(b.load(b.module().int(32), goes_on(b, descriptor)))), [])
        });
    }
    task.destructor.inspect(|&destructor| _ = b.call(destructor, &arguments));
}

/// Where an untied task says that it has a further part to run.
fn goes_on(b: &Builder, descriptor: Value) -> Value {
    b.offset(descriptor, b.i64(offset::PRIORITY))
}

fn drop_call(call: Value) {
    if call.ty().is_void() { call.erase() } else { call.replace_and_erase(call.ty().zero()) }
}

fn inline_everywhere(function: Function) {
    let calls = function.value().users().into_iter().filter(|user| user.callee() == Some(function));
    calls.for_each(|call| assert!(call.inline(), "its reader has found it fit to inline"));
}
