//! Worksharing loops: the runtime call that hands out iterations, and the loop that clang builds on it.
//!
//! clang numbers iterations from zero in a 32- or 64-bit counter, whatever the source loop's type,
//! step or depth. Bounds are inclusive and travel through stack slots.

use crate::{Draft, Obstacle, Place, Refusal, Runtime};
use ompforge_llvm::{Dominators, Loop, Op, Type, Uses, Value};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Schedule {
    /// One contiguous share each.
    Blocks,
    /// Chunks of this size, in turn.
    Chunks(Value),
    /// Iterations must run in order.
    Ordered,
}

/// On a call in a draft, whose loop still had its counter on the stack, as no optimizer leaves it.
const AS_EMITTED: &str = "ompforge.as-emitted";

/// Call this before the counter becomes an SSA value.
pub(crate) fn note_if_as_emitted(call: Value) {
    let on_stack =
        |user: &Value| user.has_op(Op::Store) && user.operand(1).underlying_object().has_op(Op::Alloca);
    let starts_counter = |load: &Value| matches!(&load.users()[..], [user] if on_stack(user));
    call.set_tag(AS_EMITTED, Uses::of(call.operand(4).underlying_object()).reads.iter().any(starts_counter));
}

const CONVERSIONS: [Op; 5] = [Op::Trunc, Op::ZExt, Op::SExt, Op::IntToPtr, Op::PtrToInt];

impl Schedule {
    fn read(kind: Value, chunk: Value) -> Option<Schedule> {
        const MONOTONICITY: i64 = 3 << 29;
        match kind.as_int()? & !MONOTONICITY {
            34 | 92 => Some(Schedule::Blocks),
            // Static, dynamic, guided, runtime, auto, simd and distribute chunks.
            33 | 35..=38 | 45 | 91 => Some(Schedule::Chunks(chunk)),
            65..=70 => Some(Schedule::Ordered),
            _ => None,
        }
    }
}

/// A `for`, `sections` or `distribute` construct with a static schedule.
pub struct Workshare {
    pub call: Value,
    pub place: Place,
    /// Among teams, not threads.
    pub distribute: bool,
    pub schedule: Schedule,
    pub counter: Type,
    pub signed: bool,
    /// Addresses of the slots that the call fills in. `lower` and `upper` start as the whole range.
    pub is_last: Value,
    pub lower: Value,
    pub upper: Value,
    pub stride: Value,
}

/// The loop whose counter starts at a workshare's lower bound.
pub struct IterationLoop {
    pub shape: Loop,
    pub counter: Value,
    /// For a chunked schedule, the loop around it that moves on to the next chunk.
    pub chunk_loop: Option<Loop>,
}

impl Workshare {
    pub fn all(draft: &Draft) -> Result<Vec<Workshare>, Refusal> {
        let regions = draft.regions();
        let read = |call: Value, distribute, signed| {
            let [_, _, kind, is_last, lower, upper, stride, _, chunk] = call.arguments()[..] else {
                return None;
            };
            let schedule = Schedule::read(kind, chunk).filter(|&schedule| schedule != Schedule::Ordered)?;
            let (place, counter) = (regions.place(call), chunk.ty());
            Some(Workshare {
                call,
                place,
                distribute,
                schedule,
                counter,
                signed,
                is_last,
                lower,
                upper,
                stride,
            })
        };
        let found = draft.runtime_calls().into_iter().filter_map(|(call, runtime)| {
            let Runtime::StaticLoop { distribute, signed } = runtime else { return None };
            Some(read(call, distribute, signed).ok_or_else(|| Obstacle::UnknownShape("a loop").at(call)))
        });
        found.collect()
    }

    /// Whether the chunk size is the one that clang picks when the program has no `dist_schedule`.
    pub fn has_default_chunks(&self) -> bool {
        matches!(self.schedule, Schedule::Chunks(size)
            if Runtime::of(size.strip(&CONVERSIONS)) == Some(Runtime::HardwareThreads))
    }

    pub fn has_single_chunks(&self) -> bool {
        matches!(self.schedule, Schedule::Chunks(size) if size.as_int() == Some(1))
    }

    /// The last iteration of the whole range, if clang stores it right before the call.
    pub fn last_iteration(&self) -> Option<Value> {
        let mut earlier = std::iter::successors(self.call.previous(), |each| each.previous());
        earlier
            .find(|each| each.has_op(Op::Store) && each.operand(1) == self.upper)
            .map(|store| store.operand(0))
    }

    fn loads(slot: Value, value: Value) -> bool {
        let value = value.strip(&CONVERSIONS);
        value.has_op(Op::Load) && value.operand(0).underlying_object() == slot.underlying_object()
    }

    /// Whether `first`, a first iteration, is that of the chunk that this `distribute` is at.
    fn hands_out(&self, first: Value) -> bool {
        self.distribute && Workshare::loads(self.lower, first)
    }

