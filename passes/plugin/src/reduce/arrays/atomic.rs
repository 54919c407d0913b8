//! Array copies that are only updated with the operator.
//!
//! A thread's updates go straight into the copy outside, by atomics. A team's copy is in shared memory
//! if it fits, and is merged into the original at the end; otherwise it is the original.

use super::Array;
use crate::reduce::merge::Merger;
use crate::reduce::update::Update;
use crate::team::{Frame, Home, Rewrite, Slot};
use ompforge_llvm::{Builder, Dominators, Expression, Op, Uses, Value};
use ompforge_openmp::{Effects, ElementLoop, Marker};
use std::collections::HashMap;

/// Shared memory for all of a kernel's team copies, and for one whose length is not constant.
const SHARED_BYTES: u64 = 32 << 10;
const RUNTIME_LENGTH_BYTES: u64 = 16 << 10;
/// Every team merges its whole copy, so more teams than fill the GPU only add atomics.
const USEFUL_TEAMS: u32 = 1024;
/// Each run takes registers. Further updates share the last one.
const MOST_RUNS: usize = 4;

pub struct Updates {
    merger: Merger,
    /// clang's loop that fills the copy with the identity.
    initialization: ElementLoop,
    /// The first element of the copy outside, computed in front of that loop.
    outer: Expression,
    updates: Vec<Update>,
    /// Whether threads synchronize before the end, so that one may count on the outer copy being unchanged.
    outer_must_wait: bool,
}

#[derive(Default)]
pub struct Replacements {
    /// What stands for each team copy that is gone.
    team_copies: HashMap<Value, Value>,
    shared_bytes: u64,
}

impl Updates {
    /// `inner` are the arrays planned so far, which may fold into this one.
    pub fn find(
        rewrite: &Rewrite,
        array: &Array,
        inner: &[Array],
        loops: &[ElementLoop],
        dominators: &Dominators,
    ) -> Option<Updates> {
        let (object, uses) = (array.item.object, Uses::of(array.item.object));
        let operator =
            array.combiner.with_op(Op::Load).into_iter().find_map(|load| combination(array, load))?.operator;
        let comes_first = |each: &&ElementLoop| {
            let fills = each.source.is_none() && array.item.starts_at(each.start(each.target));
            fills && uses.accesses().all(|access| precedes(each, access, dominators))
        };
        let initialization = loops.iter().find(comes_first)?.clone();
        let [fill] = initialization
            .shape
            .instructions()
            .into_iter()
            .filter(|each| each.may_write())
            .collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let identity =
            fill.has_op(Op::Store).then(|| fill.operand(0)).filter(|&value| operator.has_identity(value))?;
        let merger = Merger { target: rewrite.target, operator, identity, combiner: array.combiner };

        let folds_in = |other: &&Array| {
            other
                .updates
                .as_ref()
                .is_some_and(|it| it.merger.operator == operator && it.merger.identity == identity)
        };
        let clangs: Vec<&ElementLoop> = [&initialization, &array.combination]
            .into_iter()
            .chain(inner.iter().filter(folds_in).map(|other| &other.combination))
            .collect();
        let by_user = |accesses: &[Value]| -> Vec<Value> {
            accesses
                .iter()
                .copied()
                .filter(|&access| !clangs.iter().any(|each| each.shape.defines(access)))
                .collect()
        };
        let (reads, writes) = (by_user(&uses.reads), by_user(&uses.writes));
        let fits = |update: &Update| {
            let indexed = is_offset_of(update.load.operand(0), object);
            update.operator == operator
                && update.load.ty() == identity.ty()
                && indexed
                && update.is_uninterrupted(&uses.writes)
        };
        let updates: Vec<Update> =
            reads.into_iter().map(|load| Update::at(load).filter(fits)).collect::<Option<_>>()?;
        let contained = uses.calls.is_empty()
            && !uses.mixed
            && uses.escapes.iter().all(|&store| array.reduction.lists(store));
        let whole_elements = object.module().size_of(identity.ty()) == array.combination.element_bytes();
        let allowed = !(merger.rounds() && rewrite.options.no_fp_atomics);
        let start = array.combination.start(array.combination.target);
        let outer = Expression::at(start, entry_test(&initialization), dominators)?;
        let indexed_outer = inner.iter().filter(folds_in).all(|other| {
            let start = other.combination.start(other.combination.target);
            !uses.derived.contains(&start) || is_offset_of(start, object)
        });
        let outer_must_wait = synchronizes_before_end(rewrite, array, &initialization, dominators);
        (contained && whole_elements && allowed && indexed_outer && updates.len() == writes.len())
            .then_some(Updates { merger, initialization, outer, updates, outer_must_wait })
    }

