//! Lets a warp take a thread's place, so that its lanes can share a [`Row`] and read it in one piece.
//!
//! ```text
//! for (r = thread; …) {                  for (r = thread / 32; …) {
//!   simd for (c = 0; …; c++)       =>      for (c = thread % 32; …; c += 32) sum += a[r][c];
//!     sum += a[r][c];                      sum = total of the warp;
//!   out[r] = sum;                          if (thread % 32 == 0) out[r] = sum;
//! }                                      }
//! ```
//!
//! Every lane runs what comes before the row, so that may write nothing. Loops are emitted for an open number of
//! lanes. Once nothing else is left to lower, [`share_rows`] sets it to a warp in a version for long rows, and
//! otherwise to one.

use crate::team::{Rewrite, shuffle_down};
use ompforge_gpu::Target;
use ompforge_llvm::{Block, Builder, Dominators, Expression, Function, Loop, Op, Value, reachable};
use ompforge_openmp::{Accumulator, Draft, Effects, Marker, Model, Operator, Row, Workshare};
use std::collections::HashMap;

/// A function that takes the condition for a warp, and stands for the number of lanes.
const LANES: &str = "ompforge_lanes";
/// On back edges.
const OUTER: &str = "ompforge.rows";
const ROW: &str = "ompforge.row";

/// What stands in for the threads of a loop that holds a row.
pub struct Lanes<'a> {
    pub outer: &'a Workshare,
    pub row: Row,
    count: Value,
}

