//! How much of a sequential part goes under one guard.

use crate::Card;
use crate::facts::Stretch;
use crate::freedom::{self, MayGuardWhole};

pub fn guard_whole(stretch: &Stretch, card: &Card) -> Option<MayGuardWhole> {
    let pays = stretch.guards >= card.teams.fewest_merged_guards
        && stretch.broadcast_bytes <= card.teams.most_broadcast_bytes;
    freedom::to_guard_whole(stretch).filter(|_| pays)
}
