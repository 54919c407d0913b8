//! Time-step loops: many small kernels on data that stays on the device, with host code between them.
//!
//! Such launches are queued. Every piece of host code here sees a wrong value if it runs before an earlier kernel.

use super::{Feature, Generator, braces, pragma};
use crate::program::{Function, Home, Node};

pub(super) const LOOP: &str = "target teams distribute parallel for";

pub(super) fn line(text: impl Into<String>) -> Node {
    Node::Line(text.into())
}

pub(super) fn directive(name: &str, clauses: &[&str]) -> Node {
    pragma(name, &clauses.iter().map(|clause| clause.to_string()).collect::<Vec<_>>())
}

impl Generator {
    pub(super) fn time_steps(&self) -> Vec<Node> {
        let (cells, steps) = (self.pick(&[1, 2, 33, 70]), self.pick(&[3, 5, 12, 40]));
        let stages = (0..2 + self.below(5)).map(|_| Node::Optional(self.stage(cells))).collect();
        let steps = Node::Block(format!("for (int step = 0; step < {steps}; step++)"), stages);
        let data = format!("map(tofrom : cells[:{cells}])");
        let start = line(format!("u64 *cells = out + {};", self.allocate(cells)));
        vec![braces(vec![start, directive("target data", &[&data]), steps])]
    }

    /// One statement of the loop's body, which may be in a function of its own.
    fn stage(&self, cells: u64) -> Vec<Node> {
        let body = if self.chance(65) { self.launch(cells) } else { self.host_code(cells) };
        let home = match self.below(4) {
            0 if self.uses(Feature::OtherFile, 100) => Some(Home::HostInOtherFile),
            0 | 1 => Some(Home::Host),
            _ => None,
        };
        let call = match home {
            None => vec![braces(body)],
            Some(home) => {
                let name = format!("$_{}", self.name("stage"));
                let signature = format!("void {name}(u64 *out, u64 *cells, int step)");
                let call = line(format!("{name}(out, cells, step);"));
                vec![Node::Function(Function { home, name, signature, body }), call]
            }
        };
        match self.chance(25) {
            true => vec![Node::Conditional(format!("if (step % {} == 1)", self.pick(&[2, 3, 11])), call)],
            false => call,
        }
    }

    /// A kernel that runs `statement` for each cell `i`.
    fn over_cells(&self, cells: u64, clauses: &[&str], statement: &str) -> Vec<Node> {
        let map = format!("map(tofrom : cells[:{cells}])");
        let map = self.chance(40).then_some(map.as_str());
        let clauses: Vec<&str> = clauses.iter().copied().chain(map).chain(["thread_limit(32)"]).collect();
        vec![
            directive(LOOP, &clauses),
            Node::Block(format!("for (int i = 0; i < {cells}; i++)"), vec![line(statement)]),
        ]
    }

    fn launch(&self, cells: u64) -> Vec<Node> {
        let constant = self.below(1000);
        let update = |clauses: &[&str], value: &str| {
            self.over_cells(cells, clauses, &format!("cells[i] = mix(cells[i], {value});"))
        };
        match self.below(12) {
            0 => update(&[], "step"),
            1 => [
                vec![line("struct { u64 a, b; } pair = {step, 5};")],
                update(&["firstprivate(pair)"], "pair.a + pair.b"),
            ]
            .concat(),
            // The source of the upload changes as soon as the region has ended.
            2 => {
                let (before, after) =
                    (line("static u64 source[2]; source[1] = step;"), line("source[1] = -1;"));
                [vec![before], update(&["map(to : source)"], "source[1]"), vec![after]].concat()
            }
            3 => {
                let kernel = self.over_cells(cells, &["reduction(+ : sum)"], "sum += cells[i];");
                [vec![line("u64 sum = step;")], kernel, vec![self.keep("sum")]].concat()
            }
            4 | 5 if self.uses(Feature::TargetNowait, 100) => {
                let link = |number| {
                    update(&["nowait", "depend(inout : cells[0])"], &format!("{constant} + {number}"))
                };
                (0..1 + self.below(3)).flat_map(link).chain([directive("taskwait", &[])]).collect()
            }
            6 if self.uses(Feature::PinnedMemory, 100) => self.through_pinned_memory(cells),
            _ => update(&[], &constant.to_string()),
        }
    }

    /// The host reads what a kernel has written, with no call in between.
    fn through_pinned_memory(&self, cells: u64) -> Vec<Node> {
        let make = format!(
            "static u64 *kept; u64 *pinned = kept = kept ? kept : omp_alloc({}, llvm_omp_target_host_mem_alloc);",
            8 * cells
        );
        let kernel = match self.chance(50) {
            true => self.over_cells(cells, &["is_device_ptr(pinned)"], "pinned[i] = cells[i];"),
            false => {
                let kernel =
                    self.over_cells(cells, &["firstprivate(holder)"], "holder.pinned[i] = cells[i];");
                [vec![line("struct { u64 *pinned; } holder = {pinned};")], kernel].concat()
            }
        };
        [vec![line(make)], kernel, vec![self.keep("pinned[0]")]].concat()
    }

    fn host_code(&self, cells: u64) -> Vec<Node> {
        let read = || vec![directive("target update", &["from(cells[:1])"]), self.keep("cells[0]")];
        match self.below(6) {
            0 => read(),
            1 => vec![line("cells[0] = step;"), directive("target update", &["to(cells[:1])"])],
            2 => vec![directive("parallel", &["num_threads(2)"]), directive("single", &[]), braces(read())],
            3 => vec![Node::OffloadOnly("omp_get_wtime();".into())],
            // The data leaves the device, and comes back at another address.
            4 => {
                let [from, to] = ["from", "to"].map(|way| format!("map({way} : cells[:{cells}])"));
                vec![
                    line(format!("static u64 other[{cells}];")),
                    directive("target exit data", &[&from]),
                    directive("target enter data", &["map(to : other)"]),
                    directive("target enter data", &[&to]),
                    directive("target exit data", &["map(delete : other)"]),
                ]
            }
            _ => vec![self.keep("step")],
        }
    }

    pub(super) fn keep(&self, value: &str) -> Node {
        let word = self.allocate(1);
        line(format!("out[{word}] = mix(out[{word}], {value});"))
    }
}
