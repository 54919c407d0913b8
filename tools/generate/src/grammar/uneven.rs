//! Loops whose iterations differ in length, under the schedules that balance them.

use super::loop_construct::Loop;
use super::scope::Scope;
use super::{Generator, define};
use crate::program::Node;

const KINDS: [&str; 7] = [
    "dynamic",
    "dynamic",
    "guided",
    "guided",
    "monotonic : dynamic",
    "monotonic : guided",
    "nonmonotonic : dynamic",
];

impl Generator {
    /// Gives the loop its schedule, and an inner loop whose result the rest of the body may read.
    pub(super) fn make_uneven(&self, this: &mut Loop) {
        self.set_schedule(this, self.pick(&KINDS), self.chance(60).then(|| self.chunk_size()));
        let (name, index) = (self.name("v"), &this.index);
        let length = match self.below(3) {
            0 => format!("{index} % {}", self.pick(&[4, 19])),
            1 => format!("({index} % 61 == 1 ? 90 + z : 1)"),
            // No variable, since the rest of the body is yet to choose which it writes.
            _ => format!("INPUT({}) % 9", this.inner.id),
        };
        let work = format!("for (u64 e = 0; e < {length}; e++) {name} = mix({name}, e);");
        this.construct.entry.push(define(&name, format!("u64 {name} = {}; {work}", this.inner.id)));
        this.construct.entry.push(self.store(&this.inner, &name));
        this.inner.add_value(&name);
    }

    pub(super) fn uneven_worksharing_loop(&self, scope: &Scope) -> Vec<Node> {
        let mut this = self.loop_over("for", scope, self.rectangle(scope.max_trips()));
        self.make_uneven(&mut this);
        self.maybe_carry_state(&mut this);
        self.finish_worksharing_loop(this, scope)
    }
}
