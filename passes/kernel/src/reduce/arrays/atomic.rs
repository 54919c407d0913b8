//! Array copies that are only updated with the operator.
//!
//! A thread's updates go straight into the copy outside, by atomics. A team's copy is in shared memory
//! if it fits, and is merged into the original at the end; otherwise it is the original.

use super::elements::for_each_element;
use crate::reduce::merge::Merger;
use crate::team::{Frame, Rewrite};
use ompforge_gpu::Target;
use ompforge_llvm::{Builder, Value};
use ompforge_openmp::{Array, Marker, Updates};
use ompforge_plan::facts::{Home, Slot};
use std::collections::HashMap;

pub struct Atomics<'a> {
    array: &'a Array,
    updates: &'a Updates,
    merger: Merger,
    /// Stands where the copy was filled.
    start: Value,
}

/// What stands for each team copy that is gone.
#[derive(Default)]
pub struct Replacements(HashMap<Value, Value>);

impl<'a> Atomics<'a> {
    /// Removes the loop that fills the copy.
    pub fn skip_start(array: &'a Array, target: Target) -> Self {
        let updates = array.updates.as_ref().expect("atomics need plain updates");
        let place = updates.initialization.entry_test();
        let start = Builder::before(place).freeze(place.module().int(1).zero());
        updates.initialization.skip();
        let merger = Merger {
            target,
            operator: updates.operator,
            identity: updates.identity,
            combiner: array.combiner,
        };
        Atomics { array, updates, merger, start }
    }

    /// Unless updates may reach the outer copy `early`, they wait in one that the region shares.
    pub fn in_threads(self, rewrite: &mut Rewrite, early: bool, most_runs: usize, gone: &Replacements) {
        let (b, array) = (Builder::before(self.start), self.array);
        let outer = self.outer(&b, gone);
        let copy = if early { outer } else { self.start_region_copy(rewrite, &b) };
        let runs: Vec<_> =
            self.updates.all.iter().take(most_runs).map(|_| self.merger.start_run(&b, copy)).collect();
        self.rewrite_updates(copy, |b, index, address, value| {
            self.merger.extend_run(b, &runs[index.min(most_runs - 1)], address, value);
        });
        let end = Builder::before(array.call);
        runs.iter().for_each(|run| self.merger.end_run(&end, run));
        if !early {
            rewrite.synchronize(&end, array.region);
            for_each_element(&end, array, array.region.width(), self.merging(outer, copy));
        }
        rewrite.made("OF122", array.call, "array reduction: threads keep no copies and update by atomics");
        self.report_rounding(rewrite);
    }

    pub fn in_team(self, rewrite: &mut Rewrite, shared_bytes: Option<u64>, gone: &mut Replacements) {
        let b = Builder::before(self.start);
        let original = self.outer(&b, gone);
        let copy =
            shared_bytes.map_or(original, |capacity| self.start_team_copy(rewrite, &b, original, capacity));
        gone.0.insert(self.array.item.object, copy);
        self.rewrite_updates(copy, |b, _, address, value| self.merger.merge(b, address, value));
        let text = match (shared_bytes, self.array.item.bytes) {
            (None, _) => "global atomics, since a team's copy would not fit in shared memory".into(),
            (Some(_), Some(_)) => "one copy for each team in shared memory".into(),
            (Some(bytes), None) => {
                format!("one copy for each team in shared memory up to {bytes} bytes, else global atomics")
            }
        };
        rewrite.made("OF123", self.array.call, format!("array reduction: {text}"));
        self.report_rounding(rewrite);
    }

    fn report_rounding(&self, rewrite: &mut Rewrite) {
        if self.updates.operator.rounds(self.updates.identity) {
            let text = "array reduction: atomics order floating-point operations, so the last bits may vary \
                        between runs; --no-fp-atomics forbids this";
            rewrite.made("OF125", self.array.call, text);
        }
    }

    /// The first element of the copy outside, or of what stands for it.
    fn outer(&self, b: &Builder, gone: &Replacements) -> Value {
        let pointer = self.updates.outer.build(b);
        let object = pointer.underlying_object();
        let moved = gone.0.get(&object).and_then(|&copy| Some(b.offset(copy, b.distance(pointer, object)?)));
        b.generic(moved.unwrap_or(pointer))
    }

    fn rewrite_updates(&self, copy: Value, merge: impl Fn(&Builder, usize, Value, Value)) {
        for (index, update) in self.updates.all.iter().enumerate() {
            let b = Builder::before(update.store);
            let offset = b
                .distance(update.store.operand(1), self.array.item.object)
                .expect("an update indexes the copy");
            update.load.replace_and_erase(self.merger.identity);
            merge(&b, index, b.offset(copy, offset), update.store.operand(0));
            update.store.erase();
        }
    }

    /// One copy for all of the region's threads.
    fn start_region_copy(&self, rewrite: &mut Rewrite, b: &Builder) -> Value {
        let array = self.array;
        let slot = Slot { home: Home::Either, bytes: array.item.bytes, ..Slot::shared(0) };
        let copy = Frame::address(b, rewrite.frame.add(b, "reduction", slot), array.item.size(b));
        for_each_element(b, array, array.region.width(), self.filling(copy));
        rewrite.synchronize(b, array.region);
        copy
    }

    /// Returns what the team updates: a copy in shared memory if the array fits, or else the `original`.
    fn start_team_copy(&self, rewrite: &mut Rewrite, b: &Builder, original: Value, capacity: u64) -> Value {
        let shared = rewrite.frame.allocate(b, "reduction", Slot::shared(capacity));
        let fits = b.ule(self.array.item.size(b), b.i64(capacity));
        let for_each = |b: &Builder, width: Value, body: &dyn Fn(&Builder, Value)| {
            b.if_then(fits, |b| for_each_element(b, self.array, width, body));
        };
        let end = Builder::before(self.array.call);
        if !self.array.filled_by_all.is_empty() {
            for_each(b, self.array.region.width(), &self.filling(shared));
            [b, &end].into_iter().for_each(|b| rewrite.synchronize(b, self.array.region));
        } else {
            Marker::region(b, |b| for_each(b, Marker::Size.get(b), &self.filling(shared)));
        }
        for_each(&end, self.array.region.width(), &self.merging(original, shared));
        b.select(fits, shared, original)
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
}