    /// Removes the initialization. Returns the instruction that now stands in its place.
    pub fn skip_start(&self) -> Value {
        let place = entry_test(&self.initialization);
        let anchor = Builder::before(place).freeze(place.module().int(1).zero());
        self.initialization.skip();
        anchor
    }

    pub fn apply(&self, rewrite: &mut Rewrite, array: &Array, start: Value, replacements: &mut Replacements) {
        let b = Builder::before(start);
        let written = self.outer.build(&b);
        let outer = b.generic(replacements.translate(&b, written));
        if array.reduction.across_teams {
            let copy = self.team_copy(rewrite, array, &b, outer, replacements);
            replacements.team_copies.insert(array.item.object, copy);
            self.rewrite_updates(array, copy, |b, _, address, value| self.merger.merge(b, address, value));
        } else {
            // Nothing reads a team's copy that is gone.
            let is_staged =
                self.outer_must_wait && !replacements.team_copies.contains_key(&written.underlying_object());
            let copy = if is_staged { self.start_region_copy(rewrite, array, &b) } else { outer };
            let runs: Vec<_> =
                self.updates.iter().take(MOST_RUNS).map(|_| self.merger.start_run(&b, copy)).collect();
            self.rewrite_updates(array, copy, |b, index, address, value| {
                self.merger.extend_run(b, &runs[index.min(MOST_RUNS - 1)], address, value);
            });
            let end = Builder::before(array.reduction.call);
            runs.iter().for_each(|run| self.merger.end_run(&end, run));
            if is_staged {
                rewrite.synchronize(&end, array.region());
                array.for_each_element(&end, array.region().width(), self.merging(outer, copy));
            }
            rewrite.made(
                "OF122",
                array.reduction.call,
                "array reduction: threads keep no copies and update by atomics",
            );
        }
        if self.merger.rounds() {
            let text = "array reduction: atomics order floating-point operations, so the last bits may vary \
                        between runs; --no-fp-atomics forbids this";
            rewrite.made("OF125", array.reduction.call, text);
        }
    }

    fn rewrite_updates(&self, array: &Array, copy: Value, merge: impl Fn(&Builder, usize, Value, Value)) {
        for (index, update) in self.updates.iter().enumerate() {
            let b = Builder::before(update.store);
            let offset =
                b.distance(update.store.operand(1), array.item.object).expect("checked by is_offset_of");
            update.load.replace_and_erase(self.merger.identity);
            merge(&b, index, b.offset(copy, offset), update.store.operand(0));
            update.store.erase();
        }
    }

    /// One copy for all of the region's threads.
    fn start_region_copy(&self, rewrite: &mut Rewrite, array: &Array, b: &Builder) -> Value {
        let slot = Slot { home: Home::Either, bytes: array.item.bytes, ..Slot::shared("reduction", 0) };
        let copy = Frame::address(b, rewrite.frame.add(b, slot), array.item.size(b));
        array.for_each_element(b, array.region().width(), self.filling(copy));
        rewrite.synchronize(b, array.region());
        copy
    }

    fn filling(&self, copy: Value) -> impl Fn(&Builder, Value) {
        move |b, offset| _ = b.store(self.merger.identity, b.offset(copy, offset))
    }

    fn merging(&self, outer: Value, copy: Value) -> impl Fn(&Builder, Value) {
        move |b, offset| {
            let value = b.load(self.merger.identity.ty(), b.offset(copy, offset));
            self.merger.merge(b, b.offset(outer, offset), value);
        }
    }

