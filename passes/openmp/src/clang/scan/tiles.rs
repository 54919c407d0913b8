//! Makes a scan's two loops take turns, a tile at a time.

use super::sweeps::{Sweeps, is_element};
use super::totals::Total;
use crate::scan::UNTILED;
use crate::{Fork, Scan, runtime};
use ompforge_abi::{BARRIER, FIRST_THREAD, LoopCall, Lowering};
use ompforge_llvm::{Builder, Dominators, Function, IntPredicate, Op, Type, Uses, Value, reachable};

/// Rewrites the scans in a `copy` that is about to be tidied, and the buffers of those in its parallel regions.
pub fn tile_scans(copy: Function, original: Function) {
    if copy.module().function("llvm.log2.f64").is_none() {
        return;
    }
    for sweeps in Sweeps::all(copy) {
        let is_tiled = match sweeps.guard {
            Some(_) => fork_of(original).and_then(totals_of_region).and_then(|_| tile_region(&sweeps)),
            None => tile_lone_loop(&sweeps),
        };
        sweeps.start.set_tag(UNTILED, is_tiled.is_none());
    }
    for (fork, _) in runtime::calls_in(copy).into_iter().filter(|&(_, lowering)| lowering == Lowering::Fork) {
        let Some((totals, capacity)) = totals_of_region(fork) else { continue };
        totals.iter().for_each(|total| total.start_tile(&Builder::before(fork), capacity));
    }
}

/// With debug information, a region's function hands its parameters to another.
fn is_inner(function: &Function) -> bool {
    function.name().ends_with("_debug__") || function.name().contains("_debug__.")
}

/// clang's own call that opens the region.
fn fork_of(body: Function) -> Option<Value> {
    let callers =
        body.value().users().into_iter().filter(|user| user.callee() == Some(body) && is_inner(&body));
    let mut users =
        std::iter::once(body).chain(callers.map(Value::function)).flat_map(|each| each.value().users());
    users.find(|&user| {
        runtime::lowering(user) == Some(Lowering::Fork) && !user.callee_starts_with(runtime::STAND_IN)
    })
}

/// A `parallel for` is all that its region holds.
fn end_of_region(body: Function) -> Option<(Value, Vec<(Value, bool)>)> {
    let [end] = body.with_op(Op::Return)[..] else { return None };
    Some((end, loops_between(body.entry().first(), end)?))
}

fn tile_region(sweeps: &Sweeps) -> Option<()> {
    let body = sweeps.start.function();
    let (end, loops) = end_of_region(body)?;
    let combiner = sweeps.extract_combiner()?;
    tile_loops(sweeps, combiner, &loops, [body.prologue().position(), end]);
    Some(())
}

/// The function that opens such a region has the buffers, and takes the totals. Also gives the capacity of a tile.
fn totals_of_region(call: Value) -> Option<(Vec<Total>, u64)> {
    let fork = Fork::read(call).ok()?;
    let inner = fork.body.calls().into_iter().filter_map(Value::callee).filter(is_inner);
    let sweeps = std::iter::once(fork.body)
        .chain(inner)
        .flat_map(Sweeps::all)
        .find(|sweeps| sweeps.guard.is_some())?;
    end_of_region(sweeps.start.function())?;
    let (parameters, dominators) = (sweeps.start.function().parameters(), Dominators::of(call.function()));
    let total = |(buffer, _): (Value, u64)| {
        let sources = reachable([buffer], |each| [each.before_spill().strip(&[Op::AddrSpaceCast])]);
        let position = parameters.iter().position(|each| sources.contains(each))?;
        let users = fork.captures.get(position.checked_sub(2)?)?.operand(0).users();
        let [element] = users.into_iter().filter(|&user| is_element(user)).collect::<Vec<_>>()[..] else {
            return None;
        };
        Total::read(element, call, &dominators)
    };
    Some((sweeps.buffers().into_iter().map(total).collect::<Option<_>>()?, sweeps.capacity().0))
}

fn tile_lone_loop(sweeps: &Sweeps) -> Option<()> {
    let function = sweeps.start.function();
    let dominators = Dominators::of(function);
    let is_total = |&user: &Value| {
        is_element(user)
            && dominators.block_dominates(sweeps.exit, user.block())
            && saved_stack(user).is_some()
    };
    let elements = sweeps.buffers().into_iter().map(|(buffer, _)| buffer.users().into_iter().find(is_total));
    let elements: Vec<Value> = elements.collect::<Option<_>>()?;
    let saved = saved_stack(elements[0])?;
    saved.next()?.split_before();
    let (start, dominators) = (saved.block().terminator(), Dominators::of(function));
    let totals: Vec<Total> =
        elements.iter().map(|&element| Total::read(element, start, &dominators)).collect::<Option<_>>()?;
    let loops = loops_between(start, elements[0])?;
    let combiner = sweeps.extract_combiner()?;

    let b = Builder::before(start);
    let is_first = b.not(b.is_zero(stand_in(&b, FIRST_THREAD, b.module().int(32))));
    b.if_then(is_first, |b| totals.iter().for_each(|total| total.start_tile(b, sweeps.capacity().0)));
    tile_loops(sweeps, combiner, &loops, [start, elements[0]]);
    elements[0].guard_through(totals.last()?.end, is_first);
    Some(())
}

/// A lone `for` saves the stack for its buffers, and restores it right after taking the totals.
fn saved_stack(total: Value) -> Option<Value> {
    let mut later = std::iter::successors(total.next(), |each| each.next());
    let saved = later.find(|each| each.callee_starts_with("llvm.stackrestore"))?.operand(0).before_spill();
    saved.callee_starts_with("llvm.stacksave").then_some(saved)
}

