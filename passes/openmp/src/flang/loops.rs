//! flang's worksharing loops: the runtime gets a count and a function, and calls that for each iteration.
//!
//! ```text
//! __kmpc_for_static_loop(body, data, count)   =>   end = trips(among threads, count - 1)
//!                                                  for (i = 0; i < end; i++) body(i, data)
//! ```
//!
//! The marker keeps LLVM from reasoning about the bounds until the loop is dealt.

use super::barriers::add_barrier;
use crate::collapse::Level;
use crate::{Body, Handout, Marker, Obstacle, Place, Program, Refusal, Regions, Schedule};
use crate::{Workshare, runtime};
use ompforge_abi::{LoopCall, Lowering, Observes, Sharing};
use ompforge_llvm::{Builder, Dominators, Function, Loop, Op, Value};
use ompforge_plan::facts::Among;

const RESIZINGS: [Op; 3] = [Op::Trunc, Op::ZExt, Op::SExt];
const SHARINGS: [Sharing; 3] = [Sharing::Teams, Sharing::Threads, Sharing::Both];

fn body_of(call: Value) -> Option<Function> {
    call.operand(1).strip(&[Op::AddrSpaceCast]).as_function()
}

/// Replaces the runtime's call by a loop, and returns the call of the body in it.
pub fn open_loop(call: Value, sharing: Sharing, program: &Program) -> Result<Value, Refusal> {
    let unknown = || Obstacle::unknown_shape("a loop").at(call);
    // The last argument promises a thread for each iteration, which a loop does not need.
    let [_, _, data, count, ref sizes @ .., _] = call.arguments()[..] else { return Err(unknown()) };
    let (width, chunks) = sizes.split_at(usize::from(sharing != Sharing::Teams));
    let width = width.first().map(|width| width.strip(&RESIZINGS));
    let body = body_of(call).filter(|&body| program.can_inline(body)).ok_or_else(unknown)?;
    let parameters = body.parameters();
    let is_usual = chunks.iter().all(|size| size.is_zero())
        && width.is_none_or(|width| runtime::observes(width) == Observes::REGION_SIZE)
        && parameters.len() <= 2
        && parameters.iter().zip([count, data]).all(|(parameter, value)| parameter.ty() == value.ty());
    if !is_usual {
        return Err(unknown());
    }

    let (b, one) = (Builder::before(call), count.ty().constant(1));
    let trips = Marker::Trips.call(&b, &[b.i32(sharing as u32), b.widen(b.sub(count, one))]);
    let (end, entering) = (b.resize(trips, count.ty()), call.block());
    let exit = call.next().expect("no terminator").split_before();
    let latch = call.split_before().terminator().split_before();
    let header = entering.terminator().split_before();
    latch.redirect(exit, header);
    let (top, bottom) = (Builder::before(header.terminator()), Builder::before(latch.terminator()));
    let counter = top.phi(count.ty());
    counter.add_incoming(count.ty().zero(), entering);
    counter.add_incoming(bottom.add(counter, one), latch);
    header.skip_unless(top.ult(counter, end), exit);

    let iteration = b.call(body, &[counter, data][..parameters.len()]);
    if sharing == Sharing::Threads {
        add_barrier(&Builder::before(exit.first()));
    }
    let mut unused = sizes.first().copied();
    call.erase();
    // The program did not ask for the region's size.
    while let Some(value) = unused.filter(|value| value.is_instruction() && value.is_unused()) {
        unused = (!value.is_call()).then(|| value.operand(0));
        value.erase();
    }
    Ok(iteration)
}

/// An empty collapsed nest divides by zero, so LLVM takes its loop apart.
pub fn drop_empty_loops(function: Function) {
    for start in Marker::Trips.calls_in(function) {
        let is_narrow = start.users().iter().all(|user| user.has_op(Op::Trunc));
        if start.operand(1).as_int() == Some(if is_narrow { u32::MAX.into() } else { -1 }) {
            start.replace_and_erase(start.ty().zero());
        }
    }
}

/// A loop that teams and threads share is read as a combined construct, whose two loops have one body.
pub fn read_loops(
    function: Function,
    regions: &Regions,
    dominators: &Dominators,
    loops: &mut Vec<Workshare>,
) -> Result<(), Refusal> {
    if Marker::Trips.calls_in(function).is_empty() {
        return Ok(());
    }
    for (start, _) in Marker::all_in(function).into_iter().filter(|&(_, marker)| marker == Marker::Trips) {
        let unknown = || Obstacle::unknown_shape("a loop").at(start);
        let sharing = SHARINGS[start.operand(0).as_int().ok_or_else(unknown)? as usize];
        let (place, one) = (regions.place(start), start.module().int(32).constant(1));
        let read = |among, place, schedule, within| -> Result<Workshare, Refusal> {
            let body = Some(read_body(start, dominators).ok_or_else(unknown)?);
            let (last, handout) = (Some(start.operand(1)), Handout::Counted);
            Ok(Workshare { start, among, place, schedule, last, signed: false, within, body, handout })
        };
        if sharing != Sharing::Threads {
            (place.level == u32::from(sharing == Sharing::Both)).then_some(()).ok_or_else(unknown)?;
            loops.push(read(Among::Teams, Place::SEQUENTIAL, Schedule::Open(one), None)?);
        }
        if sharing != Sharing::Teams {
            let within = (sharing == Sharing::Both).then(|| loops.len() - 1);
            loops.push(read(Among::Threads, place, Schedule::Chunks(one), within)?);
        }
    }
    Ok(())
}

pub(super) fn read_body(start: Value, dominators: &Dominators) -> Option<Body> {
    let only_user = |value: Value| <[Value; 1]>::try_from(value.users()).ok().map(|[user]| user);
    let end = only_user(start).filter(|user| user.has_op(Op::Trunc)).unwrap_or(start);
    let test = only_user(end).filter(|test| test.has_op(Op::ICmp) && test.operand(1) == end)?;
    let (counter, shape) = (test.operand(0), Loop::at(test.block(), dominators)?);
    let steps = |next: Value| next.has_op(Op::Add) && next.operand(0) == counter;
    let is_as_built = counter.has_op(Op::Phi)
        && counter.block() == shape.header
        && counter.incoming_from(shape.entering)?.is_zero()
        && steps(counter.incoming_from(shape.latch)?)
        && shape.header.terminator().condition() == Some(test)
        && only_user(test).is_some()
        && !shape.contains(shape.header.successors()[1]);
    is_as_built.then(|| Body {
        collapse: Level::all(&shape, counter, false),
        shape,
        counter,
        chunk_loop: None,
    })
}

pub fn has_callback_loops(kernel: Function, program: &Program) -> bool {
    let mut calls = program.reached_from(kernel).into_iter().flat_map(runtime::calls_in);
    calls.any(|(_, lowering)| matches!(lowering, Lowering::Loop(LoopCall::Callback(_))))
}

/// Whether the threads of a kernel can take turns at a variable, through `critical` or a lock.
pub fn has_locks(kernel: Function, program: &Program) -> bool {
    let mut calls = program.reached_from(kernel).into_iter().flat_map(Function::calls);
    calls.any(|call| runtime::observes(call).contains(Observes::PROGRESS))
}
