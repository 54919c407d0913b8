//! Statements that the stock runtime gets wrong or lacks, and so only a rewritten kernel may hold.

use super::scope::{Callees, Rules, Scope};
use super::{Construct, Feature, Generator, braces, expect};
use crate::program::Node;

impl Generator {
    pub(super) fn rewritten_only_statement(&self, scope: &Scope) -> Option<Vec<Node>> {
        if scope.room == 0 || scope.rules != Rules::Free || scope.may_meet_stock_runtime() {
            return None;
        }
        // An unknown callee would ask the runtime for the setting, and a task's setting is its own.
        let may_set_threads = scope.callees == Callees::Known && scope.task_level.is_none();
        match self.below(9) {
            0 | 1 => self.uses(Feature::Task, 100).then(|| self.tasks(scope)),
            2 | 3 => self.uses(Feature::Taskloop, 100).then(|| self.taskloop(scope)),
            4 | 5 => self.uses(Feature::Scan, 100).then(|| self.scan(scope)),
            6 | 7 => self.allocation(scope),
            _ => (may_set_threads && self.uses(Feature::SetNumThreads, 100)).then(|| self.set_threads(scope)),
        }
    }

    /// Later regions get the setting too, but only the next is sure to see this one.
    fn set_threads(&self, scope: &Scope) -> Vec<Node> {
        let threads = self.thread_count(scope);
        let mut nodes = vec![
            Node::OffloadOnly(format!("omp_set_num_threads({});", self.maybe_hidden(threads))),
            expect(&format!("omp_get_max_threads() <= {threads}")),
        ];
        if self.may_open_region(scope) {
            let scope = Scope { requested_threads: Some(threads), ..scope.clone() };
            nodes.push(Node::Optional(match self.chance(50) {
                true => self.parallel_region(&scope),
                false => self.loop_of("parallel for", &scope),
            }));
        }
        nodes
    }

    /// One team runs such statements once, which leaves room for the longest loops.
    pub(super) fn rewritten_only_kernel(&self, host: &Scope) -> Option<Vec<Node>> {
        let team = Scope { is_on_host: false, room: 3, ..host.clone() };
        let mut body = vec![Node::Optional(self.rewritten_only_statement(&team)?)];
        if self.chance(30) {
            body.extend(self.rewritten_only_statement(&team).map(Node::Optional));
        }
        Some(self.target("", Construct::default(), braces(body)))
    }
}
