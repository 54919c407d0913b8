//! The heap, recursion and large or variable locals, within what stock clang's code can bear.

use super::scope::{Callees, Scope, Variable};
use super::{Feature, Generator, define};
use crate::program::{Function, Home, Node, Note};

/// On LLVM 22, AMD's heap holds 1 MiB and frees nothing. The rest is for the runtime's own needs.
const HEAP_BYTES: u64 = 720_000;
const HEAP_ALIGNMENT: u64 = 16;

fn function(home: Home, name: &str, parameters: &str, body: &[String]) -> Node {
    let (signature, body) =
        (format!("u64 {name}({parameters})"), body.iter().cloned().map(Node::Line).collect());
    Node::Function(Function { home, name: name.into(), signature, body })
}

impl Generator {
    /// Whether each execution in `scope` may allocate so much.
    pub(super) fn reserves_heap(&self, scope: &Scope, bytes: u64) -> bool {
        let total = self.heap_bytes.get()
            + scope.launches * scope.executions * bytes.next_multiple_of(HEAP_ALIGNMENT);
        self.heap_bytes.set(if total <= HEAP_BYTES { total } else { self.heap_bytes.get() });
        total <= HEAP_BYTES
    }

    /// An array that may lie on the heap. Returns it, its declaration, and the line that frees it.
    pub(super) fn heap_array(&self, scope: &Scope, length: u64) -> Option<(Variable, Node, Node)> {
        if !self.uses(Feature::Heap, 12) || !self.reserves_heap(scope, 8 * length) {
            return None;
        }
        let (name, value) = (self.name("v"), self.value(scope));
        let allocation = format!("malloc({} * sizeof(u64))", self.maybe_hidden(length));
        let (start, end) = match self.chance(50) {
            true => (format!("u64 *{name} = {allocation};"), format!("free({name});")),
            false => (
                format!(
                    "u64 {name}_local[{length}], *{name} = {} ? {allocation} : {name}_local;",
                    self.condition(scope)
                ),
                format!("if ({name} != {name}_local) free({name});"),
            ),
        };
        let declaration =
            define(&name, format!("{start} for (int e = 0; e < {length}; e++) {name}[e] = {value} + e;"));
        Some((
            Variable { name: name.clone(), c_type: "u64", length: Some(length) },
            declaration,
            define(&name, end),
        ))
    }

    /// A kernel with one light loop, so that nothing else takes from the heap or the stack.
    pub(super) fn memory_kernel(&self, host: &Scope) -> Option<Vec<Node>> {
        let any = ["teams distribute parallel for", "teams distribute", "parallel for"];
        let feature = self.pick(&[
            Feature::Heap,
            Feature::Recursion,
            Feature::LargeLocal,
            Feature::VariableLengthArray,
        ]);
        // How often the body runs, and how many words it needs.
        let (directive, (trips, words)) = match feature {
            // NVIDIA's 8 MiB hold a buffer for each of stock's 3,200 teams, but not for each iteration.
            Feature::Heap => ("teams distribute", self.pick(&[(257, 160), (9001, 160)])),
            Feature::Recursion => (self.pick(&any), self.pick(&[(7, 63), (33, 63), (67, 5)])),
            Feature::LargeLocal => (self.pick(&any), self.pick(&[(1, 75_000), (2, 20_000), (13, 2_500)])),
            _ => (self.pick(&any), (self.trip_count(257), self.pick(&[1, 8, 33]))),
        };
        let mut host = host.clone();
        if feature == Feature::Recursion && directive == "teams distribute" {
            self.uses(Feature::SequentialRecursion, 100).then_some(())?;
        }
        if matches!(feature, Feature::Recursion | Feature::LargeLocal) {
            host.callees = Callees::Unknown;
        }
        let has_limits = directive.starts_with("teams") && feature != Feature::Heap;
        let clauses = if has_limits { self.teams_clauses(&mut host, 50).0 } else { Vec::new() };
        let mut this = self.loop_over(directive, &host, vec![self.loop_header(trips)]);
        this.construct.clauses.extend(clauses);
        let (scope, depth) = (&this.inner, self.pick(&[1, 3, 4]));
        let (work, bytes) = match feature {
            Feature::Heap => (self.borrowed_buffer(scope, words), 16),
            Feature::Recursion => (self.recursion(scope, words, depth), (depth + 1) * 8 * (words + 3)),
            Feature::LargeLocal => (self.large_local(scope, words), 8 * (words + 4)),
            _ => (self.variable_length_arrays(scope, words), 0),
        };
        (self.uses(feature, 100) && self.reserves_heap(scope, bytes)).then_some(())?;
        // A local that stays on the heap needs the runtime, which the plugin does not keep for sequential code.
        let may_be_refused = host.callees == Callees::Unknown;
        let notes = may_be_refused.then_some(Node::Note(Note::MayBeRefused("OF208"))).into_iter();
        let body = [notes.collect(), std::mem::take(&mut this.construct.entry), work].concat();
        let statement = this.nest(body);
        Some(self.target(directive, this.construct, statement))
    }

