//! Inlines into a draft whatever hides the kernel's structure: parallel regions, functions that use
//! the runtime, known targets of pointers, and functions that take the address of a shared local.

use crate::draft::TEAM_OBJECT;
use crate::{
    Draft, Effects, Fork, Globalized, Marker, Mode, Obstacle, Reduction, Refusal, Runtime, indirect,
};
use ompforge_llvm::{Builder, Function, Op, Uses, Value};
use std::collections::HashSet;

/// In instructions. Past the first limit only what must be is inlined; past the second the kernel stays.
const OPTIONAL_GROWTH: usize = 20_000;
const MOST_GROWTH: usize = 200_000;

pub(crate) fn flatten(draft: &mut Draft) -> Result<(), Refusal> {
    let mut growth = 0;
    let mut settled = false;
    loop {
        start_blocks_at_markers(draft.function);
        let regions = draft.regions();
        let wanted = calls_to_open(draft, settled && growth < OPTIONAL_GROWTH);
        if wanted.is_empty() && settled {
            return check_remaining_calls(draft);
        }
        let (sequential, parallel): (Vec<_>, Vec<_>) =
            wanted.iter().partition(|&&call| regions.is_sequential(call));
        let (forks, sequential): (Vec<_>, Vec<_>) = sequential.into_iter().partition(|&call| is_fork(call));

        let known: HashSet<Value> = draft.function.with_op(Op::Alloca).into_iter().collect();
        for call in sequential {
            growth += open(draft, call, false)?;
        }
        let new = draft.function.with_op(Op::Alloca).into_iter().filter(|object| !known.contains(object));
        new.for_each(|object| object.set_tag(TEAM_OBJECT, true));
        for (call, nested) in
            forks.into_iter().map(|call| (call, false)).chain(parallel.into_iter().map(|call| (call, true)))
        {
            growth += open(draft, call, nested)?;
        }
        if growth > MOST_GROWTH {
            return Err(Obstacle::TooLarge(MOST_GROWTH).at(draft.kernel.function.value()));
        }

        settled = wanted.is_empty();
        if settled {
            remove_start_up(draft)?;
            draft.settle();
        }
    }
}

/// Inlining merges blocks, and so blurs the outlines of regions that a callee brings along.
fn start_blocks_at_markers(function: Function) {
    for (call, marker) in Marker::all_in(function) {
        let next = call.next().expect("no terminator");
        match marker {
            Marker::Enter if !next.has_op(Op::Br) || (next.condition().is_some() && call.is_unused()) => {
                _ = next.split_before()
            }
            Marker::Leave if call.block().first_after_phis() != call => _ = call.split_before(),
            _ => {}
        }
    }
}

fn is_fork(call: Value) -> bool {
    Runtime::of(call) == Some(Runtime::Fork)
}

fn calls_to_open(draft: &Draft, with_optional: bool) -> Vec<Value> {
    let optional = if with_optional { calls_taking_watched_objects(draft) } else { HashSet::new() };
    let wanted = |&call: &Value| match call.callee() {
        _ if !call.has_op(Op::Call) => false,
        None => indirect::targets(call).is_some(),
        Some(callee) if Runtime::of_function(callee).is_some() => is_fork(call),
        Some(callee) => {
            let needed = draft.program.effects(call).intersects(Effects::RUNTIME | Effects::INDIRECT);
            let useful = optional.contains(&call) && !must_stay_apart(callee);
            (needed || useful) && call.called_type() == callee.ty() && draft.program.can_inline(callee)
        }
    };
    draft.function.calls().into_iter().filter(wanted).collect()
}

/// At `-O0` clang marks every function `noinline`, along with `optnone`.
fn must_stay_apart(callee: Function) -> bool {
    callee.has_flag("noinline") && !callee.has_flag("optnone")
}

/// Calls that take an object whose placement depends on who can see it.
fn calls_taking_watched_objects(draft: &Draft) -> HashSet<Value> {
    let is_watched = |object: &Value| object.has_tag(TEAM_OBJECT) || object.has_tag(Globalized::TAG);
    let locals = draft.function.with_op(Op::Alloca).into_iter().filter(is_watched);
    let reductions = Reduction::all(draft).unwrap_or_default();
    let arrays = reductions.iter().flat_map(|reduction| &reduction.items).filter(|item| item.is_array());
    locals.chain(arrays.map(|item| item.object)).flat_map(|object| Uses::of(object).calls).collect()
}

/// Returns the number of instructions added.
fn open(draft: &mut Draft, call: Value, in_region: bool) -> Result<usize, Refusal> {
    let refusal = Obstacle::UnknownShape("a call").at(call);
    if call.callee().is_none() {
        let targets = indirect::targets(call).unwrap_or_default();
        return call.call_directly(&targets).then_some(targets.len()).ok_or(refusal);
    }
    let call = if is_fork(call) { open_region(draft, Fork::read(call)?, in_region)? } else { call };
    draft.program.inline(call).ok_or(refusal)
}

