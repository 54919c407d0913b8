//! A home for each local.
//!
//! | A local that | lives in |
//! |---|---|
//! | no other thread can see, or that is small and that parallel regions only read | the stack |
//! | the threads of a team share | a slot of team memory |
//! | belongs to one thread, but may be shown to others | that thread's part of a slot |
//! | does not fit the stack's budget | the same as if others saw it |

use crate::Card;
use crate::facts::{Kernel, Local, Locals};
use crate::freedom::{self, MayUseStack};
use crate::plan::{Overlay, Placement};
use ompforge_abi::ALLOCATION_ALIGNMENT;
use std::collections::{BTreeSet, HashSet};

/// Whether every thread should have its own copy of a team's variable, if it may.
pub fn is_worth_replicating(bytes: Option<u64>, card: &Card) -> bool {
    bytes.is_some_and(|bytes| bytes <= card.memory.largest_replica)
}

pub fn place_locals(kernel: &Kernel, locals: &Locals, card: &Card) -> Placement {
    let is_teams = |local: &Local| local.is_teams && !kernel.is_sequential;
    let (mut on_stack, mut of_team, mut of_threads) = (Vec::new(), Vec::new(), Vec::new());
    for (index, local) in locals.all.iter().enumerate() {
        let is_bulky = local.is_teams
            && local.is_globalized
            && local.bytes > Some(card.memory.team_variable_stack_bytes);
        if freedom::must_be_shared(kernel, local)
            || (is_teams(local) && !is_worth_replicating(local.bytes, card))
        {
            of_team.push(index);
        } else if let Some(permission) = freedom::to_use_stack(kernel, locals, local).filter(|_| !is_bulky) {
            on_stack.push((permission, index));
        } else {
            of_threads.push(index);
        }
    }
    let overflow = overflow(locals, card, &on_stack);
    for &index in &overflow {
        if is_teams(&locals.all[index]) { &mut of_team } else { &mut of_threads }.push(index);
    }
    let overflow: HashSet<usize> = overflow.into_iter().collect();
    on_stack.retain(|(_, index)| !overflow.contains(index));
    Placement { on_stack, of_team: overlay(locals, card, of_team), of_threads }
}

/// The globalized locals that the stack cannot take. Under a recursion nobody can add up the frames.
fn overflow(locals: &Locals, card: &Card, on_stack: &[(MayUseStack, usize)]) -> Vec<usize> {
    let ours = on_stack.iter().map(|&(_, index)| index).filter(|&index| locals.all[index].is_globalized);
    if locals.reaches_recursion {
        return ours.collect();
    }
    let bytes = |index: &usize| locals.all[*index].bytes.expect("a globalized local on the stack has a size");
    let (escaping, others): (Vec<_>, Vec<_>) = ours.partition(|&index| locals.all[index].escapes);
    let (kept, mut overflow) = split_at_budget(escaping, bytes, card.memory.escaping_stack_bytes);
    overflow.extend(split_at_budget([kept, others].concat(), bytes, card.memory.kernel_stack_bytes).1);
    overflow
}

/// The smallest locals that fit `budget` together, and the rest.
pub fn split_at_budget<T>(mut locals: Vec<T>, bytes: impl Fn(&T) -> u64, budget: u64) -> (Vec<T>, Vec<T>) {
    locals.sort_by_key(&bytes);
    let mut total = 0u64;
    locals.into_iter().partition(|local| {
        total = total.saturating_add(bytes(local).next_multiple_of(ALLOCATION_ALIGNMENT.into()));
        total <= budget
    })
}

/// Lets each local follow the one that ended most recently before it begins.
fn overlay(locals: &Locals, card: &Card, mut of_team: Vec<usize>) -> Vec<Overlay> {
    let is_worthwhile = |local: &Local| local.bytes >= Some(card.memory.smallest_overlay);
    let lifetime = |index: usize| locals.all[index].lifetime.filter(|_| is_worthwhile(&locals.all[index]));
    of_team.sort_by_key(|&index| lifetime(index));

    let mut overlays: Vec<Overlay> = Vec::new();
    // The last step of each overlay, its number, and the local that ends there.
    let mut ends: BTreeSet<(usize, usize, usize)> = BTreeSet::new();
    for index in of_team {
        let ended = lifetime(index).and_then(|(first, _)| ends.range(..(first, 0, 0)).next_back().copied());
        let number = match ended.and_then(|end| Some((end, freedom::to_overlay(locals, end.2, index)?))) {
            Some((end @ (_, number, _), permission)) => {
                ends.remove(&end);
                overlays[number].later.push(permission);
                number
            }
            None => {
                overlays.push(Overlay { first: index, later: Vec::new() });
                overlays.len() - 1
            }
        };
        ends.extend(lifetime(index).map(|(_, last)| (last, number, index)));
    }
    overlays
}
