//! Loop directives, from `simd` to `target teams distribute parallel for`, and their clauses.

use super::loop_header::LoopHeader;
use super::scope::{Rules, Scope};
use super::{Construct, Feature, Generator, define, expect, expect_by};
use crate::program::Node;

/// What holds for the iterations that one thread, or one team under `distribute` alone, runs in a region.
#[derive(Clone, Copy, PartialEq)]
pub enum Guarantee {
    /// They follow each other: a static schedule without a chunk size gives out at most one chunk.
    Contiguous,
    /// They rise: a schedule is monotonic if it says so or is static.
    Monotonic,
    /// They come in whole chunks of this size.
    Chunks(u64),
    /// Those chunks are equally far apart.
    RoundRobin(u64),
}

/// A loop directive under construction.
pub struct Loop {
    pub directive: &'static str,
    pub construct: Construct,
    /// The scope of one iteration.
    pub inner: Scope,
    /// The logical iteration number, as a variable.
    pub index: String,
    pub guarantees: Vec<Guarantee>,
    pub is_rectangular: bool,
    /// Its `dist_schedule` has a chunk size.
    pub has_team_chunks: bool,
    headers: Vec<LoopHeader>,
    counters_are_outside: bool,
}

impl Loop {
    pub fn has(&self, leaf: &str) -> bool {
        self.directive.split(' ').any(|word| word == leaf)
    }

    pub fn trips(&self) -> u64 {
        self.headers.iter().map(|header| header.trips).product()
    }

    /// Without one, a lastprivate variable's value is unspecified.
    pub fn has_last_iteration(&self) -> bool {
        self.is_rectangular && self.trips() > 0
    }

    /// The loops around `body`.
    pub fn nest(&self, mut body: Vec<Node>) -> Node {
        for header in self.headers.iter().rev() {
            let declaration =
                if self.counters_are_outside { String::new() } else { format!("{} ", header.c_type) };
            body = vec![Node::Block(format!("for ({declaration}{}", header.control), body)];
        }
        body.remove(0)
    }
}

impl Generator {
    /// Starts a loop with random clauses, and with a random trip count or the given one.
    pub(super) fn start_loop(&self, directive: &'static str, outer: &Scope, trips: Option<u64>) -> Loop {
        // Where only teams share the loop, its body should have room for parallel regions.
        let is_coarse = directive.ends_with("distribute") && self.chance(80);
        let max_trips = outer.max_trips().min(if is_coarse { 33 } else { u64::MAX });
        let is_triangle = trips.is_none() && self.uses(Feature::Triangle, 12);
        let headers = match trips {
            Some(trips) => vec![self.loop_header(trips)],
            None if is_triangle => self.triangle(max_trips),
            None => self.rectangle(max_trips),
        };
        let mut this = Loop { is_rectangular: !is_triangle, ..self.loop_over(directive, outer, headers) };
        if this.has("parallel") {
            self.add_parallel_clauses(outer, &mut this.inner, &mut this.construct);
        }
        self.add_schedules(&mut this);
        self.maybe_carry_state(&mut this);
        this
    }

    pub(super) fn rectangle(&self, mut max_trips: u64) -> Vec<LoopHeader> {
        let header = |_| {
            let trips = self.trip_count(max_trips);
            max_trips /= trips.max(1);
            self.loop_header(trips)
        };
        (0..self.pick(&[1, 1, 1, 1, 2, 2, 3])).map(header).collect()
    }

    /// Starts a loop with no clause but `collapse`.
    pub(super) fn loop_over(&self, directive: &'static str, outer: &Scope, headers: Vec<LoopHeader>) -> Loop {
        let mut this = Loop {
            directive,
            construct: Construct::default(),
            inner: outer.concurrent(),
            index: self.name("k"),
            guarantees: Vec::new(),
            is_rectangular: true,
            has_team_chunks: false,
            headers,
            counters_are_outside: false,
        };
        if this.headers.len() > 1 {
            this.construct.clauses.push(format!("collapse({})", this.headers.len()));
        }
        let (first, rest) = (this.headers[0].index.clone(), &this.headers[1..]);
        let index =
            rest.iter().fold(first, |index, next| format!("({index}) * {} + {}", next.trips, next.index));
        let trips = this.trips();
        this.construct.entry.push(define(&this.index, format!("u64 {} = {index};", this.index)));
        this.construct.entry.push(self.enter_iteration(&mut this.inner, &this.index, trips));

        this.inner.rules = match outer.rules {
            _ if this.has("simd") => Rules::Simd,
            _ if this.has("loop") => Rules::Concurrent,
            Rules::InTeams => Rules::Free,
            rules => rules,
        };
        this.inner.level += u32::from(this.has("parallel"));
        this
    }