/// Replaces a fork by a direct call of its body between markers, and returns that call.
fn open_region(draft: &mut Draft, fork: Fork, nested: bool) -> Result<Value, Refusal> {
    if !draft.program.can_inline(fork.body) {
        return Err(Obstacle::UnsupportedRuntimeCall("a parallel region in a recursive function".into())
            .at(fork.call));
    }
    draft.fork = Some(Runtime::real_callee(fork.call));
    let b = Builder::before(fork.call);
    let call_body = |b: &Builder| {
        let thread_id = b.local(b.module().int(32), 4);
        b.store(b.i32(0), thread_id);
        let captured = fork.captures.iter().map(|store| store.operand(0).strip(&[Op::IntToPtr]));
        let arguments = [thread_id, thread_id].into_iter().chain(captured).zip(fork.body.parameters());
        b.call(
            fork.body,
            &arguments.map(|(value, parameter)| b.convert(value, parameter.ty())).collect::<Vec<_>>(),
        )
    };
    let mut call = None;
    if nested {
        Marker::Enter.call(&b, &[b.i32(1)]);
        fork.call.split_before();
        call = Some(call_body(&b));
        Marker::Leave.get(&b).split_before();
    } else {
        b.if_then(Marker::Enter.call(&b, &[width(&b, &fork)]), |b| call = Some(call_body(b)));
        Marker::Leave.get(&b);
    }
    fork.captures.iter().for_each(|store| store.erase());
    fork.call.erase();
    Ok(call.expect("just built"))
}

fn width(b: &Builder, fork: &Fork) -> Value {
    let mut width = Marker::Size.get(b);
    if fork.threads.as_int() != Some(-1) {
        width = b.select(b.is_zero(fork.threads), width, b.umin(fork.threads, width));
    }
    if fork.condition.as_int() != Some(1) {
        width = b.select(b.is_zero(fork.condition), b.i32(1), width);
    }
    width
}

/// Every thread now runs the user's code, as the start-up call tells the first thread to.
fn remove_start_up(draft: &mut Draft) -> Result<(), Refusal> {
    for (call, runtime) in draft.runtime_calls() {
        match runtime {
            Runtime::KernelStart if draft.start_up.is_none() && call.arguments().len() == 2 => {
                draft.start_up = Some(Runtime::real_callee(call));
                call.replace_and_erase(call.ty().constant(u64::MAX));
            }
            Runtime::KernelEnd => {
                draft.shut_down = Some(Runtime::real_callee(call));
                call.erase();
            }
            _ => {}
        }
    }
    let takes_launch_record =
        draft.function.parameters().first().is_some_and(|first| first.ty().is_pointer());
    let known = draft.start_up.is_some() && takes_launch_record;
    known
        .then_some(())
        .ok_or_else(|| Obstacle::UnknownShape("its start-up code").at(draft.kernel.function.value()))
}

fn check_remaining_calls(draft: &Draft) -> Result<(), Refusal> {
    let (regions, is_generic) = (draft.regions(), draft.configuration.mode == Mode::Generic);
    for call in draft.function.calls() {
        let (place, effects) = (regions.place(call), draft.program.effects(call));
        let (level, is_narrow) = (place.level, place.region.is_some_and(|region| !region.has_whole_team()));
        let obstacle = match Runtime::of(call) {
            _ if !call.has_op(Op::Call) => Obstacle::UnknownShape("exception handling"),
            Some(Runtime::Allocate | Runtime::Free) => Obstacle::Memory(
                "a variable-length array may be seen by other threads; give it a constant size",
            ),
            Some(Runtime::Unsupported | Runtime::KernelStart | Runtime::Fork) => {
                Obstacle::UnsupportedRuntimeCall(Runtime::real_callee(call).name())
            }
            Some(runtime) if runtime.needs_state() => continue,
            _ if effects.intersects(Effects::OBSERVES) && level == 0 => {
                Obstacle::UnknownSequentialCall(describe(draft, call))
            }

            // In SPMD mode the runtime's barriers take in the threads that sit the region out.
            _ if effects.intersects(Effects::OBSERVES) && (level > 1 || is_generic && is_narrow) => {
                Obstacle::UnknownCallInNarrowRegion(describe(draft, call))
            }
            _ if effects.contains(Effects::HARDWARE) && level == 0 => Obstacle::SequentialHardwareUse,
            _ => continue,
        };
        return Err(obstacle.at(call));
    }
    Ok(())
}

/// Names the callee that is unknown, which may lie below the one that `call` names.
fn describe(draft: &Draft, call: Value) -> String {
    let Some(callee) = call.callee() else { return "a function pointer with unknown targets".into() };
    let below = if callee.has_final_body() { draft.program.reached_from(callee) } else { Vec::new() };
    let calls = below.into_iter().flat_map(Function::calls);
    let unknown = calls.filter(|&inner| draft.program.effects(inner).contains(Effects::UNKNOWN));
    let culprit = unknown.filter_map(Value::callee).find(|inner| !inner.has_final_body()).unwrap_or(callee);
    format!("'{}'", culprit.demangled_name())
}
