//! Mutual exclusion that the program builds itself, or asks the runtime for.

use super::scope::Scope;
use super::{Construct, Generator, define, pragma};
use crate::program::Node;

fn lock_call(action: &str, lock: &str) -> Node {
    Node::OffloadOnly(format!("LOCK({action}, &{lock});"))
}

/// Makes the lock that guards `variable`. The specification keeps a lock within one team.
pub fn add_lock(variable: &str, construct: &mut Construct) {
    let lock = format!("{variable}_lock");
    construct.before.push(define(variable, format!("omp_lock_t {lock}; LOCK(init, &{lock});")));
    construct.after.push(define(variable, format!("LOCK(destroy, &{lock});")));
}

/// `update` must also be fit for `atomic`, which stands in for the lock on AMD.
pub fn under_lock(variable: &str, update: Node) -> Vec<Node> {
    let lock = format!("{variable}_lock");
    vec![
        lock_call("set", &lock),
        Node::OffloadOnly("UNLESS_LOCKED".into()),
        update,
        lock_call("unset", &lock),
    ]
}

impl Generator {
    /// A lock that nobody competes for. It lies in `out`, since NVIDIA has no atomics on the stack.
    pub(super) fn own_lock(&self, scope: &Scope) -> Vec<Node> {
        let word = format!("out[{} + {}]", self.allocate(scope.instances), scope.id);
        let [init, set, unset, destroy] = ["init", "set", "unset", "destroy"]
            .map(|action| Node::OffloadOnly(format!("LOCK({action}, (omp_lock_t *)&{word});")));
        let store = self.store(scope, &self.value(scope));
        vec![init, set, store, unset, destroy, Node::Line(format!("{word} = 0;"))]
    }

    /// A lock for all teams, which only their initial threads may take: lanes in lockstep cannot wait for each other.
    pub(super) fn spin_lock(&self, scope: &Scope) -> Vec<Node> {
        let [lock, total] = [(); 2].map(|()| format!("out[{}]", self.allocate(1)));
        let (held, flush) = (self.name("held"), || pragma("flush", &[]));
        let order = self.pick(&[&[][..], &["seq_cst".to_string()]]).to_vec();
        // A word of `out` starts as noise, so every value but 1 means that the lock is free.
        let take =
            vec![pragma("atomic capture", &order), Node::Line(format!("{{ {held} = {lock}; {lock} = 1; }}"))];
        vec![
            Node::Line(format!("u64 {held};")),
            Node::Block("do".into(), take),
            Node::Line(format!("while ({held} == 1);")),
            flush(),
            Node::Line(format!("{total} += {};", self.value(scope))),
            flush(),
            pragma("atomic write", &[]),
            Node::Line(format!("{lock} = 0;")),
        ]
    }
}
