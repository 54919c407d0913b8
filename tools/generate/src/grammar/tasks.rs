//! Explicit tasks. A set of siblings is joined before its parent goes on, and only `depend` orders them.

use super::reduction::Place;
use super::reduction_item::{Guard, Reduction};
use super::scope::{Scope, Variable};
use super::{Construct, Feature, Generator, braces, expect_by, pragma};
use crate::program::Node;

const MAX_TASKS_OF_A_LOOP: u64 = 33;

/// What sibling tasks have in common.
struct Siblings {
    /// The one variable that they may write. Whatever does not depend on it cannot see it.
    variable: Variable,
    reductions: Vec<Reduction>,
    is_taskgroup: bool,
}

/// Without it a task would get a copy of a local.
pub fn shared_clause(variable: &Variable) -> Option<String> {
    (!variable.name.starts_with('(')).then(|| format!("shared({})", variable.name))
}

/// Lets the task or taskloop update the item.
pub fn join_reduction(reduction: &Reduction, inner: &mut Scope, construct: &mut Construct) {
    construct.clauses.push(format!("in_{}", reduction.clause()));
    inner.accumulators.push(reduction.clone());
}

impl Generator {
    /// Siblings that end at a `taskwait`, with a `taskgroup` or with their region.
    pub(super) fn tasks(&self, scope: &Scope) -> Vec<Node> {
        let mut construct = Construct::default();
        let variable = self.pick_any(&scope.writable).filter(|_| self.chance(70)).unwrap_or_else(|| {
            let (variable, declaration) = self.declare(scope, self.pick(&[None, None, Some(5)]));
            construct.before.push(declaration);
            let last = variable.length.map_or(String::new(), |length| format!("[{length} - 1]"));
            construct.after.push(self.store(scope, &format!("{}{last}", variable.name)));
            variable
        });
        let mut parent = Scope { writable: Vec::new(), ..scope.clone() };
        parent.hide(&variable);
        // No task may touch the private copy of a region's or a loop's reduction.
        parent.accumulators.retain(|reduction| reduction.guard != Guard::PrivateCopy);
        let mut siblings = Siblings { variable, reductions: Vec::new(), is_taskgroup: false };
        if self.chance(35) {
            let body = self.siblings(&parent, &siblings);
            return construct.around(body, pragma("taskwait", &[]));
        }
        let reduction = |_| self.reduction(scope, Place::Task, &mut construct);
        siblings.reductions = (0..self.pick(&[0, 1, 1, 2])).map(reduction).collect();
        if self.chance(45) && self.may_open_region(scope) {
            let inner = self.start_lone_thread(&parent, &mut construct);
            let clause = |each: &Reduction| format!("reduction(task, {} : {})", each.operator, each.item());
            construct.clauses.extend(siblings.reductions.iter().map(clause));
            return self.finish_lone_thread(construct, self.siblings(&inner, &siblings));
        }
        siblings.is_taskgroup = true;
        let clauses: Vec<_> =
            siblings.reductions.iter().map(|each| format!("task_{}", each.clause())).collect();
        construct.around(vec![pragma("taskgroup", &clauses)], braces(self.siblings(&parent, &siblings)))
    }

    fn siblings(&self, parent: &Scope, siblings: &Siblings) -> Vec<Node> {
        let sibling = |_| {
            let mut nodes = match self.below(10) {
                0..3 => self.loop_of_tasks(parent, siblings),
                3 if self.uses(Feature::Taskloop, 100) => self.joining_taskloop(parent, &siblings.reductions),
                _ => self.task(parent, siblings),
            };
            nodes.extend(self.chance(25).then(|| Node::Optional(self.meanwhile(parent, siblings))));
            Node::Optional(nodes)
        };
        (0..self.pick(&[1, 1, 2, 3])).map(sibling).collect()
    }

    fn loop_of_tasks(&self, parent: &Scope, siblings: &Siblings) -> Vec<Node> {
        let header = self.loop_header(self.trip_count(parent.max_trips().min(MAX_TASKS_OF_A_LOOP)));
        let mut inner = parent.clone();
        let id = self.enter_iteration(&mut inner, &header.index, header.trips);
        let body = [vec![id], self.task(&inner, siblings)].concat();
        vec![Node::Block(format!("for ({} {}", header.c_type, header.control), body)]
    }