    /// Returns what the team updates: a copy in shared memory, or the `original`.
    fn team_copy(
        &self,
        rewrite: &mut Rewrite,
        array: &Array,
        b: &Builder,
        original: Value,
        so_far: &mut Replacements,
    ) -> Value {
        let (call, capacity) = (array.reduction.call, array.item.bytes.unwrap_or(RUNTIME_LENGTH_BYTES));
        rewrite.limit_teams(USEFUL_TEAMS);
        // Dynamic shared memory, which an unknown callee may use too, can take all that stock leaves free.
        let draft = &rewrite.draft;
        let is_unknown =
            |call: Value| draft.program.effects(call).intersects(Effects::UNKNOWN | Effects::INDIRECT);
        let is_contested =
            draft.program.uses_dynamic_memory() || draft.function.calls().into_iter().any(is_unknown);
        if is_contested || so_far.shared_bytes + capacity > SHARED_BYTES {
            rewrite.made(
                "OF123",
                call,
                "array reduction: global atomics, since a team's copy would not fit in shared memory",
            );
            return original;
        }
        so_far.shared_bytes += capacity;
        let condition = if array.item.bytes.is_some() {
            String::new()
        } else {
            format!(" up to {capacity} bytes, else global atomics")
        };
        rewrite.made(
            "OF123",
            call,
            format!("array reduction: one copy for each team in shared memory{condition}"),
        );

        let shared = rewrite.frame.allocate(b, Slot::shared("reduction", capacity));
        let fits = b.ule(array.item.size(b), b.i64(capacity));
        let for_each = |b: &Builder, body: &dyn Fn(&Builder, Value)| {
            b.if_then(fits, |b| array.for_each_element(b, Marker::Size.get(b), body));
        };
        Marker::region(b, |b| for_each(b, &self.filling(shared)));
        for_each(&Builder::before(call), &self.merging(original, shared));
        b.select(fits, shared, original)
    }
}

impl Replacements {
    /// Redirects a pointer into a team copy that is gone.
    fn translate(&self, b: &Builder, pointer: Value) -> Value {
        let object = pointer.underlying_object();
        let moved = self
            .team_copies
            .get(&object)
            .and_then(|&copy| Some(b.offset(copy, b.distance(pointer, object)?)));
        moved.unwrap_or(pointer)
    }
}

/// The element combiner as an update, if it is `*to = *to OP *from` and nothing more.
fn combination(array: &Array, load: Value) -> Option<Update> {
    let [to, from] = array.combiner.parameters()[..] else { return None };
    let update = Update::at(load).filter(|_| load.operand(0) == to)?;
    let is_conversion = |each: &Value| matches!(each.op(), Some(Op::SExt | Op::ZExt | Op::Trunc));
    let steps: Vec<Value> =
        array.combiner.instructions().into_iter().filter(|each| !is_conversion(each)).collect();
    let count =
        |ops: &[Op]| steps.iter().filter(|each| each.op().is_some_and(|op| ops.contains(&op))).count();
    let arithmetic = count(&[
        Op::Add,
        Op::FAdd,
        Op::Mul,
        Op::FMul,
        Op::And,
        Op::Or,
        Op::Xor,
        Op::ICmp,
        Op::FCmp,
        Op::Call,
    ]);
    let plumbing = count(&[Op::Load, Op::Store, Op::Select, Op::Br, Op::Return]);
    let constant_free = steps
        .iter()
        .filter(|each| !each.is_call())
        .all(|each| !each.operands().iter().any(|o| o.is_constant()));
    let reads_other = matches!(from.users()[..], [other] if other.has_op(Op::Load) && other.ty() == load.ty() && !other.is_unused());
    let minimal = arithmetic == 1 && plumbing + 1 == steps.len() && count(&[Op::Load, Op::Store]) == 3;
    (minimal && constant_free && reads_other && !steps.iter().any(|each| each.calls("llvm.fmuladd")))
        .then_some(update)
}

fn synchronizes_before_end(
    rewrite: &Rewrite,
    array: &Array,
    initialization: &ElementLoop,
    dominators: &Dominators,
) -> bool {
    let end = array.reduction.call;
    rewrite.draft.function.instructions().into_iter().any(|each| {
        each != end
            && precedes(initialization, each, dominators)
            && rewrite.draft.program.effects(each).contains(Effects::SYNCHRONIZES)
            && !dominators.dominates(end, each)
    })
}

/// The branch that enters the loop, or skips it for an empty array.
fn entry_test(initialization: &ElementLoop) -> Value {
    initialization.shape.entering.terminator()
}

fn precedes(initialization: &ElementLoop, access: Value, dominators: &Dominators) -> bool {
    access.block() != initialization.shape.entering
        && dominators.block_dominates(initialization.shape.entering, access.block())
}

fn is_offset_of(pointer: Value, object: Value) -> bool {
    pointer.strip(&[Op::GetElementPtr, Op::AddrSpaceCast]) == object
}
