//! Statements that all threads of a parallel region reach together.

use super::loop_construct::Loop;
use super::reduction::Place;
use super::scope::{Rules, Scope};
use super::sequential::BlockBuilder;
use super::{Construct, Feature, Generator, braces, define, expect, pragma};
use crate::program::Node;

fn barrier() -> Node {
    pragma("barrier", &[])
}

impl Generator {
    /// Chooses a parallel region's clauses and returns the scope inside it.
    pub(super) fn start_parallel(&self, outer: &Scope, construct: &mut Construct) -> Scope {
        let mut inner = Scope { level: outer.level + 1, rules: Rules::Free, ..outer.nested() };
        self.add_parallel_clauses(outer, &mut inner, construct);
        self.inherit_reductions(&mut inner, construct);
        if self.chance(50) {
            self.add_reductions(outer, &mut inner, Place::Elsewhere, construct);
        }
        inner.shared_reductions.clear();
        inner
            .shared_reductions
            .extend(self.chance(35).then(|| self.reduction(outer, Place::Elsewhere, construct)));
        inner.accumulators.extend(self.chance(30).then(|| self.guarded_variable(outer, construct)));
        inner
    }

    pub(super) fn parallel_body(&self, outer: &Scope, inner: &Scope, construct: &mut Construct) -> Vec<Node> {
        let mut body = std::mem::take(&mut construct.entry);
        if self.chance(25) {
            body.push(self.census(outer, construct));
        }
        if self.uses(Feature::Counting, 12) {
            body.push(self.count_threads(inner, construct));
        }
        body.extend(self.cancellation("parallel", inner, 6));
        body.extend(self.group_block(inner));
        body
    }

    pub(super) fn group_block(&self, scope: &Scope) -> Vec<Node> {
        let mut scope = scope.clone();
        let mut block = Vec::new();
        for _ in 0..self.pick(if scope.room > 1 { &[1, 2, 2, 3] } else { &[1, 1, 1, 2] }) {
            if self.chance(20) {
                let (variable, declaration) = self.declare(&scope, None);
                block.push(declaration);
                scope.readable.push(variable);
            } else if !scope.may_meet_stock_runtime() && self.uses(Feature::Taskloop, 3) {
                let (variable, nodes) = self.taskloop_in_each_thread(&scope);
                block.extend(nodes);
                scope.readable.push(variable);
            }
            block.push(Node::Optional(self.group_statement(&scope)));
        }
        block
    }

    fn group_statement(&self, scope: &Scope) -> Vec<Node> {
        if !scope.writable.is_empty() && self.chance(40) {
            let mut nodes = [vec![barrier()], self.shared_write(scope)].concat();
            if self.chance(70) {
                nodes.extend(self.worksharing_loop(scope));
            }
            return nodes;
        }
        let has_room = scope.room > 0;
        if has_room && scope.wants_call() && self.chance(40) {
            return self.call(scope, Self::group_block);
        }
        if !scope.may_meet_stock_runtime() {
            let scalar = scope.shared_reductions.iter().find(|item| item.section.is_none());
            if let Some(item) = scalar.filter(|_| self.uses(Feature::Scan, 20)) {
                return self.worksharing_scan(scope, item);
            }
            if self.uses(Feature::UnevenLoop, 7) {
                return self.group_rounds(scope, Self::uneven_worksharing_loop);
            }
        }
        match self.below(14) {
            0 if has_room => self.branch(scope, Self::group_block),
            1 if has_room => self.group_rounds(scope, Self::group_block),
            2 if has_room => self.call(scope, Self::group_block),
            3 => {
                vec![self.one_thread(self.pick(&["single", "single nowait", "master"]), &scope.concurrent())]
            }
            4 => {
                let directive = self.pick(&["sections", "sections nowait"]);
                vec![pragma(directive, &[]), braces(self.sections(scope, directive == "sections"))]
            }
            5 => self.queries(scope),
            6 => vec![barrier()],
            7 | 8 => {
                let mut inner = scope.concurrent();
                let (header, _, id) =
                    self.strided_loop("thread", &mut inner, self.trip_count(scope.max_trips()));
                vec![Node::Block(header, [vec![id], self.sequential_block(&inner)].concat())]
            }
            9 if self.uses(Feature::CarriedState, 100) => self.twin_loops(scope),
            _ => self.worksharing_loop(scope),
        }
    }

