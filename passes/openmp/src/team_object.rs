//! A *team object* is a local of a draft's sequential parts, which exists once for each team. It is an alloca
//! that carries a tag.

use crate::Regions;
use ompforge_llvm::{Op, Uses, Value};

pub(crate) const TAG: &str = "ompforge.team";

pub fn is_team_object(object: Value) -> bool {
    object.has_op(Op::Alloca) && object.has_tag(TAG)
}

/// Whether every thread can keep its own, equal copy.
pub(crate) fn is_replicable(object: Value, uses: &Uses, regions: &Regions) -> bool {
    uses.is_complete()
        && !(uses.mixed && uses.writes.iter().any(|&write| writes_elsewhere(write, object)))
        && uses.writes.iter().all(|&write| regions.is_sequential(write))
        && !uses.accesses().any(Value::is_ordered)
}

/// Whether a write may land in `object` or in something else, depending on the path taken.
fn writes_elsewhere(write: Value, object: Value) -> bool {
    write.address().unwrap_or_else(|| write.operand(0)).underlying_object() != object
}
