//! Where each reduction's copies lie, and how they are folded.

use super::records;
use crate::Card;
use crate::facts::{Copies, Item};
use crate::freedom::{self, MayDropTeams, MayLeaveToHelpers, MayUseMailbox};
use crate::plan::{ArrayStrategy, Deposits, Reductions, Settings};
use ompforge_abi::{Advice, Configuration};
use std::collections::HashSet;

/// Holds the reduction whose items, arrays aside, do not fit in registers.
#[derive(Debug, PartialEq)]
pub struct RecordTooLarge(pub usize);

pub fn plan_reductions(
    copies: &Copies,
    configuration: &Configuration,
    card: &Card,
    settings: Settings,
) -> Result<Reductions, RecordTooLarge> {
    let (tuning, arrays) = (&card.reductions, choose_for_arrays(copies, card, settings));
    let in_arrays: HashSet<_> = copies.arrays.iter().map(|array| (array.reduction, array.item)).collect();
    let (mut deposits, mut scratch_bytes) = (Vec::new(), 0u64);
    for (index, reduction) in copies.reductions.iter().enumerate() {
        let items =
            reduction.items.iter().enumerate().filter(|&(item, _)| !in_arrays.contains(&(index, item)));
        let bytes: Option<u64> =
            items.clone().map(|(_, item)| item.bytes.filter(|_| !item.has_computed_length)).sum();
        let bytes = bytes.filter(|&bytes| bytes <= tuning.most_record_bytes).ok_or(RecordTooLarge(index))?;
        let is_handed_in = reduction.across_teams && configuration.max_teams != 1 && items.count() > 0;
        let table =
            Deposits { offset: scratch_bytes.next_multiple_of(8), places: records::places(bytes, card) };
        if is_handed_in {
            scratch_bytes = table.offset + bytes * u64::from(table.places);
        }
        deposits.push(is_handed_in.then_some(table));
    }
    let limits = arrays.iter().filter_map(|strategy| match strategy {
        ArrayStrategy::TeamAtomics { .. } => Some(tuning.merging_teams),
        ArrayStrategy::TeamCopies { .. } => Some(tuning.teams_in_turn),
        ArrayStrategy::ThreadAtomics { .. } | ArrayStrategy::ThreadCopies => None,
    });
    let useful_teams = limits.chain(deposits.iter().flatten().map(|_| tuning.depositing_teams)).min();
    Ok(Reductions {
        deposits,
        arrays,
        mailbox: mailbox(copies, configuration, card),
        useful_teams,
        scratch_bytes,
    })
}

fn choose_for_arrays(copies: &Copies, card: &Card, settings: Settings) -> Vec<ArrayStrategy> {
    let tuning = &card.reductions;
    let across_teams = |array: usize| copies.reductions[copies.arrays[array].reduction].across_teams;
    let atomics = |array: usize| freedom::to_use_atomics(copies, array, settings.may_round);
    // Dynamic shared memory can take all that stock leaves free.
    let mut room = Some(tuning.team_copies_bytes).filter(|_| !copies.may_use_dynamic_memory);
    let choose = |index: usize| {
        let array = copies.arrays[index];
        match (atomics(index), across_teams(index)) {
            (Some(permission), true) => {
                let bytes = copies.reductions[array.reduction].items[array.item].bytes;
                let bytes = bytes.unwrap_or(tuning.unknown_length_bytes);
                let left = room.and_then(|room| room.checked_sub(bytes));
                room = left.or(room);
                ArrayStrategy::TeamAtomics { permission, shared_bytes: left.map(|_| bytes) }
            }
            (Some(permission), false) => {
                let outer = array.folds_into.filter(|&outer| across_teams(outer)).and_then(atomics);
                let early = freedom::to_update_early(copies, index, outer);
                ArrayStrategy::ThreadAtomics { permission, early, runs: tuning.most_runs }
            }
            (None, true) => ArrayStrategy::TeamCopies { through_total: array.outer_is_read },
            (None, false) => ArrayStrategy::ThreadCopies,
        }
    };
    let mut strategies: Vec<ArrayStrategy> = (0..copies.arrays.len()).rev().map(choose).collect();
    strategies.reverse();
    strategies
}

/// The private copies that helpers take on. Teams cannot take turns among them, so it is all teams' copies or none.
pub fn choose_helped(
    copies: &Copies,
    strategies: &[ArrayStrategy],
    drop: MayDropTeams,
    card: &Card,
) -> Vec<MayLeaveToHelpers> {
    let ask = |index: usize| freedom::to_leave_to_helpers(copies, index, drop);
    let is_teams = |index: &usize| matches!(strategies[*index], ArrayStrategy::TeamCopies { .. });
    let may_be_long = |index: usize| {
        let array = copies.arrays[index];
        let bytes = copies.reductions[array.reduction].items[array.item].bytes;
        bytes.is_none_or(|bytes| bytes >= array.element_bytes * card.reductions.fewest_helped_elements)
    };
    let of_teams = (0..strategies.len()).filter(is_teams);
    if !(of_teams.clone().any(may_be_long) && of_teams.clone().all(|index| ask(index).is_some())) {
        return Vec::new();
    }
    let is_threads = |index: &usize| {
        strategies[*index] == ArrayStrategy::ThreadCopies
            && copies.arrays[*index].folds_into.as_ref().is_some_and(is_teams)
    };
    (0..strategies.len()).filter(is_threads).chain(of_teams).filter_map(ask).collect()
}

fn mailbox(copies: &Copies, configuration: &Configuration, card: &Card) -> Option<MayUseMailbox> {
    let is_short = |item: &Item| {
        let elements = item.element_bytes.map(|bytes| bytes * card.reductions.most_mailed_elements);
        let limit = elements.unwrap_or(u64::MAX).min(Advice::MOST_RESULT_BYTES);
        !item.has_computed_length && item.bytes.is_some_and(|bytes| bytes <= limit)
    };
    let items = &copies.reductions[copies.totals?.reduction].items;
    freedom::to_use_mailbox(copies, configuration).filter(|_| items.iter().all(is_short))
}