    /// A loop that every thread runs in full. Each round has its own words of `out`.
    fn group_rounds(&self, scope: &Scope, block: BlockBuilder) -> Vec<Node> {
        let (mut inner, round) = (scope.nested(), self.name("round"));
        let rounds = self.trip_count(scope.max_trips().min(3));
        let id = self.enter_iteration(&mut inner, &round, rounds);
        let header = format!("for (int {round} = 0; {round} < {}; {round}++)", self.maybe_hidden(rounds));
        vec![Node::Block(header, [vec![id], block(self, &inner)].concat())]
    }

    fn one_thread(&self, directive: &str, inner: &Scope) -> Node {
        let mut body = vec![self.assignment(inner)];
        body.extend(
            (directive.starts_with("ma") && self.chance(30)).then(|| expect("omp_get_thread_num() == 0")),
        );
        body.extend(self.sequential_block(inner));
        Node::Optional(vec![pragma(directive, &[]), braces(body)])
    }

    /// Only a construct that ends in a barrier may be cancelled.
    pub(super) fn sections(&self, scope: &Scope, has_barrier: bool) -> Vec<Node> {
        let section = |_| {
            let cancel = has_barrier.then(|| self.cancellation("sections", scope, 8)).flatten();
            let body = cancel.into_iter().chain(self.sequential_block(&scope.concurrent()));
            [pragma("section", &[]), braces(body.collect())]
        };
        (0..self.pick(&[1, 2, 3])).flat_map(section).collect()
    }

    fn worksharing_loop(&self, scope: &Scope) -> Vec<Node> {
        let directive = self.pick(&["for", "for", "for", "for", "for", "for simd", "loop bind(parallel)"]);
        self.finish_worksharing_loop(self.start_loop(directive, scope, None), scope)
    }

    pub(super) fn finish_worksharing_loop(&self, mut this: Loop, scope: &Scope) -> Vec<Node> {
        if this.has("simd") || this.has("loop") {
            this.inner.accumulators.clear();
        }
        if self.chance(15) {
            self.add_private(scope, &mut this, "private");
        }
        if this.has("loop") {
            return self.finish_loop(this);
        }
        let shared =
            self.pick_any(&scope.writable).filter(|variable| variable.is_plain_scalar() && self.chance(25));
        this.construct.clauses.extend(shared.map(|variable| format!("firstprivate({})", variable.name)));
        match scope.shared_reductions.first().filter(|_| self.chance(80)) {
            Some(reduction) => {
                this.construct.clauses.push(reduction.clause());
                this.inner.accumulators.push(reduction.clone());
            }
            None => this.construct.clauses.extend(self.chance(35).then(|| "nowait".into())),
        }
        self.finish_loop(this)
    }

    /// Writes shared variables, and ends in a barrier, explicit or implied.
    fn shared_write(&self, scope: &Scope) -> Vec<Node> {
        if let Some(array) = self.array_to_fill(scope).filter(|_| self.chance(75)) {
            if self.chance(50) {
                let mut inner = scope.concurrent();
                let (header, index, id) = self.strided_loop("thread", &mut inner, array.length.unwrap_or(0));
                return vec![Node::Block(header, vec![id, self.fill(&array, &index, &mut inner)]), barrier()];
            }
            let mut this = self.start_loop("for", scope, array.length);
            this.construct.entry.push(self.fill(&array, &this.index, &mut this.inner));
            return self.finish_loop(this);
        }
        let variable = self.pick(&scope.writable);
        if variable.is_plain_scalar() && self.chance(50) {
            let mut this = self.start_loop("for", scope, None);
            this.inner.hide(&variable);
            let (clause, operator) = match this.has_last_iteration() && self.chance(50) {
                true => ("lastprivate(", "="),
                false => ("reduction(^ : ", "^="),
            };
            this.construct.clauses.push(format!("{clause}{})", variable.name));
            let update = format!("{} {operator} {};", variable.name, self.value(&this.inner));
            this.construct.entry.push(define(&variable.name, update));
            return self.finish_loop(this);
        }
        match self.pick(&["single", "single", "master", "masked"]) {
            "single" => vec![self.one_thread("single", &scope.nested())],
            directive => vec![self.one_thread(directive, &scope.nested()), barrier()],
        }
    }
}
