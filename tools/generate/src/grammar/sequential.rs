//! Statements that one thread runs, once for each instance.

use super::reduction::Place;
use super::reduction_item::Guard;
use super::scope::{Rules, Scope, Variable};
use super::{Construct, Feature, Generator, braces, define, pragma};
use crate::program::Node;

/// Builds the statements of a block in a given scope.
pub type BlockBuilder = fn(&Generator, &Scope) -> Vec<Node>;

/// An outermost parallel region costs a whole team's time, however little it does.
const MAX_OUTERMOST_REGIONS: u64 = 70;

impl Generator {
    pub(super) fn sequential_block(&self, scope: &Scope) -> Vec<Node> {
        let mut scope = scope.clone();
        let (mut block, mut releases) = (Vec::new(), Vec::new());
        let is_team_code = scope.level == 0 && self.may_fork(&scope);
        for _ in 0..self.pick(if is_team_code { &[0, 1, 1, 2] } else { &[0, 0, 0, 1] }) {
            let lengths: &[u64] = if is_team_code { &[2, 5, 33, 100, 257] } else { &[2, 5] };
            let length =
                Some(self.pick(lengths)).filter(|&length| length <= scope.max_trips() && self.chance(40));
            let (variable, declaration) = match length.and_then(|length| self.heap_array(&scope, length)) {
                Some((variable, declaration, release)) => {
                    releases.push(release);
                    (variable, declaration)
                }
                None => self.declare(&scope, length),
            };
            block.push(declaration);
            scope.readable.push(variable.clone());
            scope.writable.push(variable);
        }
        for _ in 0..self.pick(if is_team_code { &[1, 1, 2, 3] } else { &[0, 0, 1, 1] }) {
            block.push(Node::Optional(self.sequential_statement(&scope, is_team_code)));
        }
        let may_synchronize = scope.rules == Rules::Free;
        let accumulators =
            scope.accumulators.iter().filter(|r| r.guard == Guard::PrivateCopy || may_synchronize);
        block
            .extend(accumulators.filter(|_| self.chance(85)).map(|reduction| self.update(reduction, &scope)));
        block.push(self.store(&scope, &self.value(&scope)));
        block.extend(releases);
        block
    }

    fn may_fork(&self, scope: &Scope) -> bool {
        let limit =
            if scope.level == 0 && scope.rules != Rules::Concurrent { MAX_OUTERMOST_REGIONS } else { 600 };
        scope.room > 0 && scope.rules != Rules::Simd && scope.executions <= limit
    }

    /// Whether a construct that could do without a region of its own gets one.
    pub(super) fn may_open_region(&self, scope: &Scope) -> bool {
        self.may_fork(scope) && (scope.level == 0 || self.uses(Feature::NestedParallel, 30))
    }

    fn sequential_statement(&self, scope: &Scope, is_team_code: bool) -> Vec<Node> {
        if scope.room > 0 && scope.wants_call() && self.chance(35) {
            return self.call(scope, Self::sequential_block);
        }
        if is_team_code && self.uses(Feature::Stretch, 12) {
            return self.stretch(scope);
        }
        if let Some(statement) = self.chance(15).then(|| self.rewritten_only_statement(scope)).flatten() {
            return statement;
        }
        let forks = match is_team_code {
            true => self.chance(55),
            false => {
                self.may_fork(scope)
                    && !scope.may_meet_stock_runtime()
                    && self.uses(Feature::NestedParallel, 15)
            }
        };
        if forks {
            return match self.chance(40) && scope.rules != Rules::Concurrent {
                true => self.parallel_region(scope),
                false => self.parallel_loop(scope),
            };
        }
        let (is_free, has_room) = (scope.rules == Rules::Free, scope.room > 0);
        match self.below(10) {
            0 if has_room => self.branch(scope, Self::sequential_block),
            1 if has_room => self.repetition(scope),
            2 | 3 if has_room => self.call(scope, Self::sequential_block),
            4 if has_room && matches!(scope.rules, Rules::Free | Rules::Concurrent) => {
                self.loop_of("simd", scope)
            }
            5 if is_free => self.atomic_count(scope),
            6 if is_free => self.queries(scope),
            7 if is_free && scope.level == 0 && self.uses(Feature::SpinLock, 100) => self.spin_lock(scope),
            8 if is_free && !scope.may_meet_stock_runtime() && self.uses(Feature::Lock, 60) => {
                self.own_lock(scope)
            }
            _ => vec![self.assignment(scope)],
        }
    }

    pub(super) fn assignment(&self, scope: &Scope) -> Node {
        let value = self.value(scope);
        let Some(Variable { name, length, .. }) = self.pick_any(&scope.writable) else {
            return self.store(scope, &value);
        };
        let target = length.map_or(name.clone(), |length| format!("{name}[{value} % {length}]"));
        define(&name, format!("{target} = mix({target}, {value});"))
    }

