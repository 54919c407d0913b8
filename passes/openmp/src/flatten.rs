//! Inlines into a draft whatever hides the kernel's structure: parallel regions, functions that use
//! the runtime, known targets of pointers, and functions that take the address of a shared local.

use crate::draft::TEAM_OBJECT;
use crate::{
    Draft, Effects, Fork, Globalized, Marker, Mode, Obstacle, Reduction, Refusal, Runtime, indirect,
};
use ompforge_llvm::{Builder, Dominators, Function, Op, Uses, Value, reachable};
use std::collections::HashSet;

/// In instructions. Past the first limit only what must be is inlined; past the second the kernel stays.
const OPTIONAL_GROWTH: usize = 20_000;
const MOST_GROWTH: usize = 200_000;
/// How deep the targets of pointers are followed if they call through pointers again, as a recursion does for ever.
const MOST_POINTER_DEPTH: usize = 2;

pub(crate) fn flatten(draft: &mut Draft) -> Result<(), Refusal> {
    let mut growth = 0;
    let (mut settled, mut pointer_depth) = (false, 0);
    loop {
        start_blocks_at_markers(draft.function);
        let regions = draft.regions();
        let mut wanted =
            calls_to_open(draft, if settled { OPTIONAL_GROWTH.saturating_sub(growth) } else { 0 });
        if pointer_depth == MOST_POINTER_DEPTH {
            wanted.retain(|&call| !leads_to_more_pointers(draft, call));
        }
        pointer_depth += usize::from(wanted.iter().any(|&call| leads_to_more_pointers(draft, call)));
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

fn leads_to_more_pointers(draft: &Draft, call: Value) -> bool {
    let targets = call.callee().is_none().then(|| indirect::targets(call)).flatten().unwrap_or_default();
    targets.into_iter().any(|target| draft.program.effects_of_function(target).contains(Effects::INDIRECT))
}

/// `room` is the number of instructions that may still be inlined without need.
fn calls_to_open(draft: &Draft, mut room: usize) -> Vec<Value> {
    let optional = if room > 0 { calls_taking_watched_objects(draft) } else { HashSet::new() };
    let wanted = |&call: &Value| match call.callee() {
        _ if !call.has_op(Op::Call) => false,
        None => indirect::targets(call).is_some(),
        Some(callee) if Runtime::of_function(callee).is_some() => is_fork(call),
        Some(callee) => {
            let needed = draft.program.effects(call).intersects(Effects::RUNTIME | Effects::INDIRECT);
            let useful = !needed && room > 0 && optional.contains(&call) && !must_stay_apart(callee);
            if useful {
                room = room.saturating_sub(callee.instructions().len());
            }
            (needed || useful) && call.called_type() == callee.ty() && draft.program.can_inline(callee)
        }
    };
    draft.function.calls().into_iter().filter(wanted).collect()
}

/// At `-O0` clang marks every function `noinline`, along with `optnone`.
fn must_stay_apart(callee: Function) -> bool {
    callee.has_flag("noinline") && !callee.has_flag("optnone")
}

/// Calls that take an object whose placement depends on who can see it, or that is set before a worksharing
/// loop, whose iterations are dealt according to what they do with it.
fn calls_taking_watched_objects(draft: &Draft) -> HashSet<Value> {
    let dominators = Dominators::of(draft.function);
    let mut loops = draft.runtime_calls();
    loops.retain(|(_, runtime)| matches!(runtime, Runtime::StaticLoop { .. }));
    let precedes_loop = |change: &Value| loops.iter().any(|&(start, _)| dominators.dominates(*change, start));
    let is_watched = |object: &Value| {
        let uses = Uses::of(*object);
        object.has_tag(TEAM_OBJECT)
            || object.has_tag(Globalized::TAG)
            || (!uses.is_complete() && uses.writes.iter().chain(&uses.calls).any(precedes_loop))
    };
    // Such as the closure of a lambda that captures by reference.
    let holders = |object: Value| {
        let stores = Uses::of(object).escapes.into_iter().filter(|escape| escape.has_op(Op::Store));
        stores.map(|store| store.operand(1).underlying_object()).filter(|holder| holder.has_op(Op::Alloca))
    };
    let locals =
        reachable(draft.function.with_op(Op::Alloca).into_iter().filter(is_watched), holders).into_iter();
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
            Runtime::KernelStart if draft.start_up.is_none() && starts_as_expected(draft, call) => {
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
    let unknown = || Obstacle::UnknownShape("its start-up code").at(draft.kernel.function.value());
    draft.start_up.map(|_| ()).ok_or_else(unknown)
}

/// Whether the runtime gets the kernel's own environment, and its first parameter as the launch record.
fn starts_as_expected(draft: &Draft, start_up: Value) -> bool {
    let [environment, record] = [0, 1].map(|index| start_up.operand(index).strip(&[Op::AddrSpaceCast]));
    environment == draft.kernel.environment() && draft.function.parameters().first() == Some(&record)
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
            Some(Runtime::UnknownSignature) => Obstacle::UnknownShape("a call of the runtime"),
            Some(Runtime::Unsupported | Runtime::KernelStart | Runtime::Fork) => {
                Obstacle::UnsupportedRuntimeCall(Runtime::real_callee(call).name())
            }
            Some(runtime) if runtime.needs_state() => continue,
            _ if effects.intersects(Effects::OBSERVES) && level == 0 && only_allocates(draft, call) => {
                Obstacle::Memory(
                    "a recursion outside a parallel region has locals whose addresses get away, and no stack \
                     is known to hold them; keep them in an array of the caller's",
                )
            }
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

/// Whether a callee needs the runtime only for its globalized locals.
fn only_allocates(draft: &Draft, call: Value) -> bool {
    let is_known = !draft.program.effects(call).intersects(Effects::UNKNOWN | Effects::INDIRECT);
    let below = call.callee().filter(|_| is_known).map(|callee| draft.program.reached_from(callee));
    let allocates = |(_, runtime)| matches!(runtime, Runtime::Allocate | Runtime::Free);
    below.is_some_and(|functions| functions.into_iter().flat_map(Runtime::calls_in).all(allocates))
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
