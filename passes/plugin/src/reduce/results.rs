//! Finds the parameters that a kernel touches only to add in a reduction's total, once for each launch.
//! Those can stay in host memory; see [`super::mailbox`].

use super::mailbox::MOST_BYTES;
use crate::team::Rewrite;
use ompforge_llvm::{Block, Uses, Value, reachable};
use ompforge_openmp::{Advice, Effects, Item, Reduction};
use std::collections::HashSet;

/// Each element costs a trip across the bus, and about a dozen cost as much as the two copies.
const MOST_ELEMENTS: u64 = 8;

pub fn advise_host(rewrite: &mut Rewrite, reductions: &[Reduction]) {
    let draft = &rewrite.draft;
    let ends_launch = |reduction: &&Reduction| {
        let repeats = || {
            reachable(reduction.call.block().successors(), Block::successors)
                .contains(&reduction.call.block())
        };
        reduction.across_teams || (draft.configuration.max_teams == 1 && !repeats())
    };
    let last = reductions.iter().rev().find(|each| each.across_teams).or(reductions.last());
    let Some(reduction) = last.filter(ends_launch).filter(|each| each.items.iter().all(is_short)) else {
        return;
    };

    let combination: HashSet<Block> = reduction.combination.iter().copied().collect();
    let is_plain = |each: Value| {
        let unusual = draft.program.effects(each).intersects(Effects::SYNCHRONIZES | Effects::OBSERVES);
        combination.contains(&each.block()) && !unusual
    };
    let takes_total = |parameter: Value| {
        let uses = Uses::of(parameter);
        let mut touches = uses.accesses().chain(uses.calls.iter().copied()).peekable();
        parameter.ty().is_pointer()
            && uses.escapes.is_empty()
            && touches.peek().is_some()
            && touches.all(is_plain)
    };
    // The first parameter is libomptarget's own.
    let parameters = draft.function.parameters().into_iter().skip(1).take(u64::BITS as usize).enumerate();
    let results =
        parameters.filter(|&(_, each)| takes_total(each)).fold(0, |bits, (index, _)| bits | 1 << index);
    if results != 0 {
        rewrite.advice.push(Advice::Results(results));
        let text = "the total goes straight to host memory, unless its variable is on the device already";
        rewrite.made("OF126", reduction.call, text);
    }
}

fn is_short(item: &Item) -> bool {
    let element = item.object.allocated_type().element().map(|ty| item.object.module().size_of(ty));
    let limit = element.map_or(MOST_BYTES, |bytes| MOST_BYTES.min(bytes * MOST_ELEMENTS));
    !item.has_computed_length() && item.bytes.is_some_and(|bytes| bytes <= limit)
}
