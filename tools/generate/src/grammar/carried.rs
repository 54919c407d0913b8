//! State that passes from one iteration to another, where a schedule guarantees who runs them.

use super::loop_construct::{Guarantee, Loop};
use super::scope::Scope;
use super::{Feature, Generator, define};
use crate::program::{Function, Home, Node, Note};

/// A variable with room for a position, and unless it is a scalar, for a distance.
#[derive(Clone, Copy, PartialEq)]
enum Storage {
    Scalar,
    Array,
    Structure,
}

impl Storage {
    fn declaration(self, name: &str) -> String {
        match self {
            Storage::Scalar => format!("long {name} = -1;"),
            Storage::Array => format!("long {name}[3] = {{0, -1, 0}};"),
            Storage::Structure => format!("Cursor {name} = {{0, -1, 0}};"),
        }
    }

    fn fields(self, variable: &str) -> [String; 2] {
        match self {
            Storage::Scalar => [variable.into(), String::new()],
            Storage::Array => [format!("{variable}[1 + z]"), format!("{variable}[2]")],
            Storage::Structure => [format!("{variable}.at"), format!("{variable}.gap")],
        }
    }
}

/// Moves `at` to a value that depends only on iteration `k`, provided that the guarantee holds.
fn advance(guarantee: Guarantee, [at, gap]: &[String; 2], k: &str) -> Node {
    Node::Line(match guarantee {
        Guarantee::Contiguous => format!("{at} = {at} < 0 ? 3 * {k} : {at} + 3;"),
        Guarantee::Monotonic => format!("if ((long){k} > {at}) {at} = {k};"),
        Guarantee::Chunks(size) => format!("{at} = {k} % {size} == 0 ? 3 * {k} : {at} + 3;"),
        Guarantee::RoundRobin(size) => format!(
            "if ({at} < 0) {at} = {k}; else if ({k} % {size}) {at}++; \
             else {{ if (!{gap}) {gap} = {k} - {at}; {at} += {gap}; }}"
        ),
    })
}

fn relies_on_schedules() -> Vec<Node> {
    vec![Node::Note(Note::ReliesOn("schedule")), Node::Note(Note::ReliesOn("dist_schedule"))]
}

impl Generator {
    pub(super) fn maybe_carry_state(&self, this: &mut Loop) {
        // Only a variable from outside `teams` may be firstprivate in `distribute`.
        let can_have_state = !this.has("simd") && this.directive != "distribute parallel for";
        if can_have_state && !this.guarantees.is_empty() && self.uses(Feature::CarriedState, 45) {
            let (guarantee, index) = (self.pick(&this.guarantees), this.index.clone());
            let (update, position) = self.state(guarantee, &index, this);
            let store = self.store(&this.inner, &position);
            this.construct.entry.push(Node::Optional([update, vec![store]].concat()));
        }
    }

    /// Declares the state. Returns the code that moves it on to `index`, and its value after that.
    fn state(&self, guarantee: Guarantee, index: &str, this: &mut Loop) -> (Vec<Node>, String) {
        let storage = match guarantee {
            Guarantee::RoundRobin(_) => self.pick(&[Storage::Array, Storage::Structure]),
            _ => self.pick(&[Storage::Scalar, Storage::Scalar, Storage::Array, Storage::Structure]),
        };
        let name = self.name("state");
        this.construct.before.push(define(&name, storage.declaration(&name)));
        // Ahead of a bare `for` or `distribute`, each thread or team declares its own.
        if this.has("parallel") || this.has("teams") {
            let clause = if matches!(guarantee, Guarantee::Chunks(_)) { "private" } else { "firstprivate" };
            this.construct.clauses.push(format!("{clause}({name})"));
        }
        let (fields, mut nodes) = (storage.fields(&name), relies_on_schedules());
        if self.chance(65) {
            nodes.push(advance(guarantee, &fields, index));
            return (nodes, fields[0].clone());
        }
        let (c_type, target, address) = match storage {
            Storage::Scalar => ("long", "(*state)", "&"),
            Storage::Array => ("long", "state", ""),
            Storage::Structure => ("Cursor", "(*state)", "&"),
        };
        let callee = self.name("$_advance");
        nodes.push(Node::Function(Function {
            home: self.pick(&[Home::Static, Home::NoInline]),
            signature: format!("void {callee}({c_type} *state, u64 k, int z)"),
            body: vec![advance(guarantee, &storage.fields(target), "k")],
            name: callee.clone(),
        }));
        nodes.push(Node::Line(format!("{callee}({address}{name}, {index}, z);")));
        (nodes, fields[0].clone())
    }

    /// A kernel of the sort whose iterations the plugin most wants to deal anew: one long, light loop.
    pub(super) fn carrying_kernel(&self, host: &Scope) -> Vec<Node> {
        let directive = self.pick(&[
            "teams distribute parallel for",
            "teams distribute parallel for",
            "teams distribute",
        ]);
        let is_by_columns = self.chance(40);
        let (rows, columns) = match is_by_columns {
            true => (self.pick(&[7, 33, 67]), self.pick(&[31, 64, 129])),
            false => (self.pick(&[1031, 4099, 8209]), 1),
        };
        let headers =
            [rows, columns].into_iter().filter(|&trips| trips > 1).map(|trips| self.plain_header(trips));
        let headers: Vec<_> = headers.collect();
        let (row, column) = (headers[0].variable.clone(), headers.last().map(|last| last.variable.clone()));
        let mut host = host.clone();
        let (clauses, _) = self.teams_clauses(&mut host, 35);
        let mut this = self.loop_over(directive, &host, headers);
        this.construct.clauses.extend(clauses);
        if !this.has("for") || self.chance(20) {
            self.set_dist_schedule(&mut this, None);
        }
        if this.has("for") {
            let chunk = self.chance(20).then_some(1);
            self.set_schedule(&mut this, self.pick(&["static", "monotonic : static"]), chunk);
        }
        let steps = !is_by_columns && this.guarantees.contains(&Guarantee::Contiguous);
        let guarantee = if steps { Guarantee::Contiguous } else { Guarantee::Monotonic };
        let (update, position) = self.state(guarantee, &row, &mut this);
        let place = column
            .filter(|_| is_by_columns)
            .map_or(row.clone(), |column| format!("{row} + {column} * {rows}"));
        let store = Node::Line(format!("out[{} + {place}] += {position};", self.allocate(rows * columns)));
        let statement = this.nest(vec![Node::Optional([update, vec![store]].concat())]);
        self.target(directive, this.construct, statement)
    }

    /// Two static loops of one length and chunk size give a thread the same iterations, so the second may
    /// read what the first wrote with no barrier between them.
    pub(super) fn twin_loops(&self, scope: &Scope) -> Vec<Node> {
        let (trips, chunk) =
            (self.trip_count(scope.max_trips().min(257)), self.chance(50).then(|| self.chunk_size()));
        let words = self.allocate(scope.instances * trips);
        let one_loop = |is_first: bool| {
            let mut this = self.loop_over("for", scope, vec![self.loop_header(trips)]);
            self.set_schedule(&mut this, "static", chunk);
            this.construct.clauses.extend((is_first || self.chance(50)).then(|| "nowait".into()));
            let word = format!("out[{words} + {}]", this.inner.id);
            let update = Node::Line(format!("{word} = mix({word}, {});", self.value(&this.inner)));
            this.construct.entry.push(Node::Optional(vec![Node::Note(Note::ReliesOn("schedule")), update]));
            Node::Optional(self.finish_loop(this))
        };
        vec![one_loop(true), one_loop(false)]
    }
}