    pub(super) fn add_parallel_clauses(&self, outer: &Scope, inner: &mut Scope, construct: &mut Construct) {
        (inner.max_threads, inner.is_narrow) = (inner.thread_limit, inner.level > 1);
        if self.chance(35) {
            let threads = self.thread_count(outer);
            construct.clauses.push(format!("num_threads({})", self.maybe_hidden(threads)));
            (inner.max_threads, inner.is_narrow) = (inner.max_threads.min(threads), true);
        } else if let Some(threads) = outer.requested_threads {
            inner.max_threads = inner.max_threads.min(threads);
        } else if [outer.rules, inner.rules] == [Rules::Free; 2] && !outer.is_on_host && self.chance(12) {
            self.forecast_threads(construct);
        }
        let bound = format!("omp_get_num_threads() <= {}", inner.max_threads);
        let mut checks = vec![expect_by(&["thread_limit", "num_threads"], &bound)];
        // To the stock runtime, an inactive region is a nested one.
        if !outer.may_meet_stock_runtime() && self.uses(Feature::IfClause, 12) {
            let condition = self.name("active");
            construct
                .before
                .push(define(&condition, format!("int {condition} = {};", self.condition(outer))));
            construct.clauses.push(format!("if(parallel : {condition})"));
            checks.push(expect(&format!("{condition} || omp_get_num_threads() == 1")));
            inner.is_narrow = true;
        }
        if inner.rules == Rules::Free && (outer.requested_threads.is_some() || self.chance(40)) {
            construct.entry.extend(checks);
        }
    }

    pub(super) fn add_private(&self, outer: &Scope, this: &mut Loop, clause: &str) -> String {
        self.add_scratch_variable(outer, &mut this.inner, &mut this.construct, clause)
    }

    /// A variable that each iteration or task writes before it reads it.
    pub(super) fn add_scratch_variable(
        &self,
        outer: &Scope,
        inner: &mut Scope,
        construct: &mut Construct,
        clause: &str,
    ) -> String {
        let (variable, declaration) = self.declare(outer, None);
        let name = variable.name.clone();
        construct.before.push(declaration);
        construct.clauses.push(format!("{clause}({name})"));
        construct.entry.push(define(&name, format!("{name} = {};", self.value(inner))));
        inner.readable.push(variable);
        name
    }

    /// Adds private, firstprivate and lastprivate variables to a loop that sequential code encounters.
    pub(super) fn add_data_clauses(&self, outer: &Scope, this: &mut Loop) {
        if self.chance(20) {
            self.add_private(outer, this, "private");
        }
        if this.has("loop") {
            return;
        }
        if self.chance(20) && (this.has("for") || this.has("distribute") || this.has("taskloop")) {
            self.add_firstprivate(outer, this);
        }
        self.maybe_take_tickets(this, 12);
        let mut last = Vec::new();
        if this.has_last_iteration() && self.chance(20) {
            last.push(self.add_private(outer, this, "lastprivate"));
        }
        // Clang never copies the counter of a `taskloop simd`.
        if this.has_last_iteration() && !this.directive.ends_with("taskloop simd") && self.chance(8) {
            this.counters_are_outside = true;
            for LoopHeader { c_type, variable, .. } in &this.headers {
                this.construct.before.push(Node::Line(format!("{c_type} {variable} = 0;")));
                this.construct.clauses.push(format!("lastprivate({variable})"));
                last.push(variable.clone());
            }
        }
        this.construct.after.extend(last.iter().map(|name| self.store(outer, name)));
        this.construct.results.extend(last);
    }

    fn add_firstprivate(&self, outer: &Scope, this: &mut Loop) {
        let (variable, declaration) = self.declare(outer, self.pick(&[None, None, Some(3)]));
        let element = format!("{}{}", variable.name, if variable.length.is_some() { "[z]" } else { "" });
        this.construct.before.push(declaration);
        this.construct.clauses.push(format!("firstprivate({})", variable.name));
        if !this.has("simd") {
            // Changing it and changing it back is safe only in a private copy.
            let toggle = Node::Line(format!("{element} ^= {};", this.inner.id));
            this.construct.entry.push(Node::Optional(vec![
                toggle.clone(),
                self.store(&this.inner, &element),
                toggle,
            ]));
        }
        this.inner.readable.push(variable);
    }

    /// The loop nest with a random body. What remains of `this` is the construct around it.
    pub(super) fn loop_statement(&self, this: &mut Loop) -> Node {
        let mut body = std::mem::take(&mut this.construct.entry);
        if self.chance(8) && !this.has("simd") {
            body.push(Node::Optional(vec![Node::Line(format!(
                "if ({}) continue;",
                self.condition(&this.inner)
            ))]));
        }
        // A combined form may yet be joined with a `target nowait`.
        if this.has("for") && !this.has("parallel") && !this.construct.clauses.contains(&"nowait".into()) {
            body.extend(self.cancellation("for", &this.inner, 4));
        }
        body.extend(self.sequential_block(&this.inner));
        this.nest(body)
    }

    pub(super) fn finish_loop(&self, mut this: Loop) -> Vec<Node> {
        let statement = self.loop_statement(&mut this);
        let directive = super::pragma(this.directive, &this.construct.clauses);
        this.construct.around(vec![directive], statement)
    }

    /// A loop that teams or threads share out by hand: `unit` is `team` or `thread`.
    pub(super) fn strided_loop(&self, unit: &str, inner: &mut Scope, trips: u64) -> (String, String, Node) {
        let index = self.name("k");
        let bound = self.maybe_hidden(trips);
        let header = format!(
            "for (int {index} = omp_get_{unit}_num(); {index} < {bound}; {index} += omp_get_num_{unit}s())"
        );
        let id = self.enter_iteration(inner, &index, trips);
        (header, index, id)
    }
}
