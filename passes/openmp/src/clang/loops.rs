//! clang's worksharing loops: a runtime call that hands out iterations, and the loop that it builds on them.

use crate::collapse::Level;
use crate::{Body, Handout, Obstacle, Refusal, Regions, Requests, Schedule, Slots, Workshare, runtime};
use ompforge_abi::{Construct, LoopCall, Lowering, Query};
use ompforge_llvm::{Dominators, Loop, Op, Uses, Value, reachable};
use ompforge_plan::facts::Among;
use std::collections::HashMap;

/// On a call in a draft, whose loop still had its counter on the stack, as no optimizer leaves it.
const AS_EMITTED: &str = "ompforge.as-emitted";

/// Call this before the counter becomes an SSA value.
pub fn note_if_as_emitted(call: Value) {
    call.set_tag(AS_EMITTED, is_as_emitted(call));
}

pub(super) fn is_as_emitted(call: Value) -> bool {
    let on_stack =
        |user: &Value| user.has_op(Op::Store) && user.operand(1).underlying_object().has_op(Op::Alloca);
    let starts_counter = |load: &Value| matches!(&load.users()[..], [user] if on_stack(user));
    Uses::of(call.operand(4).underlying_object()).reads.iter().any(starts_counter)
}

const CONVERSIONS: [Op; 5] = [Op::Trunc, Op::ZExt, Op::SExt, Op::IntToPtr, Op::PtrToInt];

/// Those with a static schedule come first.
pub fn read_loops(
    calls: &[(Value, Lowering)],
    regions: &Regions,
    dominators: &Dominators,
) -> Result<Vec<Workshare>, Refusal> {
    let unknown = |call| Obstacle::unknown_shape("a loop").at(call);
    let (mut loops, mut dynamic, mut requests) = (Vec::new(), Vec::new(), Vec::new());
    for &(call, lowering) in calls {
        match lowering {
            Lowering::Loop(LoopCall::Static { among_teams, signed }) => {
                let found = read_static(call, among_teams, signed, regions, dominators);
                loops.push(found.ok_or_else(|| unknown(call))?);
            }
            Lowering::Loop(LoopCall::DispatchStart { signed }) => dynamic.push((call, signed)),
            Lowering::Loop(LoopCall::DispatchNext) => requests.push(call),
            _ => {}
        }
    }
    let mut by_start: HashMap<Value, Vec<Value>> =
        dynamic.iter().map(|&(start, _)| (start, Vec::new())).collect();
    for request in requests {
        // Such loops nest only across regions, so the nearest start in the same place is its own.
        let is_start =
            |each: Value| by_start.contains_key(&each) && regions.place(each) == regions.place(request);
        let start = only_one_before(request, is_start).ok_or_else(|| unknown(request))?;
        by_start.entry(start).or_default().push(request);
    }
    for (start, signed) in dynamic {
        loops.push(read_dynamic(start, signed, &by_start[&start], regions).ok_or_else(|| unknown(start))?);
    }
    link_combined(&mut loops);
    left_fused(&loops).map_or(Ok(loops), |start| Err(unknown(start)))
}

/// The bits of a schedule that hold its modifier.
const MONOTONICITY: i64 = 3 << 29;
/// A schedule that spans the teams. Within a [restored](super::fused_schedule) outer loop, it means chunks of the given size.
const FUSED: i64 = 93;
/// On the start of an outer loop that was put back.
pub(super) const RESTORED: &str = "ompforge.restored";

/// The start of a fused loop that does not take its bounds from a restored one, and so still spans the teams.
fn left_fused(loops: &[Workshare]) -> Option<Value> {
    let is_restored =
        |each: &Workshare| each.within.is_some_and(|outer| loops[outer].start.has_tag(RESTORED));
    loops.iter().find(|each| is_fused(each.start) && !is_restored(each)).map(|each| each.start)
}

pub(super) fn is_fused(start: Value) -> bool {
    start.operand(2).as_int() == Some(FUSED)
}

fn read_schedule(kind: Value, chunk: Value) -> Option<Schedule> {
    const BLOCK_SIZE: Lowering = Lowering::Construct(Construct::Query(Query::HardwareThreads));
    match kind.as_int()? & !MONOTONICITY {
        34 | 92 => Some(Schedule::Blocks),
        // This is what clang picks when the program has no `dist_schedule`.
        91 if runtime::lowering(chunk.strip(&CONVERSIONS)) == Some(BLOCK_SIZE) => Some(Schedule::Open(chunk)),
        // Static, dynamic, guided, runtime, auto, simd and distribute chunks.
        33 | 35..=38 | 45 | 91 | FUSED => Some(Schedule::Chunks(chunk)),
        65..=70 => Some(Schedule::Ordered),
        _ => None,
    }
}

fn read_static(
    start: Value,
    among_teams: bool,
    signed: bool,
    regions: &Regions,
    dominators: &Dominators,
) -> Option<Workshare> {
    let [_, _, kind, is_last, lower, upper, stride, _, chunk] = start.arguments()[..] else { return None };
    let slots = Slots { counter: chunk.ty(), is_last, lower, upper, stride };
    let mut earlier = std::iter::successors(start.previous(), |each| each.previous());
    Some(Workshare {
        start,
        among: if among_teams { Among::Teams } else { Among::Threads },
        place: regions.place(start),
        schedule: read_schedule(kind, chunk).filter(|&schedule| schedule != Schedule::Ordered)?,
        last: earlier
            .find(|each| each.has_op(Op::Store) && each.operand(1) == upper)
            .map(|store| store.operand(0)),
        signed,
        within: None,
        body: read_body(start, &slots, among_teams, signed, dominators),
        handout: Handout::Slots(slots),
    })
}

