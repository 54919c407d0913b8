//! Runs several of a thread's iterations of a fused loop as one, with all their loads first.
//!
//! ```text
//! for (; i < n; i += step)       =>     for (; i + step < n; i += 2 * step) {
//!   b[i] = f(a[i]);                       x = a[i]; y = a[i + step];
//!                                         b[i] = f(x); b[i + step] = f(y);
//!                                       }
//!                                       for (; i < n; i += step) b[i] = f(a[i]);
//! ```
//!
//! Any two iterations could have gone to different teams, so neither writes the program's data that the other
//! reads. That does not hold for a launch of one team, which takes only the second loop.

use super::early_loads::{EarlyLoads, stops_loads};
use super::shapes::{is_plain, loops};
use crate::team::unrolling;
use ompforge_gpu::Target;
use ompforge_llvm::{
    Aliases, Builder, CopiedBlocks, Dominators, Expression, Function, Loop, Value, reachable,
};
use ompforge_plan::{Card, cost};
use std::collections::HashMap;

/// Returns the most iterations that now run as one.
pub fn interleave(kernel: Function, card: &Card) -> Option<u32> {
    let is_marked = |it: &Loop| unrolling::has_independent_iterations(it.latch.terminator());
    loops(kernel).iter().any(is_marked).then(|| kernel.run_passes("loop-simplify,lcssa"))?;
    let most =
        loops(kernel).into_iter().filter(is_marked).filter_map(|it| interleave_loop(&it, card)).max()?;
    kernel.run_passes("early-cse,dce");
    Some(most)
}

fn interleave_loop(it: &Loop, card: &Card) -> Option<u32> {
    let (kernel, back_edge) = (it.header.function(), it.latch.terminator());
    unrolling::forbid(back_edge);
    let body = it.instructions();
    let test = ExitTest::of(it).filter(|_| !body.iter().copied().any(stops_loads))?;
    let aliases = Aliases::default();
    let early =
        EarlyLoads::of(it, &Dominators::of(kernel), card, |store, load| aliases.may_change(store, load));
    let count = cost::iterations_in_flight(early.bytes, body.len(), card)?;

    let copies: Vec<CopiedBlocks> = (0..count).map(|_| CopiedBlocks::of(&it.blocks)).collect();
    let numbered = copies
        .iter()
        .enumerate()
        .flat_map(|(number, copy)| copy.blocks.iter().map(move |&block| (block, number)));
    let mut iteration_of: HashMap<_, _> = numbered.collect();
    let joined = chain(it, &copies, &test);
    iteration_of.insert(joined.header, 0);

    let aliases = Aliases::default();
    let may_change = |store: Value, load: Value| {
        iteration_of[&store.block()] == iteration_of[&load.block()] && aliases.may_change(store, load)
    };
    EarlyLoads::of(&joined, &Dominators::of(kernel), card, may_change).move_up();
    Some(count)
}

/// What decides whether a loop goes on, as arithmetic on its counters.
struct ExitTest {
    condition: Expression,
    goes_on_if: bool,
    /// Each with its next value.
    counters: Vec<(Value, Expression)>,
}

impl ExitTest {
    fn of(it: &Loop) -> Option<ExitTest> {
        let condition = it.latch.terminator().condition().filter(|_| is_plain(it))?;
        let phis = it.header.phis();
        let next = |phi: Value| phi.incoming_from(it.latch).expect("a back edge");
        let inputs = |each: Value| match each {
            _ if !it.defines(each) => Vec::new(),
            _ if phis.contains(&each) => vec![next(each)],
            _ => each.operands(),
        };
        let of_counters = |value| Expression::of(value, |input| !it.defines(input) || phis.contains(&input));
        let counters = reachable([condition], inputs).into_iter().filter(|each| phis.contains(each));
        Some(ExitTest {
            condition: of_counters(condition)?,
            goes_on_if: it.latch.successors()[0] == it.header,
            counters: counters.map(|phi| Some((phi, of_counters(next(phi))?))).collect::<Option<_>>()?,
        })
    }

    /// Whether so many more iterations follow the one that starts with the counters of `first`.
    fn passes(&self, b: &Builder, first: &CopiedBlocks, times: usize) -> Value {
        let mut values: HashMap<Value, Value> =
            self.counters.iter().map(|&(phi, _)| (phi, first.value(phi))).collect();
        (0..times).fold(b.bool(true), |so_far, _| {
            let condition = self.condition.build_from(b, &mut values.clone());
            let next = |(phi, step): &(Value, Expression)| (*phi, step.build_from(b, &mut values.clone()));
            values = self.counters.iter().map(next).collect();
            b.select(so_far, if self.goes_on_if { condition } else { b.not(condition) }, b.bool(false))
        })
    }
}

/// Runs the copies in a row in front of the loop while enough iterations are left. Returns that row.
fn chain(it: &Loop, copies: &[CopiedBlocks], test: &ExitTest) -> Loop {
    let (first, last, exit) = (&copies[0], &copies[copies.len() - 1], it.exits()[0].1);
    let header = |copy: &CopiedBlocks| copy.blocks[0];
    let back_edge = |copy: &CopiedBlocks| copy.value(it.latch.terminator());
    let phis = it.header.phis();
    let mut carried: HashMap<Value, Value> = phis.iter().map(|&phi| (phi, first.value(phi))).collect();
    let now = |value: Value, copy: &CopiedBlocks, carried: &HashMap<Value, Value>| {
        carried.get(&value).copied().unwrap_or_else(|| copy.value(value))
    };
    let after = |copy: &CopiedBlocks, carried: &HashMap<Value, Value>| -> HashMap<Value, Value> {
        phis.iter()
            .map(|&phi| (phi, now(phi.incoming_from(it.latch).expect("a back edge"), copy, carried)))
            .collect()
    };
    for (earlier, copy) in copies.iter().zip(&copies[1..]) {
        carried = after(earlier, &carried);
        phis.iter().for_each(|phi| copy.value(*phi).replace_and_erase(carried[phi]));
        back_edge(earlier).block().end_with_jump(header(copy));
    }

    let (top, latch) = (header(first), back_edge(last).block());
    for phi in exit.phis() {
        phi.add_incoming(now(phi.incoming_from(it.latch).expect("the only exit"), last, &carried), latch);
    }
    back_edge(last).replace_successor(header(last), top);
    it.entering.terminator().replace_successor(it.header, top);
    let ends = after(last, &carried);
    let start = top.first_after_phis().split_before();
    let b = Builder::before(top.terminator());
    let has_teams = b.ult(b.i32(1), Target::of(top.function()).expect("it was rewritten").block_count(&b));
    let has_enough = b.and(has_teams, test.passes(&b, first, copies.len() - 1));
    drop(b);
    top.skip_unless(has_enough, it.header);
    let renew = |old: Value, incoming: [(Value, _); 2]| {
        let new = Builder::before(old).phi(old.ty());
        incoming.into_iter().for_each(|(value, from)| new.add_incoming(value, from));
        (old, new)
    };
    let from = |phi: Value, block| (phi.incoming_from(block).expect("an edge"), block);
    let both = |&phi: &Value| {
        let copy = first.value(phi);
        [
            renew(copy, [from(phi, it.entering), (ends[&phi], latch)]),
            renew(phi, [(copy, top), from(phi, it.latch)]),
        ]
    };
    let renewed: Vec<_> = phis.iter().flat_map(both).collect();
    renewed.into_iter().for_each(|(old, new)| old.replace_and_erase(new));
    Loop::between(start, top, latch)
}
