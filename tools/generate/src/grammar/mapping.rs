//! Loops of regions that map their own arrays, with host code and data constructs between them.
//!
//! Such arrays stay on the device, and may or may not overlap. Each map names all that its kernel uses and brings
//! back all that it writes, so the serial version is the same.

use super::stepping::{LOOP, directive, line};
use super::{Generator, braces};
use crate::program::{Function, Home, Node};

/// Large enough for the host's accesses to be watched, and for a warp to share.
const CELLS: u64 = 136;
const ARRAYS: [&str; 3] = ["a", "b", "c"];

impl Generator {
    pub(super) fn mapped_steps(&self) -> Vec<Node> {
        let starts = ARRAYS.map(|name| format!("*{name} = out + {}", self.allocate(CELLS + 1)));
        let stages = (0..2 + self.below(5)).map(|_| Node::Optional(self.mapping_stage())).collect();
        let steps =
            Node::Block(format!("for (int step = 0; step < {}; step++)", self.pick(&[2, 3, 5])), stages);
        vec![braces(vec![line(format!("u64 {};", starts.join(", "))), steps])]
    }

    fn mapping_stage(&self) -> Vec<Node> {
        let [to, from] = [(); 2].map(|()| self.pick(&ARRAYS));
        let body = match self.below(12) {
            0 => return vec![line(format!("{{ u64 *old = {to}; {to} = {from}, {from} = old; }}"))],
            1 => vec![line(format!("to[{}] += step;", self.below(CELLS)))],
            2 => vec![self.keep(&format!("from[{}]", self.below(CELLS)))],
            3 => vec![line(format!(
                "for (int i = 0; i < {}; i++) to[i] ^= from[i] >> 3;",
                self.maybe_hidden(9)
            ))],
            4 => self.in_target_data(),
            _ => self.mapping_region(to == from),
        };
        let home = self.pick(&[None, None, Some(Home::Host)]);
        let Some(home) = home else {
            return vec![braces([vec![line(format!("u64 *to = {to}, *from = {from};"))], body].concat())];
        };
        let name = format!("$_{}", self.name("mapping"));
        let signature = format!("void {name}(u64 *out, u64 *to, u64 *from, int step, int z)");
        let call = line(format!("{name}(out, {to}, {from}, step, z);"));
        vec![Node::Function(Function { home, name, signature, body }), call]
    }

    /// Swaps keep different names apart, so only `is_in_place` makes the two arrays one.
    fn mapping_region(&self, is_in_place: bool) -> Vec<Node> {
        let start = self.pick(&[0, 0, 0, 1]);
        let section = format!("[{start}:{CELLS}]");
        let modifier = self.pick(&["", "", "", "", "always, "]);
        let (kind, is_input) = (self.below(6), !is_in_place && self.chance(50));
        let maps = [
            format!(
                "map({modifier}{} : to{section})",
                if kind == 0 && !is_in_place { "from" } else { "tofrom" }
            ),
            format!("map({} : from{section})", if is_input { "to" } else { "tofrom" }),
        ];
        let over_cells = |more: &[&str], statement: &str| {
            let clauses = [&[&maps[0], &maps[1], "num_teams(2)", "thread_limit(8)"][..], more].concat();
            let header = format!("for (int i = {start}; i < {start} + {CELLS}; i++)");
            vec![directive(LOOP, &clauses), Node::Block(header, vec![line(statement)])]
        };
        match kind {
            0 => over_cells(&[], "to[i] = from[i] * 3 + step;"),
            1 => {
                let kernel = over_cells(&["reduction(+ : sum)"], "to[i] += i; sum += from[i];");
                [vec![line("u64 sum = step;")], kernel, vec![self.keep("sum")]].concat()
            }
            2 => {
                let setting = line("struct { u64 scale, unused, shift; } setting = {3, 0, step / 2};");
                let map = self.pick(&[
                    "map(to : setting.scale, setting.shift)",
                    "map(to : setting)",
                    "map(setting)",
                ]);
                [vec![setting], over_cells(&[map], "to[i] = to[i] * setting.scale + setting.shift;")].concat()
            }
            3 if !is_in_place => {
                let (length, inner) = (self.maybe_hidden(CELLS - 4), self.pick(&["simd", "parallel for"]));
                let row = vec![
                    line("u64 sum = r;"),
                    directive(inner, &["reduction(+ : sum)"]),
                    line(format!(
                        "for (int i = 0; i < n; i++) sum += from[{start} + r * (n - {}) + i];",
                        CELLS - 5
                    )),
                    line(format!("to[{start} + r] += sum;")),
                ];
                let clauses = [&maps[0], &maps[1], "num_teams(2)", "thread_limit(64)"];
                let rows = Node::Block("for (int r = 0; r < 3; r++)".into(), row);
                vec![line(format!("int n = {length};")), directive(LOOP, &clauses), rows]
            }
            _ => over_cells(&[], "to[i] += 1; to[i] = mix(to[i], from[i]);"),
        }
    }

    /// A kernel adds up an array into one of its own elements, or into the one after it.
    fn in_target_data(&self) -> Vec<Node> {
        let (all, present) = (format!("map(tofrom : to[:{CELLS} + 1])"), self.pick(&["", "present, "]));
        let map = format!("map({present}tofrom : to[:{CELLS} + 1])");
        let kernel = vec![
            line(format!("u64 *total = to + ({CELLS} - round) % {};", self.pick(&[5, CELLS + 1]))),
            directive("target", &[&map]),
            line("for (int i = 0; i < step + 9; i++) *total += to[i];"),
        ];
        let by_host = vec![
            directive("target update", &["from(to[3:2])"]),
            line("to[4] += to[3];"),
            directive("target update", &["to(to[4:1])"]),
        ];
        let rounds = Node::Block("for (int round = 0; round < 3; round++)".into(), kernel);
        let inner = vec![
            directive("target data", &[&format!("map(alloc : to[1:{CELLS}])")]),
            rounds,
            Node::Optional(by_host),
        ];
        vec![directive("target data", &[&all]), braces(inner)]
    }
}
