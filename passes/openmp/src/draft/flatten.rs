//! Inlines into a draft whatever hides the kernel's structure: parallel regions, functions that use
//! the runtime, known targets of pointers, and functions that take the address of a shared local.
//!
//! It works in rounds. The calls that must go are opened until none is left; then the draft is simplified,
//! which can show further calls that are worth opening, and so on. Within a round, sequential calls come
//! first, since the locals that they bring are the team's and those of the others are a thread's.

use super::{Draft, allocators, indirect, scans, taskloops, thread_counts};
use crate::flang;
use crate::runtime;
use crate::team_object::is_team_object;
use crate::{Effects, Fork, Globalized, Kernel, Marker, Obstacle, Program, Reduction, Refusal, Regions};
use ompforge_abi::{Construct, LoopCall, Lowering, symbol};
use ompforge_gpu::architecture_of;
use ompforge_llvm::{Block, Builder, Dominators, Function, Op, Uses, Value, reachable};
use ompforge_plan::Card;
use std::collections::{HashMap, HashSet};

pub fn flatten<'a>(program: &'a Program, kernel: &'a Kernel, card: &'a Card) -> Result<Draft<'a>, Refusal> {
    let (mut draft, limits) = (Draft::of(program, kernel, card), &card.inlining);
    let (mut growth, mut pointer_depth, mut is_simplified) = (0, 0, false);
    loop {
        start_blocks_at_markers(draft.function);
        let regions = Regions::of(draft.function);
        let room = if is_simplified { limits.optional_growth.saturating_sub(growth) } else { 0 };
        let mut wanted = calls_to_open(&draft, &regions, room);
        // A recursion through pointers would go on for ever.
        if pointer_depth == limits.most_pointer_depth {
            wanted.retain(|&call| !leads_to_more_pointers(&draft, call));
        }
        pointer_depth += usize::from(wanted.iter().any(|&call| leads_to_more_pointers(&draft, call)));
        if wanted.is_empty() && is_simplified {
            if taskloops::share_taskloops(&mut draft, &regions) {
                is_simplified = false;
                continue;
            }
            scans::place_tiles(&mut draft, &regions)?;
            let regions = settle_routines(&mut draft, regions);
            let regions = settle_flangs_forms(&mut draft, regions)?;
            return check_remaining_calls(&draft, &regions).map(|()| draft);
        }
        is_simplified = wanted.is_empty();
        if is_simplified {
            remove_start_up(&mut draft)?;
            draft.simplify();
        } else {
            growth += open_all(&mut draft, wanted, &regions)?;
        }
        if growth > limits.most_growth {
            return Err(Obstacle::TooLarge(limits.most_growth).at(kernel.function.value()));
        }
    }
}

/// The API's routines whose meaning depends on the nesting level, and on the calls around them.
fn settle_routines(draft: &mut Draft, regions: Regions) -> Regions {
    if !(thread_counts::follow_thread_counts(draft, &regions)
        | allocators::place_allocations(draft, &regions))
    {
        return regions;
    }
    draft.simplify();
    Regions::of(draft.function)
}

/// These can be read only once the structures are gone in which flang hands variables from function to function.
fn settle_flangs_forms(draft: &mut Draft, regions: Regions) -> Result<Regions, Refusal> {
    let function = draft.function;
    let changed = flang::drop_nested_enclosures(function, &regions)
        | flang::descriptors::fix_fields(function, draft.program);
    let has_arrays = flang::arrays::unwrap_descriptors(function);
    if !changed && !has_arrays && Marker::Trips.calls_in(function).is_empty() {
        return Ok(regions);
    }
    draft.simplify();
    // The bounds and strides in descriptors that flang builds itself.
    while function.fold_constant_parts() {
        draft.simplify();
    }
    if has_arrays {
        flang::arrays::walk_elements(function)?;
        draft.simplify();
    }
    if !flang::has_locks(draft.kernel.function, draft.program) {
        flang::give_counters_to_threads(function);
    }
    flang::drop_empty_loops(function);
    flang::divide_outermost_first(function);
    flang::step_to_neighbours(function);
    // A `simd` loop copies its indices out to locals that nothing reads, which would count as carried.
    function.run_passes("adce");
    draft.simplify();
    flang::drop_needless_barriers(function);
    Ok(Regions::of(function))
}