    fn stretch(&self, scope: &Scope) -> Vec<Node> {
        let decision = |_| {
            let mut body = vec![self.store(scope, &self.value(scope))];
            body.extend(self.chance(50).then(|| Node::Optional(vec![self.assignment(scope)])));
            let header = match self.chance(20) {
                true => {
                    format!("for (int {0} = 0; {0} < {1}; {0}++)", self.name("round"), self.maybe_hidden(2))
                }
                false => format!("if ({})", self.condition(scope)),
            };
            Node::Optional(vec![Node::Conditional(header, body)])
        };
        (0..4 + self.below(3)).map(decision).collect()
    }

    fn atomic_count(&self, scope: &Scope) -> Vec<Node> {
        let update = format!("out[{}] {}= {};", self.allocate(1), self.pick(&['+', '^']), self.value(scope));
        vec![pragma("atomic", &[]), Node::Line(update)]
    }

    pub(super) fn branch(&self, scope: &Scope, block: BlockBuilder) -> Vec<Node> {
        let (header, body) = (format!("if ({})", self.condition(scope)), block(self, &scope.nested()));
        match self.chance(35) {
            true => {
                let otherwise = Node::Block("else".into(), block(self, &scope.nested()));
                vec![Node::Block(header, body), Node::Optional(vec![otherwise])]
            }
            false => vec![Node::Conditional(header, body)],
        }
    }

    /// The rounds share their words of `out`, so their order shows.
    fn repetition(&self, scope: &Scope) -> Vec<Node> {
        let (mut inner, round) = (scope.nested(), self.name("round"));
        let rounds = self.pick(&[2, 3]).min(scope.max_trips());
        let bound = match self.chance(30) {
            true => format!("INPUT({}) % {}", scope.id, rounds + 1),
            false => self.maybe_hidden(rounds),
        };
        inner.executions *= rounds;
        inner.add_value(&round);
        let header = format!("for (int {round} = 0; {round} < {bound}; {round}++)");
        vec![Node::Block(header, self.sequential_block(&inner))]
    }

    fn parallel_loop(&self, scope: &Scope) -> Vec<Node> {
        let directives = [
            "parallel for",
            "parallel for",
            "parallel for",
            "parallel for",
            "parallel for simd",
            "parallel loop",
        ];
        self.loop_of(self.pick(&directives), scope)
    }

    /// The loop may also rewrite one of the writable arrays, an element in each iteration.
    pub(super) fn loop_of(&self, directive: &'static str, scope: &Scope) -> Vec<Node> {
        let array = self.array_to_fill(scope).filter(|_| self.chance(60));
        let mut this = self.start_loop(directive, scope, array.as_ref().and_then(|array| array.length));
        this.construct.entry.extend(array.map(|array| self.fill(&array, &this.index, &mut this.inner)));
        // clang gives the private copy of an array in a bare `simd` the original's address.
        this.inner.accumulators.retain(|reduction| directive != "simd" || reduction.section.is_none());
        self.inherit_reductions(&mut this.inner, &mut this.construct);
        let place = match directive {
            "parallel for" if scope.rules != Rules::Concurrent => Place::OutermostParallelLoop,
            "simd" => Place::Simd,
            _ => Place::Elsewhere,
        };
        self.add_reductions(scope, &mut this.inner, place, &mut this.construct);
        self.add_data_clauses(scope, &mut this);
        self.finish_loop(this)
    }

    pub(super) fn array_to_fill(&self, scope: &Scope) -> Option<Variable> {
        let fits = |variable: &&Variable| variable.length.is_some_and(|length| length <= scope.max_trips());
        self.pick_any(&scope.writable.iter().filter(fits).collect::<Vec<_>>()).cloned()
    }

    /// Rewrites one element, and hides the others, which other iterations are writing.
    pub(super) fn fill(&self, array: &Variable, index: &str, inner: &mut Scope) -> Node {
        inner.hide(array);
        define(&array.name, format!("{0}[{index}] = mix({0}[{index}], {1});", array.name, self.value(inner)))
    }

    pub(super) fn parallel_region(&self, scope: &Scope) -> Vec<Node> {
        let mut construct = Construct::default();
        let inner = self.start_parallel(scope, &mut construct);
        let (directive, body) = match self.chance(12) {
            true => ("parallel sections", self.sections(&inner, true)),
            false => ("parallel", self.parallel_body(scope, &inner, &mut construct)),
        };
        let directive = pragma(directive, &construct.clauses);
        construct.around(vec![directive], braces(body))
    }
}