/// clang emits one request, which LLVM may have copied.
fn read_dynamic(start: Value, signed: bool, requests: &[Value], regions: &Regions) -> Option<Workshare> {
    let [_, _, kind, first, last, _, chunk] = start.arguments()[..] else { return None };
    let calls = requests.iter().map(|&call| (call, [2, 3, 4].map(|index| call.operand(index)))).collect();
    let is_dynamic = matches!(kind.as_int()? & !MONOTONICITY, 35 | 36);
    Some(Workshare {
        start,
        among: Among::Threads,
        place: regions.place(start),
        schedule: read_schedule(kind, chunk).filter(|_| !requests.is_empty())?,
        last: Some(last),
        signed,
        within: None,
        body: None,
        handout: Handout::Requests(Requests { first, last, is_dynamic, calls }),
    })
}

/// The one wanted instruction that is the last of them on every way to `end`.
fn only_one_before(end: Value, is_wanted: impl Fn(Value) -> bool) -> Option<Value> {
    let on_the_way = reachable([end], |each| if is_wanted(each) { Vec::new() } else { each.predecessors() });
    let sources = on_the_way.into_iter().filter(|&each| is_wanted(each) || each.predecessors().is_empty());
    let [only] = sources.collect::<Vec<_>>()[..] else { return None };
    is_wanted(only).then_some(only)
}

/// An inner loop starts at the first iteration of the chunk that its outer loop is at.
fn link_combined(loops: &mut [Workshare]) {
    let lower_slot = |(index, each): (usize, &Workshare)| match &each.handout {
        Handout::Slots(slots) if each.among == Among::Teams => Some((slots.lower.underlying_object(), index)),
        _ => None,
    };
    let outer_loops: HashMap<Value, usize> = loops.iter().enumerate().filter_map(lower_slot).collect();
    let outer_of = |first: Value| {
        let load = Some(first.strip(&CONVERSIONS)).filter(|each| each.has_op(Op::Load))?;
        outer_loops.get(&load.operand(0).underlying_object()).copied()
    };
    for inner in loops.iter_mut().filter(|each| each.among == Among::Threads) {
        inner.within = match &inner.handout {
            Handout::Counted => inner.within,
            Handout::Requests(requests) => outer_of(requests.first),
            Handout::Slots(slots) => {
                let writes = Uses::of(slots.lower.underlying_object()).writes.into_iter();
                writes.filter(|write| write.has_op(Op::Store)).find_map(|store| outer_of(store.operand(0)))
            }
        };
    }
}

/// The loop whose counter starts at the lower bound.
fn read_body(
    start: Value,
    slots: &Slots,
    among_teams: bool,
    signed: bool,
    dominators: &Dominators,
) -> Option<Body> {
    // LLVM's optimizer may leave loops that look like clang's and mean something else.
    if !start.has_tag(AS_EMITTED) {
        return None;
    }
    let bound = Uses::of(slots.lower.underlying_object());
    let loops: Vec<_> = (bound.reads.iter())
        .flat_map(|&load| load.users().into_iter().map(move |user| (load, user)))
        .filter(|(_, user)| user.has_op(Op::Phi))
        .filter_map(|(load, counter)| Some((load, counter, Loop::at(counter.block(), dominators)?)))
        .filter(|(load, counter, shape)| counter.incoming_from(shape.entering) == Some(*load))
        .collect();
    let [(first, counter, shape)] = <[_; 1]>::try_from(loops).ok().filter(|_| bound.calls == [start])?;

    let test = shape.header.terminator().condition().filter(|test| test.has_op(Op::ICmp))?;
    let next = counter.incoming_from(shape.latch)?;
    let counts = test.operand(0).strip(&CONVERSIONS) == counter;
    let steps = among_teams || (next.has_op(Op::Add) && next.operand(0) == counter);
    let stays_inside = counter.users().into_iter().all(|user| shape.defines(user));

    // clang reads the bound anew at the top of a loop over chunks, and advances it at the bottom.
    let advances = |store: &Value| store.operand(0).has_op(Op::Add) && dominators.dominates(start, *store);
    let chunk_loop = match bound.writes.iter().any(|store| advances(store) && !shape.defines(*store)) {
        true => Some(Loop::at(first.block(), dominators).filter(|outer| outer.contains(shape.header))?),
        false => None,
    };
    let tested_at_top = [Some(&shape), chunk_loop.as_ref()].into_iter().flatten().all(exits_at_top);
    (counts && steps && stays_inside && tested_at_top).then(|| {
        let collapse = Level::all(&shape, counter, signed);
        Body { shape, counter, chunk_loop, collapse }
    })
}

fn exits_at_top(shape: &Loop) -> bool {
    matches!(shape.header.successors()[..], [body, exit] if shape.contains(body) && !shape.contains(exit))
}
