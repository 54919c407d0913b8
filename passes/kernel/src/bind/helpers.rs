//! Has spare blocks fill and fold the private copies of long arrays, which leave room for only a few threads.
//!
//! ```text
//! blocks:    | helpers that fill | teams | helpers that fold | idle
//! ```
//!
//! Each group waits until those before it have finished. Helpers share out the elements, and fold each in the order
//! of the threads and then of the teams. With short arrays or few blocks there are none, and teams do it themselves.

use super::teams::Teams;
use crate::team::{Frame, Rewrite};
use ompforge_llvm::{Builder, Function, Value};
use ompforge_openmp::{Chore, LaunchCounter, Marker, of_arguments_alone};
use ompforge_plan::ReductionTuning;
use ompforge_plan::facts::Owner;
use ompforge_plan::plan::Binding;
use std::collections::HashMap;

pub struct Helpers<'a> {
    tuning: &'a ReductionTuning,
    /// Threads' copies come before teams'.
    arrays: Vec<Array>,
}

struct Array {
    offer: Value,
    chore: Chore,
    slot: usize,
    /// For threads' copies, the slot of their team's.
    outer_slot: Option<usize>,
}

/// Where the first team's slots lie in scratch memory, with the size of each copy in them, and how far the next team's are.
pub struct Layout {
    pub slots: HashMap<usize, (Value, Value)>,
    pub team_bytes: Value,
}

impl<'a> Helpers<'a> {
    /// Turns all offers down unless every one can be taken.
    pub fn read(function: Function, binding: &Binding, tuning: &'a ReductionTuning) -> Option<Self> {
        let slot_of = |address: Value| {
            Some(address.underlying_object()).filter(|&object| Marker::Memory.is(object)).map(Frame::slot_of)
        };
        let read = |&offer: &Value| {
            let chore = Chore::read(offer);
            let slot = slot_of(chore.copy).filter(|_| of_arguments_alone(chore.bytes).is_some())?;
            let outer_slot = match binding.slots[slot].owner {
                Owner::Thread => Some(slot_of(chore.outer)?),
                _ => of_arguments_alone(chore.outer).map(|_| None)?,
            };
            Some(Array { offer, chore, slot, outer_slot })
        };
        let offers = Marker::Helped.calls_in(function);
        let Some(mut arrays) =
            offers.iter().map(read).collect::<Option<Vec<_>>>().filter(|all| !all.is_empty())
        else {
            offers.into_iter().for_each(|offer| offer.replace_and_erase(offer.ty().zero()));
            return None;
        };
        arrays.sort_by_key(|array| (array.outer_slot.is_none(), array.slot));
        Some(Helpers { tuning, arrays })
    }