    /// Whether `inner` shares out this loop's chunks, as in `distribute parallel for`.
    pub fn is_combined_with(&self, inner: &Workshare) -> bool {
        let stores = Uses::of(inner.lower.underlying_object()).writes;
        stores.iter().any(|store| store.has_op(Op::Store) && self.hands_out(store.operand(0)))
    }

    pub fn is_combined_with_dispatch(&self, inner: &Dispatch) -> bool {
        self.hands_out(inner.lower)
    }

    /// `None` unless there is exactly one such loop, in the form that clang gives it.
    pub fn iteration_loop(&self, dominators: &Dominators) -> Option<IterationLoop> {
        // LLVM's optimizer may leave loops that look like clang's and mean something else.
        if !self.call.has_tag(AS_EMITTED) {
            return None;
        }
        let bound = Uses::of(self.lower.underlying_object());
        let loops: Vec<_> = (bound.reads.iter())
            .flat_map(|&load| load.users().into_iter().map(move |user| (load, user)))
            .filter(|(_, user)| user.has_op(Op::Phi))
            .filter_map(|(load, counter)| Some((load, counter, Loop::at(counter.block(), dominators)?)))
            .filter(|(load, counter, shape)| counter.incoming_from(shape.entering) == Some(*load))
            .collect();
        let [(first, counter, shape)] =
            <[_; 1]>::try_from(loops).ok().filter(|_| bound.calls == [self.call])?;

        let test = shape.header.terminator().condition().filter(|test| test.has_op(Op::ICmp))?;
        let next = counter.incoming_from(shape.latch)?;
        let counts = test.operand(0).strip(&CONVERSIONS) == counter;
        let steps = self.distribute || (next.has_op(Op::Add) && next.operand(0) == counter);
        let stays_inside = counter.users().into_iter().all(|user| shape.defines(user));

        // clang reads the bound anew at the top of a loop over chunks, and advances it at the bottom.
        let advances =
            |store: &Value| store.operand(0).has_op(Op::Add) && dominators.dominates(self.call, *store);
        let chunk_loop = match bound.writes.iter().any(|store| advances(store) && !shape.defines(*store)) {
            true => Some(Loop::at(first.block(), dominators).filter(|outer| outer.contains(shape.header))?),
            false => None,
        };
        let tested_at_top = [Some(&shape), chunk_loop.as_ref()].into_iter().flatten().all(exits_at_top);
        (counts && steps && stays_inside && tested_at_top).then_some(IterationLoop {
            shape,
            counter,
            chunk_loop,
        })
    }
}

fn exits_at_top(shape: &Loop) -> bool {
    matches!(shape.header.successors()[..], [body, exit] if shape.contains(body) && !shape.contains(exit))
}

/// A `for` construct whose threads ask for one chunk after another.
pub struct Dispatch {
    pub start: Value,
    /// The calls that ask for a chunk. clang emits one, which LLVM may have copied.
    pub requests: Vec<Value>,
    pub place: Place,
    pub schedule: Schedule,
    pub signed: bool,
    pub lower: Value,
    pub upper: Value,
}

impl Dispatch {
    pub fn all(draft: &Draft) -> Result<Vec<Dispatch>, Refusal> {
        let (regions, dominators) = (draft.regions(), Dominators::of(draft.function));
        let calls = draft.runtime_calls();
        let unknown = |call| Obstacle::UnknownShape("a loop").at(call);
        let read = |start: Value, signed| {
            let [_, _, kind, lower, upper, _, chunk] = start.arguments()[..] else { return None };
            let (place, schedule) = (regions.place(start), Schedule::read(kind, chunk)?);
            Some(Dispatch { start, requests: Vec::new(), place, schedule, signed, lower, upper })
        };
        let starts = calls.iter().filter_map(|&(call, runtime)| match runtime {
            Runtime::DispatchStart { signed } => Some(read(call, signed).ok_or_else(|| unknown(call))),
            _ => None,
        });
        let mut all: Vec<Dispatch> = starts.collect::<Result<_, _>>()?;
        for &(request, _) in calls.iter().filter(|(_, runtime)| *runtime == Runtime::DispatchNext) {
            // Such loops nest only across regions, so the nearest start at the same level is its own.
            let is_before = |each: &&mut Dispatch| {
                each.place == regions.place(request) && dominators.dominates(each.start, request)
            };
            let nearest = all
                .iter_mut()
                .filter(is_before)
                .reduce(|a, b| if dominators.dominates(a.start, b.start) { b } else { a });
            nearest.ok_or_else(|| unknown(request))?.requests.push(request);
        }
        match all.iter().find(|each| each.requests.is_empty()) {
            Some(unused) => Err(unknown(unused.start)),
            None => Ok(all),
        }
    }

    /// The addresses that a request fills in: whether the chunk is the last, and its bounds.
    pub fn results(request: Value) -> [Value; 3] {
        [2, 3, 4].map(|index| request.operand(index))
    }
}