/// Returns the number of instructions added.
fn open_all(draft: &mut Draft, calls: Vec<Value>, regions: &Regions) -> Result<usize, Refusal> {
    let (sequential, parallel): (Vec<_>, Vec<_>) =
        calls.into_iter().partition(|&call| regions.is_sequential(call));
    let (forks, sequential): (Vec<_>, Vec<_>) = sequential.into_iter().partition(|&call| is_fork(call));
    let open_each = |draft: &mut Draft, calls: Vec<Value>, in_region| -> Result<usize, Refusal> {
        calls.into_iter().map(|call| open(draft, call, in_region)).sum()
    };
    let known: HashSet<Value> = draft.function.with_op(Op::Alloca).into_iter().collect();
    let growth = open_each(draft, sequential, false)?;
    let new = draft.function.with_op(Op::Alloca).into_iter().filter(|object| !known.contains(object));
    new.for_each(|object| draft.give_to_team(object));
    Ok(growth + open_each(draft, forks, false)? + open_each(draft, parallel, true)?)
}

/// Inlining merges blocks, and so blurs the outlines of regions that a callee brings along.
fn start_blocks_at_markers(function: Function) {
    for call in Marker::Enter.calls_in(function) {
        let next = call.next().expect("no terminator");
        if !next.is_branch() || (next.condition().is_some() && call.is_unused()) {
            next.split_before();
        }
    }
    for call in Marker::Leave.calls_in(function) {
        if call.block().first_after_phis() != call {
            call.split_before();
        }
    }
}

fn is_fork(call: Value) -> bool {
    runtime::lowering(call) == Some(Lowering::Fork)
}

fn targets(draft: &Draft, call: Value) -> Option<Vec<Function>> {
    indirect::targets(call, draft.card.inlining.most_targets)
}

fn leads_to_more_pointers(draft: &Draft, call: Value) -> bool {
    let targets = call.callee().is_none().then(|| targets(draft, call)).flatten().unwrap_or_default();
    targets.into_iter().any(|target| draft.program.effects_of_function(target).contains(Effects::INDIRECT))
}

