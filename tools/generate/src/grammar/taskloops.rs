//! Loops whose iterations are tasks.

use super::loop_construct::Loop;
use super::reduction::Place;
use super::reduction_item::{Guard, Reduction};
use super::scope::{Scope, Variable};
use super::tasks::{join_reduction, shared_clause};
use super::{Construct, Feature, Generator, braces, define, pragma};
use crate::program::Node;

const BARE: [&str; 4] = ["taskloop", "taskloop", "taskloop", "taskloop simd"];
/// Clang 19 emits nothing for the same with `masked`.
const COMBINED: [&str; 3] =
    ["parallel master taskloop", "parallel master taskloop", "parallel master taskloop simd"];

impl Generator {
    /// A taskloop in the current team, or in a new one whose other threads are idle.
    pub(super) fn taskloop(&self, scope: &Scope) -> Vec<Node> {
        if self.chance(25) || !self.may_open_region(scope) {
            return self.taskloop_of(self.pick(&BARE), scope);
        }
        if self.chance(30) {
            return self.taskloop_of(self.pick(&COMBINED), scope);
        }
        let mut construct = Construct::default();
        let mut inner = self.start_lone_thread(scope, &mut construct);
        let mut body = Vec::new();
        if self.chance(50) {
            let (variable, declaration) = self.declare(&inner, self.pick(&[None, Some(5), Some(33)]));
            body.push(declaration);
            inner.readable.push(variable.clone());
            inner.writable.push(variable);
        }
        for _ in 0..self.pick(&[1, 1, 2]) {
            body.push(Node::Optional(self.taskloop_of(self.pick(&BARE), &inner)));
            body.extend(self.chance(50).then(|| Node::Optional(self.sequential_block(&inner.nested()))));
        }
        self.finish_lone_thread(construct, body)
    }

    fn taskloop_of(&self, directive: &'static str, scope: &Scope) -> Vec<Node> {
        let array = self.array_to_fill(scope).filter(|_| self.chance(60));
        let mut this = self.start_taskloop(directive, scope, array.as_ref().and_then(|array| array.length));
        if let Some(array) = array {
            this.construct.clauses.extend(shared_clause(&array));
            this.construct.entry.push(self.fill(&array, &this.index, &mut this.inner));
        }
        let has_group = this.has("parallel") || self.chance(75);
        // Only the private copy of a task's reduction may be reduced into again.
        let may_inherit = has_group && scope.task_level == Some(scope.level);
        this.inner.accumulators.retain(|reduction| may_inherit || reduction.guard != Guard::PrivateCopy);
        self.inherit_reductions(&mut this.inner, &mut this.construct);
        if has_group {
            let place = if this.has("simd") { Place::Simd } else { Place::Task };
            self.add_reductions(scope, &mut this.inner, place, &mut this.construct);
        } else {
            this.construct.clauses.push("nogroup".into());
            this.construct.after.push(pragma("taskwait", &[]));
        }
        self.add_data_clauses(scope, &mut this);
        self.finish_taskloop(this, scope)
    }

    /// One of several siblings, which their parent joins.
    pub(super) fn joining_taskloop(&self, parent: &Scope, reductions: &[Reduction]) -> Vec<Node> {
        let mut this = self.start_taskloop("taskloop", parent, None);
        this.construct.clauses.extend(self.chance(50).then(|| "nogroup".into()));
        for reduction in reductions {
            join_reduction(reduction, &mut this.inner, &mut this.construct);
        }
        self.finish_taskloop(this, parent)
    }

    fn start_taskloop(&self, directive: &'static str, outer: &Scope, trips: Option<u64>) -> Loop {
        let mut this = self.start_loop(directive, outer, trips);
        this.inner.enter_task();
        this
    }

    fn finish_taskloop(&self, mut this: Loop, outer: &Scope) -> Vec<Node> {
        // Clang loses the variables in these clauses if a combined form also reduces.
        if this.has("parallel") && this.construct.clauses.iter().any(|clause| clause.starts_with("reduction"))
        {
            return self.finish_loop(this);
        }
        self.add_grain(&mut this);
        self.add_task_clauses(outer, "taskloop", &mut this.construct);
        this.construct
            .clauses
            .extend(self.uses(Feature::FinalTask, 5).then(|| format!("final({})", self.condition(outer))));
        self.finish_loop(this)
    }

    fn add_grain(&self, this: &mut Loop) {
        // A non-rectangular nest may have neither clause.
        if this.is_rectangular && self.chance(55) {
            let (clause, size) = (self.pick(&["grainsize", "num_tasks"]), self.chunk_size());
            this.construct.clauses.push(format!("{clause}({})", self.maybe_hidden(size)));
        }
    }

    /// Every thread of a region meets the loop, and gets the same sum in a variable of its own.
    pub(super) fn taskloop_in_each_thread(&self, scope: &Scope) -> (Variable, Vec<Node>) {
        let header = self.loop_header(self.trip_count(scope.max_trips().min(7)));
        let (mut this, sum) = (self.loop_over("taskloop", scope, vec![header]), self.name("v"));
        self.add_grain(&mut this);
        this.construct.clauses.push(format!("reduction(+ : {sum})"));
        let update = Node::Line(format!("{sum} += {};", self.value(&this.inner)));
        let body = [std::mem::take(&mut this.construct.entry), vec![update]].concat();
        let nodes = vec![
            define(&sum, format!("u64 {sum} = {};", self.value(scope))),
            Node::Optional(vec![pragma("taskloop", &this.construct.clauses), this.nest(body)]),
            Node::Optional(vec![pragma("single nowait", &[]), braces(vec![self.store(scope, &sum)])]),
        ];
        (Variable { name: sum, c_type: "u64", length: None }, nodes)
    }
}
