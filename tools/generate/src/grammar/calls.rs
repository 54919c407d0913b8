//! Functions: in this file and in another, with plain names and with misleading ones.

use super::scope::{Callees, Scope, Variable};
use super::sequential::BlockBuilder;
use super::{Construct, Feature, Generator, braces, pragma};
use crate::program::{Function, Home, Node, Note};

/// LLVM knows these as library functions. ISO C reserves none of them, and no header here declares them.
const POSIX_NAMES: [&str; 12] = [
    "@stat",
    "@times",
    "@access",
    "@lstat",
    "@read",
    "@write",
    "@open",
    "@chmod",
    "@mkdir",
    "@uname",
    "@unlink",
    "@readlink",
];
/// Parts of the names that clang and the runtime give their own functions.
const STEMS: [&str; 7] =
    ["$_f", "$_f", "$_f", "$_reduction_func", "$_omp_outlined", "$_kmpc_barrier", "$_omp_in_parallel"];

impl Generator {
    /// One of the names that the program has not used yet.
    pub(super) fn library_name(&self, names: &[&'static str], percent: u64) -> Option<String> {
        let name = self.pick(names);
        let is_free = !self.library_names.borrow().contains(name) && self.uses(Feature::LibraryName, percent);
        self.library_names.borrow_mut().extend(is_free.then_some(name));
        is_free.then(|| name.into())
    }

    /// Moves a block into a function, which gets a pointer to a variable where one is writable.
    pub(super) fn call(&self, scope: &Scope, block: BlockBuilder) -> Vec<Node> {
        let may_hide = match scope.callees {
            Callees::Known => false,
            Callees::UnknownInRegions => scope.level == 1 && !scope.is_narrow,
            Callees::Unknown => true,
        };
        self.call_of(scope, block, may_hide && self.chance(if scope.is_in_unknown_callee { 25 } else { 80 }))
    }

    fn call_of(&self, scope: &Scope, block: BlockBuilder, is_unknown: bool) -> Vec<Node> {
        let mut inner = Scope {
            id: "id".into(),
            readable: Vec::new(),
            writable: Vec::new(),
            accumulators: Vec::new(),
            shared_reductions: Vec::new(),
            is_in_unknown_callee: scope.is_in_unknown_callee || is_unknown,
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
        let refusal = if scope.level == 0 { Some("OF200") } else { scope.is_narrow.then_some("OF201") };
        nodes.extend(refusal.filter(|_| is_unknown).map(|id| Node::Note(Note::MayBeRefused(id))));
        let mut define = || {
            let home = match is_unknown {
                true if self.uses(Feature::OtherFile, 65) => Home::OtherFile,
                true => Home::Weak,
                false => self.pick(&[Home::Static, Home::Static, Home::NoInline]),
            };
            let percent = match home {
                Home::OtherFile => 40,
                // A weak `stat` would take the place of the host's.
                Home::Weak => 0,
                _ => 4,
            };
            let name =
                self.library_name(&POSIX_NAMES, percent).unwrap_or_else(|| self.name(self.pick(&STEMS)));
            nodes.extend((home == Home::OtherFile).then_some(Node::Note(Note::NeedsOneRuntime)));
            let (signature, body) = (format!("void {name}({parameters})"), block(self, &inner));
            nodes.push(Node::Function(Function { home, name: name.clone(), signature, body }));
            name
        };
        // To the plugin, a task that calls through a pointer has an unknown callee.
        let callee = match scope.task_level.is_none() && self.uses(Feature::FunctionPointer, 20) {
            true => format!("({} ? {} : {})", self.condition(scope), define(), define()),
            false => define(),
        };
        nodes.push(Node::Line(format!("{callee}({arguments});")));
        nodes
    }

    /// A few regions in a row, each of which hands its work to a function that the compiler cannot see.
    pub(super) fn delegating_kernel(&self, host: &Scope) -> Vec<Node> {
        let team = Scope { callees: Callees::UnknownInRegions, is_on_host: false, ..host.clone() };
        let region = |block: BlockBuilder| {
            let inner = Scope { level: 1, room: 2, ..team.clone() };
            Node::Optional(vec![pragma("parallel", &[]), braces(self.call_of(&inner, block, true))])
        };
        let mut body = vec![region(Self::nest_in_one_thread), self.store(&team, &self.value(&team))];
        body.extend((0..self.pick(&[1, 2])).map(|_| region(Self::group_block)));
        self.target("", Construct::default(), braces(body))
    }

    /// The stock runtime races when one thread opens a nested region while another asks for its state.
    /// In such a region, its barriers wait for the whole team.
    fn nest_in_one_thread(&self, scope: &Scope) -> Vec<Node> {
        let mut body = self.sequential_block(scope);
        if self.uses(Feature::NestedParallel, 85) {
            body.push(Node::Optional(self.loop_of("parallel for", scope)));
        }
        vec![
            Node::Line("int is_first = omp_get_thread_num() == 0;".into()),
            pragma("barrier", &[]),
            Node::Block("if (is_first)".into(), body),
            pragma("barrier", &[]),
        ]
    }

    /// A team's sequential part calls a function of another file that looks like pure arithmetic, and is not.
    pub(super) fn side_effect_kernel(&self, host: &Scope) -> Vec<Node> {
        let mut host = Scope { callees: Callees::Unknown, ..host.clone() };
        let (clauses, _) = self.teams_clauses(&mut host, 70);
        let mut this = self.loop_over("teams distribute", &host, vec![self.loop_header(self.trip_count(7))]);
        this.construct.clauses.extend(clauses);
        let total = self.name("$_total");
        let name = self.library_name(&POSIX_NAMES, 90).unwrap_or_else(|| self.name("$_f"));
        let function = Function {
            home: Home::OtherFile,
            signature: format!("void {name}(double value)"),
            body: vec![pragma("atomic", &[]), Node::Line(format!("{total} += (u64)value;"))],
            name: name.clone(),
        };
        this.construct.before.push(Node::Global(total.clone(), format!("u64 {total}"), "0".into()));
        this.construct.after.push(Node::Optional(vec![
            pragma("target update", &[format!("from({total})")]),
            self.store(&host, &total),
        ]));
        let call = Node::Line(format!("{name}({} % 100 + 1.0);", self.value(&this.inner)));
        let call = vec![Node::Note(Note::MayBeRefused("OF200")), Node::Function(function), call];
        let mut body = std::mem::take(&mut this.construct.entry);
        body.extend([Node::Optional(call), Node::Optional(self.loop_of("parallel for", &this.inner))]);
        let statement = this.nest(body);
        self.target(this.directive, this.construct, statement)
    }
}