    fn borrowed_buffer(&self, scope: &Scope, words: u64) -> Vec<Node> {
        let word = format!("work[{} % length]", self.value(scope));
        vec![
            Node::Line(format!("int length = BY_VENDOR({words}, 2) + z;")),
            Node::Line("volatile u64 *work = malloc(length * sizeof *work);".into()),
            Node::Line(format!("{word} = {};", self.value(scope))),
            self.store(scope, &word),
            Node::Line("free((void *)work);".into()),
        ]
    }

    /// Each level links its local into a list. Stock clang keeps those on the heap, since NVIDIA gives
    /// recursive code a stack of 1 KiB.
    fn recursion(&self, scope: &Scope, words: u64, depth: u64) -> Vec<Node> {
        let name = self.name("$_descend");
        let body = [
            format!("u64 here[{words} + 1] = {{(u64)parent}}, sum = 0;"),
            format!("for (int e = 1; e <= {words}; e++) here[e] = seed + e * depth;"),
            format!("if (depth) return mix({name}(here, depth - 1, seed + 1), here[1 + depth % {words}]);"),
            format!(
                "for (u64 *each = here; each; each = (u64 *)each[0]) sum = mix(sum, each[1 + seed % {words}]);"
            ),
            "return sum;".into(),
        ];
        vec![
            function(Home::Static, &name, "u64 *parent, int depth, u64 seed", &body),
            self.store(scope, &format!("{name}(0, {depth} + z, {})", self.value(scope))),
        ]
    }

    /// Stock clang keeps a local whose address is stored on the heap, whatever its size.
    fn large_local(&self, scope: &Scope, words: u64) -> Vec<Node> {
        let (name, place) = (self.name("$_solve"), self.allocate(scope.instances));
        let each = format!("for (int e = 0; e < {words}; e += 997)");
        let body = [
            format!("u64 work[{words}], sum = 0;"),
            "*view = (u64)work;".into(),
            format!("{each} ((u64 *)*view)[e] = seed + e;"),
            format!("{each} sum = mix(sum, work[e]);"),
            "return *view = sum;".into(),
        ];
        vec![
            function(
                self.pick(&[Home::Static, Home::NoInline]),
                &name,
                "volatile u64 *view, u64 seed",
                &body,
            ),
            Node::Line(format!("{name}(&out[{place} + {}], {});", scope.id, self.value(scope))),
        ]
    }

    /// An array that is never reached needs no memory, whatever its length.
    fn variable_length_arrays(&self, scope: &Scope, words: u64) -> Vec<Node> {
        let array = |length: String| {
            let name = self.name("v");
            let fill = format!("for (int e = 0; e < {length}; e++) {name}[e] = {} + e;", self.value(scope));
            let element = format!("{name}[{} % ({length})]", self.value(scope));
            vec![Node::Line(format!("u64 {name}[{length}]; {fill}")), self.store(scope, &element)]
        };
        let garbage = self.pick(&["z", "z - 1", "z - 1", "z - 0x7fffffff", "z + 0x7ffffff0"]);
        vec![
            Node::Optional(array(format!("z + {words}"))),
            Node::Optional(vec![Node::Block("if (z != 0)".into(), array(garbage.into()))]),
        ]
    }
}
