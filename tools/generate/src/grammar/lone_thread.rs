//! A parallel region in which one thread works, and the others are there for its tasks.

use super::scope::{Rules, Scope};
use super::{Construct, Generator, braces, pragma};
use crate::program::Node;

impl Generator {
    /// Chooses the region's clauses and returns the scope of the one thread.
    pub(super) fn start_lone_thread(&self, outer: &Scope, construct: &mut Construct) -> Scope {
        let mut inner =
            Scope { level: outer.level + 1, rules: Rules::Free, room: outer.room, ..outer.nested() };
        self.add_parallel_clauses(outer, &mut inner, construct);
        self.inherit_reductions(&mut inner, construct);
        inner
    }

    pub(super) fn finish_lone_thread(&self, mut construct: Construct, body: Vec<Node>) -> Vec<Node> {
        let body = braces([std::mem::take(&mut construct.entry), body].concat());
        let directives = match self.pick(&["single", "single", "single nowait", "master", "masked"]) {
            "master" if self.chance(50) => vec![pragma("parallel master", &construct.clauses)],
            one => vec![pragma("parallel", &construct.clauses), pragma(one, &[])],
        };
        construct.around(directives, body)
    }
}