/// `room` is the number of instructions that may still be inlined without need.
fn calls_to_open(draft: &Draft, regions: &Regions, mut room: usize) -> Vec<Value> {
    let optional = if room > 0 { calls_taking_watched_objects(draft, regions) } else { HashSet::new() };
    let wanted = |&call: &Value| match call.callee() {
        _ if !call.has_op(Op::Call) || taskloops::is_undecided(call) => false,
        None => targets(draft, call).is_some(),
        Some(callee) if runtime::lowering_of_function(callee).is_some() => {
            runtime::lowering(call).is_some_and(Lowering::calls_back)
        }
        Some(callee) => {
            let needed = draft
                .program
                .effects(call)
                .intersects(Effects::RUNTIME | Effects::INDIRECT | Effects::WORTH_INLINING);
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
fn calls_taking_watched_objects(draft: &Draft, regions: &Regions) -> HashSet<Value> {
    let (dominators, calls) = (Dominators::of(draft.function), runtime::calls_in(draft.function));
    let starts =
        calls.iter().filter(|(_, lowering)| matches!(lowering, Lowering::Loop(LoopCall::Static { .. })));
    let starts = starts.map(|&(start, _)| start).chain(Marker::Trips.calls_in(draft.function));
    let last_starts: HashMap<Block, Value> = starts.map(|start| (start.block(), start)).collect();
    let parents = last_starts.keys().filter_map(|&block| dominators.parent(block));
    let above_loops: HashSet<Block> =
        reachable(parents, |block| dominators.parent(block)).into_iter().collect();
    let precedes_loop = |change: &Value| {
        above_loops.contains(&change.block())
            || last_starts.get(&change.block()).is_some_and(|&start| dominators.dominates(*change, start))
    };
    let is_watched = |object: &Value| {
        let uses = Uses::of(*object);
        is_team_object(*object)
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
    let reductions = Reduction::all(&calls, regions, &dominators).unwrap_or_default();
    let arrays = reductions.iter().flat_map(|reduction| &reduction.items).filter(|item| item.is_array());
    locals.chain(arrays.map(|item| item.object)).flat_map(|object| Uses::of(object).calls).collect()
}

/// Returns the number of instructions added.
fn open(draft: &mut Draft, call: Value, in_region: bool) -> Result<usize, Refusal> {
    let refusal = Obstacle::unknown_shape("a call").at(call);
    if call.callee().is_none() {
        let targets = targets(draft, call).unwrap_or_default();
        return indirect::call_directly(call, &targets).then_some(targets.len()).ok_or(refusal);
    }
    let call = match runtime::lowering(call) {
        Some(Lowering::Fork) => open_region(draft, Fork::read(call)?, in_region)?,
        Some(Lowering::Loop(LoopCall::Callback(sharing))) => flang::open_loop(call, sharing, draft.program)?,
        _ => call,
    };
    draft.program.inline(call).ok_or(refusal)
}

/// Replaces a fork by a direct call of its body between markers, and returns that call.
fn open_region(draft: &mut Draft, fork: Fork, nested: bool) -> Result<Value, Refusal> {
    if !draft.program.can_inline(fork.body) {
        return Err(Obstacle::UnsupportedRuntimeCall("a parallel region in a recursive function".into())
            .at(fork.call));
    }
    draft.fork = Some(runtime::real_callee(fork.call));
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
        let enter = Marker::Enter.call(&b, &[width(&b, &fork)]);
        enter.set_tag(thread_counts::NAMES_THREADS, fork.threads.as_int() != Some(-1));
        b.if_then(enter, |b| call = Some(call_body(b)));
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
    for (call, lowering) in runtime::calls_in(draft.function) {
        match lowering {
            Lowering::KernelStart if draft.start_up.is_none() && starts_as_expected(draft, call) => {
                draft.start_up = Some(runtime::real_callee(call));
                call.replace_and_erase(call.ty().constant(u64::MAX));
            }
            Lowering::KernelEnd => {
                draft.shut_down = Some(runtime::real_callee(call));
                call.erase();
            }
            _ => {}
        }
    }
    let unknown = || Obstacle::unknown_shape("its start-up code").at(draft.kernel.function.value());
    draft.start_up.map(|_| ()).ok_or_else(unknown)
}

/// Whether the runtime gets the kernel's own environment, and the parameter that holds the launch record.
fn starts_as_expected(draft: &Draft, start_up: Value) -> bool {
    let [environment, record] = [0, 1].map(|index| start_up.operand(index).strip(&[Op::AddrSpaceCast]));
    environment == draft.kernel.environment() && Kernel::record_of(draft.function) == Some(record)
}

fn check_remaining_calls(draft: &Draft, regions: &Regions) -> Result<(), Refusal> {
    let is_generic = draft.kernel.configuration.is_generic();
    for call in draft.function.calls() {
        let (place, effects) = (regions.place(call), draft.program.effects(call));
        let (level, is_narrow) = (place.level, place.region.is_some_and(|region| !region.has_whole_team()));
        let obstacle = match runtime::lowering(call) {
            _ if !call.has_op(Op::Call) => Obstacle::unknown_shape("exception handling"),
            Some(Lowering::Allocate | Lowering::Free) => Obstacle::Memory(
                "a variable-length array may be seen by other threads; give it a constant size",
            ),
            Some(Lowering::UnknownSignature) => Obstacle::unknown_shape("a call of the runtime"),
            Some(Lowering::Task(_)) => Obstacle::Task,
            Some(Lowering::Unsupported | Lowering::KernelStart | Lowering::Fork | Lowering::SetThreads) => {
                Obstacle::UnsupportedRuntimeCall(runtime::real_callee(call).name())
            }
            Some(Lowering::Construct(Construct::EnterCritical))
                if level > 0 && lanes_enter_together(call) =>
            {
                Obstacle::UnsupportedRuntimeCall(runtime::real_callee(call).name())
            }
            Some(lowering) if lowering.needs_state() => continue,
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

/// clang has a warp's lanes take turns at `critical`, and flang does not. In lockstep they would wait for ever.
fn lanes_enter_together(critical: Value) -> bool {
    let turn = Lowering::Construct(Construct::SyncLanes);
    !architecture_of(critical.function()).lanes_are_independent()
        && !runtime::calls_in(critical.function()).iter().any(|&(_, lowering)| lowering == turn)
}

/// Whether a callee needs the runtime only for its globalized locals.
fn only_allocates(draft: &Draft, call: Value) -> bool {
    let is_known = !draft.program.effects(call).intersects(Effects::UNKNOWN | Effects::INDIRECT);
    let below = call.callee().filter(|_| is_known).map(|callee| draft.program.reached_from(callee));
    let allocates = |(_, lowering)| matches!(lowering, Lowering::Allocate | Lowering::Free);
    below.is_some_and(|functions| functions.into_iter().flat_map(runtime::calls_in).all(allocates))
}

/// Names the callee that is unknown, which may lie below the one that `call` names.
fn describe(draft: &Draft, call: Value) -> String {
    let Some(callee) = call.callee() else { return "a function pointer with unknown targets".into() };
    let below = if callee.has_final_body() { draft.program.reached_from(callee) } else { Vec::new() };
    let calls = below.into_iter().flat_map(Function::calls);
    let unknown = calls.filter(|&inner| draft.program.effects(inner).contains(Effects::UNKNOWN));
    let culprit = unknown.filter_map(Value::callee).find(|inner| !inner.has_final_body()).unwrap_or(callee);
    format!("'{}'", symbol::demangle(&culprit.name()))
}