impl<'a> Lanes<'a> {
    pub fn open(model: &Model, outer: &'a Workshare, target: Target, shortest: u32) -> Option<Lanes<'a>> {
        let (b, row) = (&Builder::before(outer.start), Row::of(model, outer)?);
        let request = match outer.place.active_region().filter(|region| !region.has_whole_team()) {
            Some(region) => region.requested_threads()?,
            None => b.i32(0),
        };
        let bound = b.widen(b.freeze(Expression::of_arguments(row.bound)?.build(b)));
        // The counter must have room for a longer step.
        let is_long = b.and(b.ule(b.i64(shortest.into()), bound), b.ult(bound, b.i64(1 << 30)));
        let (module, suits) =
            (b.module(), b.and(is_long, b.is_zero(b.urem(request, b.i32(target.warp_size)))));
        let function = module.function(LANES).unwrap_or_else(|| {
            let function = module.add_function(LANES, module.int(32).function(&[suits.ty()]));
            function.add_flags(&["memory", "nounwind", "willreturn", "speculatable"]);
            function.define().position().set_operand(0, b.i32(1));
            function
        });
        Some(Lanes { outer, row, count: b.call(function, &[suits]) })
    }

    /// A thread's number or a number of threads, counted in groups of lanes.
    pub fn in_groups(&self, b: &Builder, threads: Value) -> Value {
        b.udiv(threads, self.count)
    }

    /// A lane's first iteration of the row, and its stride.
    pub fn progression(&self, b: &Builder) -> [Value; 2] {
        [b.urem(Marker::Thread.get(b), self.count), self.count].map(|value| b.widen(value))
    }

    /// Call this when the outer loop and a worksharing row have their strides.
    pub fn finish(&self) {
        let Row { shape, counter, start, .. } = &self.row;
        if start.is_none() {
            let b = Builder::before(shape.entering.terminator());
            let [first, step] = self.progression(&b).map(|value| b.resize(value, counter.ty()));
            let next = Builder::before(shape.latch.terminator()).add(*counter, step);
            for (index, (_, from)) in counter.incoming().into_iter().enumerate() {
                counter.set_operand(index, if from == shape.latch { next } else { first });
            }
            shape.latch.terminator().set_tag("llvm.loop", false);
        }
        shape.latch.terminator().set_tag(ROW, true);
        self.outer.body.as_ref().expect("it holds the row").shape.latch.terminator().set_tag(OUTER, true);
    }
}

/// Returns whether the kernel now has a version in which warps share rows.
pub fn share_rows(rewrite: &mut Rewrite, draft: &Draft) -> bool {
    let (function, target) = (draft.function, rewrite.target);
    let suits = match &lanes_in(function)[..] {
        [] => return false,
        [only] => Expression::of_arguments(only.operand(0)),
        _ => None,
    };
    let version = function.duplicate();
    set_lanes(version, target.warp_size);
    version.run_passes("sroa<preserve-cfg>,instsimplify,adce");
    version.remove_unreachable_blocks();
    let sharing = suits.zip(Sharing::of(version, draft));
    if let Some((suits, sharing)) = &sharing {
        let text = "the lanes of a warp share this loop and its reduction, when it is long";
        rewrite.made("OF152", sharing.row.latch.terminator(), text);
        sharing.apply(target);
        let b = function.prologue();
        let has_warps = b.is_zero(b.urem(target.block_size(&b), b.i32(target.warp_size)));
        // A program that is limited to one team may know which thread gets an iteration.
        let fits = b.and(has_warps, b.ult(b.i32(1), target.block_count(&b)));
        b.return_from(b.and(fits, b.freeze(suits.build(&b))), version, &function.parameters());
    } else {
        version.erase();
    }
    set_lanes(function, 1);
    for back_edge in function.blocks().into_iter().map(Block::terminator) {
        [OUTER, ROW].into_iter().for_each(|tag| back_edge.set_tag(tag, false));
    }
    sharing.is_some()
}

fn lanes_in(function: Function) -> Vec<Value> {
    function.module().function(LANES).map_or_else(Vec::new, |lanes| function.calls_of(lanes))
}

fn set_lanes(function: Function, count: u32) {
    lanes_in(function).into_iter().for_each(|call| call.replace_and_erase(call.ty().constant(count.into())));
}

/// The proof that one lane can do all that follows the row.
struct Sharing {
    outer: Loop,
    row: Loop,
    accumulators: Vec<Accumulator>,
    /// The edges after which an iteration no longer comes to the row.
    partings: Vec<(Block, Block)>,
    /// The next value of each of the outer loop's phis that all lanes need.
    counters: HashMap<Value, Expression>,
}

impl Sharing {
    fn of(function: Function, draft: &Draft) -> Option<Sharing> {
        let dominators = Dominators::of(function);
        let tagged = |tag: &str| {
            let [back_edge] = function.instructions_where(|each| each.has_tag(tag))[..] else { return None };
            Loop::at(*back_edge.block().successors().first()?, &dominators)
                .filter(|it| it.latch == back_edge.block())
        };
        let (outer, row) = (tagged(OUTER)?, tagged(ROW)?);
        let earlier = |block: Block| if block == outer.header { Vec::new() } else { block.predecessors() };
        let by_all = reachable([row.header], earlier);
        let [(last, after)] = row.exits()[..] else { return None };
        let edges = by_all.iter().flat_map(|&from| from.successors().into_iter().map(move |to| (from, to)));
        let mut partings: Vec<_> = edges
            .filter(|&(from, to)| !by_all.contains(&to) && (from != outer.header || outer.contains(to)))
            .collect();
        partings.dedup();
        let is_simple = last == row.header
            && !by_all.contains(&after)
            && by_all
                .iter()
                .all(|&block| outer.contains(block) && block != outer.latch && block.successors().len() <= 2)
            && matches!(outer.exits()[..], [(from, _)] if from == outer.header)
            && outer.latch.successors() == [outer.header];

        let shared: Vec<Value> = by_all.iter().flat_map(|block| block.instructions()).collect();
        let acts = Effects::WRITES | Effects::SYNCHRONIZES | Effects::OBSERVES;
        let is_quiet = |each: &Value| {
            each.callee_starts_with("llvm.lifetime.")
                || !(draft.program.effects(*each).intersects(acts) || each.has_op(Op::Store))
        };
        let escapes = |each: &Value| each.users().into_iter().any(|user| !row.defines(user));
        let accumulator = |each: Value| {
            Accumulator::of(each, &row).filter(|_| each.has_op(Op::Phi) && each.block() == row.header)
        };
        let accumulators =
            row.instructions().into_iter().filter(escapes).map(accumulator).collect::<Option<_>>()?;

        // The other phis hold what the first lane alone adds to a reduction.
        let phis = outer.header.phis();
        let next = |phi: Value| phi.incoming_from(outer.latch).expect("a back edge");
        let inputs = |each: Value| match each {
            _ if !outer.defines(each) => Vec::new(),
            _ if phis.contains(&each) => vec![next(each)],
            _ => each.operands(),
        };
        let matters = |each: &Value| row.defines(*each) || !(each.has_op(Op::Phi) || each.is_speculatable());
        let needed = reachable(shared.iter().copied().filter(matters), inputs)
            .into_iter()
            .filter(|each| phis.contains(each));
        let counter = |phi| {
            Some((phi, Expression::of(next(phi), |input| !outer.defines(input) || phis.contains(&input))?))
        };
        let counters = needed.map(counter).collect::<Option<_>>()?;
        (is_simple && shared.iter().all(is_quiet)).then_some(Sharing {
            outer,
            row,
            accumulators,
            partings,
            counters,
        })
    }

