//! Reductions of long arrays, and of sections whose length only the launch knows.
//!
//! clang gives every thread a copy, which it folds into the team's copy, which it folds into the
//! original. A copy that is only ever updated with the operator need not exist: see [`atomic`].
//! Any other copy is real, and lives in the launch's scratch memory: see [`private`].

mod atomic;
mod private;

use super::is_long;
use crate::team::Rewrite;
use atomic::Updates;
use ompforge_llvm::{Builder, Dominators, Expression, Function, Uses, Value};
use ompforge_openmp::{ElementLoop, Item, Obstacle, Reduction, Refusal, Region};

struct Array<'a> {
    reduction: &'a Reduction,
    item: Item,
    /// Folds the element at its second address into the one at its first.
    combiner: Function,
    /// clang's loop that folds this copy into the one outside.
    combination: ElementLoop,
    /// The first element of that outer copy, computed in front of the runtime call.
    outer: Expression,
    /// Whether the kernel reads that copy elsewhere, as an initializer does through `omp_orig`.
    outer_is_read: bool,
    updates: Option<Updates>,
}

pub struct Arrays<'a>(Vec<Array<'a>>);

pub fn plan<'a>(rewrite: &Rewrite, reductions: &'a [Reduction]) -> Result<Arrays<'a>, Refusal> {
    let mut arrays: Vec<Array> = Vec::new();
    if !reductions.iter().any(|reduction| reduction.items.iter().any(is_long)) {
        return Ok(Arrays(arrays));
    }
    let dominators = Dominators::of(rewrite.draft.function);
    let loops = ElementLoop::all(rewrite.draft.function, &dominators);
    // A team's copy is only updated if the threads' copies that fold into it are, so those come first.
    for across_teams in [false, true] {
        for reduction in reductions.iter().filter(|reduction| reduction.across_teams == across_teams) {
            for &item in reduction.items.iter().filter(|item| is_long(item)) {
                // A large structure looks like an array of bytes once clang has globalized it.
                let Some(combiner) = reduction.element_combiner(&item) else { continue };
                let array = Array::read(reduction, item, combiner, &loops, &dominators);
                let mut array =
                    array.ok_or_else(|| Obstacle::UnknownShape("an array reduction").at(reduction.call))?;
                array.updates = Updates::find(rewrite, &array, &arrays, &loops, &dominators);
                arrays.push(array);
            }
        }
    }
    Ok(Arrays(arrays))
}

impl<'a> Array<'a> {
    fn read(
        reduction: &'a Reduction,
        item: Item,
        combiner: Function,
        loops: &[ElementLoop],
        dominators: &Dominators,
    ) -> Option<Self> {
        let reads_copy =
            |each: &&ElementLoop| each.source.is_some_and(|source| item.starts_at(each.start(source)));
        let mut combinations = loops.iter().filter(|each| reduction.combination.contains(&each.shape.header));
        let combination = combinations.find(reads_copy)?.clone();
        let start = combination.start(combination.target);
        let outer = Expression::at(start, reduction.call, dominators)?;
        let uses = Uses::of(start.underlying_object());
        let mut readers = uses.reads.iter().chain(&uses.calls).chain(&uses.escapes);
        let outer_is_read =
            readers.any(|each| !each.is_instruction() || !reduction.combination.contains(&each.block()));
        Some(Array { reduction, item, combiner, combination, outer, outer_is_read, updates: None })
    }

    fn region(&self) -> Region {
        self.reduction.place.crew().expect("only reductions among several threads are planned")
    }

    /// Lets the region's threads share out the elements. `body` gets each one's offset in bytes.
    fn for_each_element(&self, b: &Builder, width: Value, body: impl FnOnce(&Builder, Value)) {
        let element = b.i64(self.combination.element_bytes());
        let [first, step] =
            [ompforge_openmp::Marker::Thread.get(b), width].map(|count| b.mul(b.widen(count), element));
        b.for_range(first, self.item.size(b), step, body);
    }
}

impl Arrays<'_> {
    pub fn items_of(&self, reduction: &Reduction) -> Vec<Item> {
        self.0.iter().filter(|array| array.reduction.call == reduction.call).map(|array| array.item).collect()
    }

    pub fn apply(&self, rewrite: &mut Rewrite) -> Result<(), Refusal> {
        // Skipping a loop needs its blocks as they were planned.
        let starts: Vec<Option<Value>> =
            self.0.iter().map(|array| array.updates.as_ref().map(Updates::skip_start)).collect();
        self.0.iter().for_each(|array| _ = array.combination.skip());
        let mut replacements = atomic::Replacements::default();
        for (array, start) in self.0.iter().zip(starts).rev() {
            match array.updates.as_ref().zip(start) {
                Some((updates, start)) => updates.apply(rewrite, array, start, &mut replacements),
                None => private::combine(rewrite, array),
            }
        }
        self.0.iter().try_for_each(|array| match array.updates {
            Some(_) => {
                // Only tests for an empty array, and addresses that nothing reads, are left.
                let object = array.item.object;
                object.replace_and_erase(Builder::before(object).local(object.module().int(8), 1));
                Ok(())
            }
            None => private::relocate(rewrite, array),
        })
    }
}