/// The starts of the two loops, with whether each counts with a sign. clang leaves out those that are known to be empty.
fn loops_between(start: Value, end: Value) -> Option<Vec<(Value, bool)>> {
    let next = |each: Value| match each.next() {
        _ if each == end => Vec::new(),
        Some(next) => vec![next],
        None => each.block().successors().into_iter().map(|block| block.first()).collect(),
    };
    let of_loop = |call: Value| match runtime::lowering(call)? {
        Lowering::Loop(LoopCall::Static { among_teams: false, signed }) => Some(Some((call, signed))),
        Lowering::Loop(_) => Some(None),
        _ => None,
    };
    reachable([start], next)
        .into_iter()
        .filter_map(of_loop)
        .collect::<Option<Vec<_>>>()
        .filter(|loops| [0, 2].contains(&loops.len()))
}

/// Calls a function of the runtime that takes a source position and a thread's id.
fn stand_in(b: &Builder, name: &str, result: Type) -> Value {
    let arguments = [b.module().pointer(0).zero(), b.i32(0)];
    b.call(runtime::stand_in(b.module(), name, result.function(&arguments.map(Value::ty))), &arguments)
}

/// The locals that say which tile it is.
struct Tile {
    capacity: u64,
    first: Value,
    count: Value,
    has_next: Value,
}

/// Repeats all from `start` up to `end` for each tile.
fn tile_loops(sweeps: &Sweeps, combiner: Function, loops: &[(Value, bool)], [start, end]: [Value; 2]) {
    let (b, (capacity, is_all)) = (Builder::before(start), sweeps.capacity());
    let (long, flag, void) = (b.module().int(64), b.module().int(1), b.module().void());
    let tile =
        Tile { capacity, first: b.local(long, 8), count: b.local(long, 8), has_next: b.local(flag, 1) };
    b.store(long.zero(), tile.first);
    let header = b.store(long.zero(), tile.count).split_before();
    b.store(b.bool(false), tile.has_next);
    loops.iter().for_each(|&(call, signed)| tile.confine(call, signed));

    let is_iterations = |user: &Value| is_element(*user) && *user != end && !user.operand(1).is_zero();
    let elements = sweeps.buffers().into_iter().flat_map(|(buffer, _)| buffer.users()).filter(is_iterations);
    elements
        .filter(|element| !sweeps.pairs.concat().contains(element))
        .for_each(|element| tile.redirect(element));

    let b = Builder::before(sweeps.start);
    Scan { count: b.narrow(b.load(long, tile.count)), combiner, tiles: sweeps.buffers() }.build(&b);
    match sweeps.guard {
        Some(guard) => guard.replace_and_erase(guard.ty().constant(1)),
        None => _ = stand_in(&b, BARRIER, void),
    }
    sweeps.start.block().redirect(sweeps.start.block().successors()[0], sweeps.exit);

    let b = Builder::before(end);
    if !is_all || sweeps.guard.is_none() {
        stand_in(&b, BARRIER, void);
    }
    if !is_all {
        b.store(b.add(b.load(long, tile.first), b.i64(capacity)), tile.first);
        let is_done = b.not(b.load(flag, tile.has_next));
        end.split_before();
        is_done.block().skip_unless(is_done, header);
    }
}

impl Tile {
    /// Makes the loop that `call` starts run this tile's iterations alone.
    fn confine(&self, call: Value, signed: bool) {
        let [_, _, _, is_last, lower, upper, _, _, chunk] = call.arguments()[..] else {
            unreachable!("its signature is checked")
        };
        let (b, counter, long) = (Builder::before(call), chunk.ty(), call.module().int(64));
        let clamps = Uses::of(upper.underlying_object()).writes;

        let last = b.load(counter, upper);
        let length = match signed {
            true => {
                b.intrinsic("llvm.smax", &[long], &[b.add(b.cast(Op::SExt, last, long), b.i64(1)), b.i64(0)])
            }
            false => b.add(b.widen(last), b.i64(1)),
        };
        let first = b.load(long, self.first);
        let rest = b.sub(length, first);
        let (count, has_next) = (b.umin(rest, b.i64(self.capacity)), b.ult(b.i64(self.capacity), rest));
        let last = b.resize(b.sub(b.add(first, count), b.i64(1)), counter);
        for (value, slot) in
            [(count, self.count), (has_next, self.has_next), (b.resize(first, counter), lower), (last, upper)]
        {
            b.store(value, slot);
        }

        // clang cuts each chunk off at the whole loop's end.
        for store in clamps.into_iter().filter(|store| store.operand(0).has_op(Op::Phi)) {
            let least = if signed { "llvm.smin" } else { "llvm.umin" };
            store.set_operand(
                0,
                Builder::before(store).intrinsic(least, &[counter], &[store.operand(0), last]),
            );
        }
        let b = Builder::after(call);
        b.store(b.select(has_next, b.i32(0), b.load(b.module().int(32), is_last)), is_last);
    }

    /// For the address of an iteration's element in the buffer.
    fn redirect(&self, element: Value) {
        let (b, index) = (Builder::before(element), element.operand(1));
        // Under `exclusive` it is the one before, which clang skips for the first iteration.
        if index.has_op(Op::Sub) {
            index.drop_poison_flags();
            let is_first = |test: &Value| test.int_predicate() == Some(IntPredicate::EQ);
            index
                .operand(0)
                .users()
                .into_iter()
                .filter(is_first)
                .for_each(|test| test.replace_uses(b.bool(false)));
        }
        element.set_operand(1, b.add(b.sub(index, b.load(index.ty(), self.first)), b.i64(Scan::FIRST)));
    }
}