    fn apply(&self, target: Target) {
        let Sharing { outer, row, .. } = self;
        let start = Builder::before(outer.entering.terminator());
        let lane = start.urem(target.thread_id(&start), start.i32(target.warp_size));
        // One back edge keeps the lanes in one loop.
        let join = outer.latch.terminator().split_before();
        let phis = outer.header.phis();
        let merge = |phi: &Value| {
            let (merged, back) =
                (Builder::before(join.first()).phi(phi.ty()), phi.incoming_from(join).expect("a back edge"));
            merged.add_incoming(back, outer.latch);
            phi.set_operand(
                phi.incoming().iter().position(|each| each.1 == join).expect("a back edge"),
                merged,
            );
            merged
        };
        let merged: Vec<Value> = phis.iter().map(merge).collect();
        target.warp_barrier(&Builder::before(join.terminator()));

        for &(from, to) in &self.partings {
            let parting = from.split_edges(to);
            let b = Builder::before(parting.terminator());
            if from == row.header {
                self.accumulators.iter().for_each(|each| add_up(&b, target, lane, each, row));
            }
            // The first lane may go on to overwrite what the others are still to read.
            target.warp_barrier(&b);
            for (phi, merged) in phis.iter().zip(&merged) {
                merged.add_incoming(self.counters.get(phi).map_or(*phi, |next| next.build(&b)), parting);
            }
            let is_first = b.is_zero(lane);
            drop(b);
            parting.skip_unless(is_first, join);
        }
    }
}

/// Leaves the warp's total in its first lane, for whatever uses the accumulator after the row.
fn add_up(b: &Builder, target: Target, lane: Value, it: &Accumulator, row: &Loop) {
    let (ty, warp) = (it.phi.ty(), target.warp_size);
    let users: Vec<Value> = it.phi.users().into_iter().filter(|&user| !row.defines(user)).collect();
    let bits = b.module().int(8 * b.module().size_of(ty) as u32);
    let total = (0..warp.ilog2()).fold(it.phi, |own, step| {
        let places = [lane, b.i32(warp >> (step + 1)), b.i32(warp)];
        let other = b.convert(shuffle_down(b, target, b.convert(own, bits), places), ty);
        let op = match (it.operator, ty.is_float()) {
            (Operator::Add, true) => Op::FAdd,
            (Operator::Add, false) => Op::Add,
            (Operator::Extreme { .. }, _) => {
                return b.call(it.update.callee().expect("a call"), &[own, other]);
            }
            _ => it.update.op().expect("an instruction"),
        };
        b.binary(op, own, other)
    });
    users.into_iter().for_each(|user| user.replace_operand(it.phi, total));
}
