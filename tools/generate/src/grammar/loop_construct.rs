//! Loop directives, from `simd` to `target teams distribute parallel for`, and their clauses.

use super::loop_header::LoopHeader;
use super::scope::{Rules, Scope};
use super::{Construct, Feature, Generator, expect};
use crate::program::Node;

/// A loop directive under construction.
pub struct Loop {
    pub directive: &'static str,
    pub construct: Construct,
    /// The scope of one iteration.
    pub inner: Scope,
    /// The logical iteration number, as a variable.
    pub index: String,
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
}

impl Generator {
    /// Starts a loop with a random trip count, or with the given one.
    pub(super) fn start_loop(&self, directive: &'static str, outer: &Scope, trips: Option<u64>) -> Loop {
        let mut this = Loop {
            directive,
            construct: Construct::default(),
            inner: outer.concurrent(),
            index: self.name("k"),
            headers: Vec::new(),
            counters_are_outside: false,
        };
        // Where only teams share the loop, its body should have room for parallel regions.
        let is_coarse = directive.ends_with("distribute") && self.chance(80);
        let max_trips = outer.max_trips().min(if is_coarse { 33 } else { u64::MAX });
        for _ in 0..if trips.is_some() { 1 } else { self.pick(&[1, 1, 1, 1, 2, 2, 3]) } {
            let trips = trips.unwrap_or_else(|| self.trip_count(max_trips / this.trips().max(1)));
            this.headers.push(self.loop_header(trips));
        }
        if this.headers.len() > 1 {
            this.construct.clauses.push(format!("collapse({})", this.headers.len()));
        }
        let (first, rest) = (this.headers[0].index.clone(), &this.headers[1..]);
        let index =
            rest.iter().fold(first, |index, next| format!("({index}) * {} + {}", next.trips, next.index));
        let trips = this.trips();
        this.construct.entry.push(Node::Line(format!("u64 {} = {index};", this.index)));
        this.construct.entry.push(self.enter_iteration(&mut this.inner, &this.index, trips));

        this.inner.rules = match outer.rules {
            _ if this.has("simd") => Rules::Simd,
            _ if this.has("loop") => Rules::Concurrent,
            Rules::InTeams => Rules::Free,
            rules => rules,
        };
        if this.has("parallel") {
            this.inner.level += 1;
            self.add_parallel_clauses(outer, &this.inner, &mut this.construct);
        }
        self.add_schedules(&mut this);
        this
    }

    fn add_schedules(&self, this: &mut Loop) {
        let chunk_size = || self.pick(&[1, 1, 2, 3, 7, 32, 64, 100, 5000]);
        let (index, may_query) = (this.index.clone(), this.inner.rules == Rules::Free);
        if this.has("distribute") && self.chance(25) {
            let chunk = chunk_size();
            let chunked = self.chance(75);
            let argument = if chunked { format!(", {}", self.maybe_hidden(chunk)) } else { String::new() };
            this.construct.clauses.push(format!("dist_schedule(static{argument})"));
            let owner = format!("omp_get_team_num() == {index} / {chunk} % omp_get_num_teams()");
            this.construct.entry.extend((chunked && may_query).then(|| expect(&owner)));
        }
        if !this.has("for") || self.chance(55) {
            return;
        }
        let kind = match self.uses(Feature::DynamicSchedule, 35) {
            true => self.pick(&["dynamic", "dynamic", "guided", "runtime", "monotonic : dynamic"]),
            false => self.pick(&["static", "static", "static", "static", "auto"]),
        };
        let chunk = (!matches!(kind, "auto" | "runtime") && self.chance(70)).then(chunk_size);
        let argument = chunk.map_or(String::new(), |chunk| format!(", {}", self.maybe_hidden(chunk)));
        this.construct.clauses.push(format!("schedule({kind}{argument})"));
        if let Some(chunk) = chunk.filter(|_| kind == "static" && may_query && !this.has("distribute")) {
            let owner = format!("omp_get_thread_num() == {index} / {chunk} % omp_get_num_threads()");
            this.construct.entry.push(expect(&owner));
        }
    }

    pub(super) fn add_parallel_clauses(&self, outer: &Scope, inner: &Scope, construct: &mut Construct) {
        let mut at_most = inner.max_threads;
        if self.chance(35) {
            let threads = self.thread_count();
            construct.clauses.push(format!("num_threads({})", self.maybe_hidden(threads)));
            at_most = at_most.min(threads);
        }
        let mut checks = vec![format!("omp_get_num_threads() <= {at_most}")];
        if self.uses(Feature::IfClause, 12) {
            let condition = self.name("active");
            construct.before.push(Node::Line(format!("int {condition} = {};", self.condition(outer))));
            construct.clauses.push(format!("if(parallel : {condition})"));
            checks.push(format!("{condition} || omp_get_num_threads() == 1"));
        }
        if inner.rules == Rules::Free && self.chance(40) {
            construct.entry.extend(checks.iter().map(|check| expect(check)));
        }
    }

    /// A variable that each iteration writes before it reads it.
    pub(super) fn add_private(&self, outer: &Scope, this: &mut Loop, clause: &str) -> String {
        let (variable, declaration) = self.declare(outer, None);
        let name = variable.name.clone();
        this.construct.before.push(declaration);
        this.construct.clauses.push(format!("{clause}({name})"));
        this.construct.entry.push(Node::Line(format!("{name} = {};", self.value(&this.inner))));
        this.inner.readable.push(variable);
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
        if self.chance(20) && (this.has("for") || this.has("distribute")) {
            self.add_firstprivate(outer, this);
        }
        // After a loop with no iterations, a lastprivate variable's value is unspecified.
        let mut last = Vec::new();
        if this.trips() > 0 && self.chance(20) {
            last.push(self.add_private(outer, this, "lastprivate"));
        }
        if this.trips() > 0 && self.chance(8) {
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
        body.extend(self.sequential_block(&this.inner));
        for header in this.headers.iter().rev() {
            let declaration =
                if this.counters_are_outside { String::new() } else { format!("{} ", header.c_type) };
            body = vec![Node::Block(format!("for ({declaration}{}", header.control), body)];
        }
        body.remove(0)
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
