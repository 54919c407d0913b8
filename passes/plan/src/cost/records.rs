//! Which items of a reduction stay in registers, as one record.

use crate::Card;
use crate::facts::{Item, Kernel};
use ompforge_abi::host::POOLED_BYTES;

pub fn is_long(item: &Item, card: &Card) -> bool {
    item.has_computed_length
        || (item.element_bytes.is_some() && item.bytes > Some(card.reductions.short_array_bytes))
}

pub fn has_long_arrays(kernel: &Kernel, card: &Card) -> bool {
    kernel.reductions.iter().flat_map(|each| &each.items).any(|item| is_long(item, card))
}

/// The size of the record that teams hand in, if there is a reduction across them.
pub fn bytes_across_teams(kernel: &Kernel, card: &Card) -> Option<u64> {
    let reduction = kernel.reductions.iter().find(|each| each.across_teams)?;
    Some(reduction.items.iter().filter(|item| !is_long(item, card)).filter_map(|item| item.bytes).sum())
}

/// How many teams can deposit a record before one has to wait.
pub fn places(record_bytes: u64, card: &Card) -> u32 {
    (POOLED_BYTES / record_bytes.max(1)).clamp(card.reductions.fewest_places, card.reductions.most_places)
        as u32
}
