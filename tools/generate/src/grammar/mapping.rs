//! Loops of regions that map their own arrays, with host code and data constructs between them.
//!
//! Such arrays stay on the device, and may or may not overlap. Each map names all that its kernel uses and brings
//! back all that it writes, so the serial version is the same.

use super::stepping::{LOOP, directive, line};
use super::{Generator, braces};
use crate::program::{Function, Home, Node};

/// Large enough for the host's accesses to be watched, and for a warp to share.
const CELLS: u64 = ROWS * COLUMNS;
const ROWS: u64 = 8;
const COLUMNS: u64 = 17;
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
        let body = match self.below(17) {
            0 => return vec![line(format!("{{ u64 *old = {to}; {to} = {from}, {from} = old; }}"))],
            1 => vec![line(format!("to[{}] += step;", self.below(CELLS)))],
            2 => vec![self.keep(&format!("from[{}]", self.below(CELLS)))],
            3 => vec![line(format!(
                "for (int i = 0; i < {}; i++) to[i] ^= from[i] >> 3;",
                self.maybe_hidden(9)
            ))],
            4 => self.in_target_data(),
            5 => self.strided_update(),
            6 => self.with_mapper(),
            7..=9 => self.overwriting(),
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

    /// Stores to the cells of a grid, or to all but a few, which must then keep their values.
    fn overwriting(&self) -> Vec<Node> {
        let (start, fewer) = (self.pick(&[0, 0, 1]), || self.pick(&[0, 0, 0, 0, 0, 1]));
        let [rows, columns] = [ROWS, COLUMNS].map(|count| self.maybe_hidden(count - fewer()));
        let place = self.pick(&["r * 17 + c", "r * columns + c", "c * 8 + r", "135 - r * 17 - c"]);
        let statements = [
            "to[at] = step;",
            "to[at] = at; to[at] *= 3;",
            "if (c % 2) to[at] = r; else to[at] = c;",
            "if (r != 3) to[at] = c;",
            "if (rows > step + 6) to[at] = r;",
            "to[at] = same[at] + 1;",
            "if (r) to[at] = 1; to[at] += 2;",
        ];
        let body = vec![line(format!("int at = {start} + {place};")), line(self.pick(&statements))];
        let inner = Node::Block("for (int c = 0; c < columns; c++)".into(), body);
        let map = format!("map(tofrom : to[{start}:{CELLS}])");
        let (outer, collapse, inner) = match self.below(3) {
            0 => (LOOP, "collapse(2)", vec![inner]),
            1 => (LOOP, "collapse(1)", vec![inner]),
            _ => ("target teams distribute", "collapse(1)", vec![directive("parallel for", &[]), inner]),
        };
        vec![
            line(format!("int rows = {rows}, columns = {columns}; u64 *same = to;")),
            directive(outer, &[&map, collapse, "num_teams(2)", "thread_limit(8)"]),
            Node::Block("for (int r = 0; r < rows; r++)".into(), inner),
        ]
    }

    /// The host changes a section with gaps, while the device has newer values of all cells.
    fn strided_update(&self) -> Vec<Node> {
        let [(rows, in_rows), (columns, in_columns)] = [("r", ROWS), ("c", COLUMNS)].map(|(name, length)| {
            let (first, count, stride) = (self.below(length - 6), 2 + self.below(2), 1 + self.below(3));
            let section = format!("[{}:{count}:{}]", self.maybe_hidden(first), self.maybe_hidden(stride));
            let end = first + count * stride;
            (section, format!("for (int {name} = {first}; {name} < {end}; {name} += {stride})"))
        });
        let inside = vec![
            directive("target", &[]),
            line(format!("for (int i = 0; i < {CELLS}; i++) to[i] += i;")),
            directive("target update", &[&format!("from(grid{rows}{columns})")]),
            line(format!("{in_rows} {in_columns} grid[r][c] *= 5;")),
            directive("target update", &[&format!("to(grid{rows}{columns})")]),
        ];
        vec![
            line(format!("u64 (*grid)[{COLUMNS}] = (void *)to;")),
            directive("target data", &[&format!("map(tofrom : to[:{CELLS}])")]),
            braces(inside),
        ]
    }

    /// Launches of several lengths on a structure whose mapper finds its array present, or does not.
    fn with_mapper(&self) -> Vec<Node> {
        let kernel = vec![
            directive(LOOP, &["map(tofrom : view)", "thread_limit(8)"]),
            line("for (int i = 0; i < 9 + round / 2; i++) view.cells[i] += round;"),
        ];
        vec![
            // LLVM 19 never unmaps its pointer, which on the stack would get in another variable's way.
            line(format!("static View view; view = (View){{{CELLS}, to}};")),
            directive(
                "target data",
                &["map(tofrom : view)", &format!("if({})", self.pick(&["1", "1", "step"]))],
            ),
            Node::Block("for (int round = 0; round < 4; round++)".into(), kernel),
        ]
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
