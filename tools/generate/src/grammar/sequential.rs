//! Statements that one thread runs, once for each instance.

use super::reduction::{Guard, Place};
use super::scope::{Rules, Scope, Variable};
use super::{Construct, Feature, Generator, braces, expect, pragma};
use crate::program::Node;

/// Builds the statements of a block in a given scope.
pub type BlockBuilder = fn(&Generator, &Scope) -> Vec<Node>;

/// An outermost parallel region costs a whole team's time, however little it does.
const MAX_OUTERMOST_REGIONS: u64 = 70;

impl Generator {
    pub(super) fn sequential_block(&self, scope: &Scope) -> Vec<Node> {
        let mut scope = scope.clone();
        let mut block = Vec::new();
        let is_team_code = scope.level == 0 && self.may_fork(&scope);
        for _ in 0..self.pick(if is_team_code { &[0, 1, 1, 2] } else { &[0, 0, 0, 1] }) {
            let lengths: &[u64] = if is_team_code { &[2, 5, 33, 100, 257] } else { &[2, 5] };
            let length =
                Some(self.pick(lengths)).filter(|&length| length <= scope.max_trips() && self.chance(40));
            let (variable, declaration) = self.declare(&scope, length);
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
        block
    }

    fn may_fork(&self, scope: &Scope) -> bool {
        let limit =
            if scope.level == 0 && scope.rules != Rules::Concurrent { MAX_OUTERMOST_REGIONS } else { 600 };
        scope.room > 0 && scope.rules != Rules::Simd && scope.executions <= limit
    }

    fn sequential_statement(&self, scope: &Scope, is_team_code: bool) -> Vec<Node> {
        let forks = match is_team_code {
            true => self.chance(55),
            false => self.may_fork(scope) && self.uses(Feature::NestedParallel, 15),
        };
        if forks {
            return match self.chance(40) && scope.rules != Rules::Concurrent {
                true => self.parallel_region(scope),
                false => self.parallel_loop(scope),
            };
        }
        let (is_free, has_room) = (scope.rules == Rules::Free, scope.room > 0);
        match self.below(9) {
            0 if has_room => self.branch(scope, Self::sequential_block),
            1 if has_room => self.repetition(scope),
            2 | 3 if has_room => self.call(scope, Self::sequential_block),
            4 if has_room && matches!(scope.rules, Rules::Free | Rules::Concurrent) => {
                self.loop_of("simd", scope)
            }
            5 if is_free => self.atomic_count(scope),
            6 if is_free => self.queries(scope),
            _ => vec![self.assignment(scope)],
        }
    }

    pub(super) fn assignment(&self, scope: &Scope) -> Node {
        let value = self.value(scope);
        let target = match self.pick_any(&scope.writable) {
            Some(Variable { name, length: Some(length), .. }) => format!("{name}[{value} % {length}]"),
            Some(Variable { name, .. }) => name,
            None => return self.store(scope, &value),
        };
        Node::Line(format!("{target} = mix({target}, {value});"))
    }

    fn atomic_count(&self, scope: &Scope) -> Vec<Node> {
        let update = format!("out[{}] {}= {};", self.allocate(1), self.pick(&['+', '^']), self.value(scope));
        vec![pragma("atomic", &[]), Node::Line(update)]
    }

    pub(super) fn queries(&self, scope: &Scope) -> Vec<Node> {
        let threads = match scope.level {
            0 => "omp_get_thread_num() == 0 && omp_get_num_threads() == 1 && !omp_in_parallel()",
            _ => "omp_get_thread_num() >= 0 && omp_get_thread_num() < omp_get_num_threads()",
        };
        let level = format!("omp_get_level() == {}", scope.level);
        let checks = [threads, threads, &level, "omp_get_team_num() < omp_get_num_teams()"];
        vec![expect(self.pick(&checks))]
    }

    pub(super) fn branch(&self, scope: &Scope, block: BlockBuilder) -> Vec<Node> {
        let mut nodes =
            vec![Node::Block(format!("if ({})", self.condition(scope)), block(self, &scope.nested()))];
        nodes.extend(self.chance(35).then(|| Node::Block("else".into(), block(self, &scope.nested()))));
        nodes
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

    /// Moves a block into a function, which gets a pointer to a variable where one is writable.
    pub(super) fn call(&self, scope: &Scope, block: BlockBuilder) -> Vec<Node> {
        let mut inner = Scope {
            id: "id".into(),
            readable: Vec::new(),
            writable: Vec::new(),
            accumulators: Vec::new(),
            shared_reductions: Vec::new(),
            ..scope.nested()
        };
        inner.add_value("given");
        let mut parameters = "u64 *out, int z, u64 id, u64 given".to_string();
        let mut arguments = format!("out, z, {}, {}", scope.id, self.value(scope));
        if let Some(variable) = self.pick_any(&scope.writable) {
            parameters += &format!(", {} *lent", variable.c_type);
            arguments += &format!(", {}{}", if variable.length.is_some() { "" } else { "&" }, variable.name);
            let name = if variable.length.is_some() { "lent" } else { "(*lent)" };
            inner.writable.push(Variable { name: name.into(), ..variable });
            inner.readable.extend(inner.writable.clone());
        }
        let mut nodes = Vec::new();
        let mut define = || {
            let name = self.name("$_f");
            let kind = match self.uses(Feature::OpaqueCall, 5) {
                true => "__attribute__((weak))",
                false => self.pick(&["static", "static", "__attribute__((noinline)) static"]),
            };
            nodes.push(Node::Function(format!("{kind} void {name}({parameters})"), block(self, &inner)));
            name
        };
        let callee = match self.uses(Feature::FunctionPointer, 25) {
            true => format!("({} ? {} : {})", self.condition(scope), define(), define()),
            false => define(),
        };
        nodes.push(Node::Line(format!("{callee}({arguments});")));
        nodes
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
    fn loop_of(&self, directive: &'static str, scope: &Scope) -> Vec<Node> {
        let array = self.array_to_fill(scope).filter(|_| self.chance(60));
        let mut this = self.start_loop(directive, scope, array.as_ref().and_then(|array| array.length));
        this.construct.entry.extend(array.map(|array| self.fill(&array, &this.index, &mut this.inner)));
        self.inherit_reductions(&mut this.inner, &mut this.construct);
        let is_outermost = directive == "parallel for" && scope.rules != Rules::Concurrent;
        let place = if is_outermost { Place::OutermostParallelLoop } else { Place::Elsewhere };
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
        Node::Line(format!("{0}[{index}] = mix({0}[{index}], {1});", array.name, self.value(inner)))
    }

    fn parallel_region(&self, scope: &Scope) -> Vec<Node> {
        let mut construct = Construct::default();
        let inner = self.start_parallel(scope, &mut construct);
        let (directive, body) = match self.chance(12) {
            true => ("parallel sections", self.sections(&inner)),
            false => ("parallel", self.parallel_body(scope, &inner, &mut construct)),
        };
        let directive = pragma(directive, &construct.clauses);
        construct.around(vec![directive], braces(body))
    }
}