    /// Helpers do their work and return here, as does all that is idle. `teams` are renumbered.
    pub fn split_off(&self, rewrite: &Rewrite, b: &Builder, layout: &Layout, teams: &mut Teams) {
        let (target, tuning) = (rewrite.target, self.tuning);
        let (blocks, block, thread) = (target.block_count(b), teams.team, target.thread_id(b));
        let of_launch = |value: Value| b.freeze(of_arguments_alone(value).expect("just read").build(b));
        // An array that is never reached may have no memory, or be longer than the copy outside.
        let length = |array: &Array| b.umin(of_launch(array.chore.bytes), layout.slots[&array.slot].1);
        let within_outer = |array: &Array| {
            let outer = self.arrays.iter().filter(|outer| Some(outer.slot) == array.outer_slot);
            outer.map(length).fold(length(array), |own, outer| b.umin(own, outer))
        };
        let arrays: Vec<(&Array, Value)> =
            self.arrays.iter().map(|array| (array, within_outer(array))).collect();

        let is_long = arrays.iter().fold(b.bool(false), |others, &(array, bytes)| {
            b.or(others, b.ule(b.i64(tuning.fewest_helped_elements * array.chore.element_bytes), bytes))
        });
        let third = b.udiv(blocks, b.i32(3));
        let is_helped = b.and(is_long, b.not(b.is_zero(third)));
        teams.count = b.select(is_helped, b.umin(teams.count, third), teams.count);
        let half_of_rest = b.lshr(b.sub(blocks, teams.count), b.i32(1));
        let helpers = b.select(is_helped, b.umin(half_of_rest, b.i32(tuning.most_helpers)), b.i32(0));
        let crew = Crew { layout, teams, helpers, thread, size: target.block_size(b) };

        b.return_if(b.ult(block, helpers), |b| {
            arrays.iter().for_each(|&(array, bytes)| crew.fill(b, block, array, bytes));
            target.block_barrier(b);
            b.if_then(b.is_zero(thread), |b| _ = rewrite.count(b, LaunchCounter::Finished));
        });
        let before_folding = b.add(helpers, teams.count);
        let originals: Vec<_> =
            self.arrays.iter().map(|it| it.outer_slot.is_none().then(|| of_launch(it.chore.outer))).collect();
        b.return_if(b.ule(before_folding, block), |b| {
            let helper = b.sub(block, before_folding);
            b.if_then(b.ult(helper, helpers), |b| {
                b.if_then(b.is_zero(thread), |b| {
                    rewrite.wait_for(b, LaunchCounter::Finished, before_folding)
                });
                target.block_barrier(b);
                for (&(array, bytes), original) in arrays.iter().zip(originals) {
                    crew.fold(b, helper, array, bytes, original);
                }
            });
        });
        b.return_if(b.ule(teams.size, thread), |_| {});
        rewrite.wait_for(b, LaunchCounter::Finished, helpers);
        teams.team = b.sub(block, helpers);
        self.arrays.iter().for_each(|array| array.offer.replace_and_erase(is_helped));
    }
}

/// The threads of the helpers on one side.
struct Crew<'a> {
    layout: &'a Layout,
    teams: &'a Teams,
    helpers: Value,
    thread: Value,
    size: Value,
}

impl Crew<'_> {
    fn fill(&self, b: &Builder, helper: Value, array: &Array, bytes: Value) {
        let (first, stride) = self.layout.slots[&array.slot];
        let copies = if array.outer_slot.is_some() { self.teams.size } else { b.i32(1) };
        self.for_each_element(b, helper, array, bytes, |b, element| {
            self.for_each_team(b, element, |b, offset| {
                b.for_range(b.i32(0), copies, b.i32(1), |b, copy| {
                    b.call(array.chore.fill, &[b.offset(first, b.add(offset, b.mul(b.widen(copy), stride)))]);
                });
            });
        });
    }

    /// A thread has the same elements of a team's copy as of those that fold into it, and so waits for no other.
    fn fold(&self, b: &Builder, helper: Value, array: &Array, bytes: Value, original: Option<Value>) {
        let (first, stride) = self.layout.slots[&array.slot];
        let fold = |b: &Builder, outer: Value, offset: Value, count: Value, stride: Value| {
            b.call(array.chore.fold, &[b.offset(outer, offset), b.offset(first, offset), count, stride]);
        };
        self.for_each_element(b, helper, array, bytes, |b, element| match original {
            Some(original) => fold(b, original, element, self.teams.count, self.layout.team_bytes),
            None => self.for_each_team(b, element, |b, offset| {
                let (of_team, _) = self.layout.slots[&array.outer_slot.expect("it has no original")];
                fold(b, of_team, offset, self.teams.size, stride)
            }),
        });
    }

    /// `body` gets each offset in bytes.
    fn for_each_element(
        &self,
        b: &Builder,
        helper: Value,
        array: &Array,
        bytes: Value,
        body: impl FnOnce(&Builder, Value),
    ) {
        let in_bytes = |count: Value| b.mul(b.widen(count), b.i64(array.chore.element_bytes));
        let first = in_bytes(b.add(b.mul(helper, self.size), self.thread));
        b.for_range(first, bytes, in_bytes(b.mul(self.helpers, self.size)), body);
    }

    fn for_each_team(&self, b: &Builder, element: Value, body: impl FnOnce(&Builder, Value)) {
        b.for_range(b.i32(0), self.teams.count, b.i32(1), |b, team| {
            body(b, b.add(element, b.mul(b.widen(team), self.layout.team_bytes)))
        });
    }
}