    /// What the parent does while its tasks may still be waiting.
    fn meanwhile(&self, parent: &Scope, Siblings { variable, .. }: &Siblings) -> Vec<Node> {
        if self.chance(40) {
            return vec![pragma("taskyield", &[]), self.store(parent, &self.value(parent))];
        }
        let clauses = Vec::from_iter(self.chance(60).then(|| format!("depend(in : {})", variable.name)));
        let informed = Scope { readable: vec![variable.clone()], ..parent.clone() };
        vec![pragma("taskwait", &clauses), self.store(parent, &self.value(&informed))]
    }

    fn task(&self, parent: &Scope, siblings: &Siblings) -> Vec<Node> {
        let (mut inner, mut construct) = (parent.concurrent(), Construct::default());
        inner.enter_task();
        if self.chance(60) {
            self.depend_on(&siblings.variable, &mut inner, &mut construct);
        }
        for reduction in siblings.reductions.iter().filter(|_| self.chance(85)) {
            join_reduction(reduction, &mut inner, &mut construct);
        }
        match self.below(10) {
            0..3 => self.add_captured_value(parent, &mut inner, &mut construct),
            3 | 4 => _ = self.add_scratch_variable(parent, &mut inner, &mut construct, "private"),
            5 => construct.clauses.push("mergeable".into()),
            _ => {}
        }
        self.add_task_clauses(parent, "task", &mut construct);
        if self.uses(Feature::FinalTask, 12) {
            let is_final = self.name("final");
            construct.before.push(Node::Line(format!("int {is_final} = {};", self.condition(parent))));
            construct.clauses.push(format!("final({is_final})"));
            construct.entry.push(expect_by(&["final"], &format!("!{is_final} || omp_in_final()")));
        }
        let mut body = std::mem::take(&mut construct.entry);
        if self.uses(Feature::UntiedTask, 35) {
            construct.clauses.push("untied".into());
            let (round, yielding) = (self.name("round"), vec![pragma("taskyield", &[])]);
            let rounds = format!("for (int {round} = 0; {round} < {}; {round}++)", self.pick(&[1, 3]));
            body.extend(self.chance(60).then(|| Node::Optional(vec![Node::Block(rounds, yielding)])));
        }
        if siblings.is_taskgroup {
            body.extend(self.cancellation("taskgroup", &inner, 20));
        }
        body.extend(self.sequential_block(&inner));
        let directive = pragma("task", &construct.clauses);
        construct.around(vec![directive], braces(body))
    }

    fn depend_on(&self, variable: &Variable, inner: &mut Scope, construct: &mut Construct) {
        let kind = self.pick(&["in", "out", "inout", "inout"]);
        construct.clauses.extend(shared_clause(variable));
        construct.clauses.push(format!("depend({kind} : {})", variable.name));
        inner.readable.push(variable.clone());
        if kind != "in" {
            inner.writable.push(variable.clone());
            construct.entry.push(self.assignment(inner));
        }
    }

    /// The task changes its copy. The parent does the same to the original, as the serial version already has.
    fn add_captured_value(&self, parent: &Scope, inner: &mut Scope, construct: &mut Construct) {
        let (variable, declaration) = self.declare(parent, self.pick(&[None, None, Some(3), Some(33)]));
        let element = format!("{}{}", variable.name, if variable.length.is_some() { "[z]" } else { "" });
        let change = format!("{element} ^= {};", 1 + self.below(100));
        construct.before.push(declaration);
        construct.clauses.push(format!("firstprivate({})", variable.name));
        construct.entry.push(Node::Line(change.clone()));
        construct.after.extend([Node::OffloadOnly(change), self.store(parent, &element)]);
        inner.readable.push(variable);
    }

    /// Clauses that change only when a task runs.
    pub(super) fn add_task_clauses(&self, parent: &Scope, leaf: &str, construct: &mut Construct) {
        construct.clauses.extend(self.chance(20).then(|| format!("if({leaf} : {})", self.condition(parent))));
        construct.clauses.extend(self.chance(8).then(|| format!("priority({})", self.maybe_hidden(1))));
    }
}
