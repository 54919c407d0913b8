//! `cancel` and `cancellation point`, which do nothing, since cancellation is off.

use super::scope::{Rules, Scope};
use super::{Feature, Generator, pragma};
use crate::program::Node;

impl Generator {
    /// Belongs right inside the construct that it names.
    pub(super) fn cancellation(&self, construct: &str, inner: &Scope, percent: u64) -> Option<Node> {
        let is_allowed = inner.rules == Rules::Free && !inner.may_meet_stock_runtime();
        (is_allowed && self.uses(Feature::Cancel, percent)).then(|| {
            let condition = Vec::from_iter(self.chance(60).then(|| format!("if({})", self.condition(inner))));
            let cancel = pragma(&format!("cancel {construct}"), &condition);
            let point = pragma(&format!("cancellation point {construct}"), &[]);
            let both = [cancel, point];
            Node::Optional(self.pick(&[&both[..], &both[..1], &both[1..]]).to_vec())
        })
    }
}
