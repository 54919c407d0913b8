//! A *team object* is a local of a draft's sequential parts, which exists once for each team. It is an alloca
//! that carries a tag.

use crate::Regions;
use ompforge_llvm::{Block, Op, Uses, Value, reachable};
use std::collections::HashSet;

pub(crate) const TAG: &str = "ompforge.team";
/// On those of which every thread may have its own, although regions write them.
///
/// These are all of an SPMD kernel of flang's, which has one loop, unless they are read after that. flang gives every thread its own, and counts on that:
/// it does not make the counter of a `do` inside `teams loop` private. Threads could share one only by atomics.
pub(crate) const IN_EVERY_THREAD: &str = "ompforge.in-every-thread";

pub fn is_team_object(object: Value) -> bool {
    object.has_op(Op::Alloca) && object.has_tag(TAG)
}

/// For an alloca that takes another's place.
pub(crate) fn inherit(heir: Value, object: Value) {
    [TAG, IN_EVERY_THREAD].into_iter().for_each(|tag| heir.set_tag(tag, object.has_tag(tag)));
}

/// Whether every thread can keep its own, equal copy.
pub(crate) fn is_replicable(object: Value, uses: &Uses, regions: &Regions) -> bool {
    let is_apart = object.has_tag(IN_EVERY_THREAD) && !is_read_after_its_loop(uses, regions);
    uses.escapes.is_empty()
        && uses.calls.iter().all(|&each| is_apart && !regions.is_sequential(each))
        && !(uses.mixed && uses.writes.iter().any(|&write| writes_elsewhere(write, object)))
        && (is_apart || uses.writes.iter().all(|&write| regions.is_sequential(write)))
        && !uses.accesses().any(Value::is_ordered)
}

/// Whether what one thread writes in a region may be for others, in code that is in no loop with such a write.
fn is_read_after_its_loop(uses: &Uses, regions: &Regions) -> bool {
    let writes = uses.writes.iter().chain(&uses.calls).filter(|&&each| !regions.is_sequential(each));
    let writers: Vec<Block> = writes.map(|each| each.block()).collect();
    let later: HashSet<Block> = reachable(writers.iter().copied(), Block::successors).into_iter().collect();
    let earlier: HashSet<Block> = reachable(writers, Block::predecessors).into_iter().collect();
    let mut readers = uses.reads.iter().chain(&uses.calls).map(|each| each.block());
    readers.any(|block| later.contains(&block) && !earlier.contains(&block))
}

/// Whether a write may land in `object` or in something else, depending on the path taken.
fn writes_elsewhere(write: Value, object: Value) -> bool {
    write.address().unwrap_or_else(|| write.operand(0)).underlying_object() != object
}
