//! A generated program as a tree of C lines, and its two renderings: with OpenMP and serial.

use std::collections::BTreeSet;

use crate::grammar::Feature;

#[derive(Clone, Debug)]
pub enum Node {
    /// In a line or a header, `$` stands for the prefix that keeps the two versions' functions apart.
    Line(String),
    /// A directive or a check, which the serial version leaves out.
    OffloadOnly(String),
    /// A header such as `for (…)`, and a body in braces.
    Block(String, Vec<Node>),
    /// A device function, printed ahead of its caller.
    Function(String, Vec<Node>),
    /// Nodes without which the program stays legal.
    Optional(Vec<Node>),
}

#[derive(Clone, Debug)]
pub struct Program {
    pub seed: u64,
    pub body: Vec<Node>,
    /// The length of `out`, the array that holds every result.
    pub words: u64,
    pub kernels: usize,
    pub features: BTreeSet<Feature>,
}

/// A C file whose `main` runs the program that its argument names, or else the first.
pub fn translation_unit(programs: &[Program]) -> String {
    let mut text = String::from(include_str!("prelude.h"));
    let mut cases = String::new();
    for program in programs {
        let Program { seed, words, .. } = program;
        text += &Printer { seed: *seed, offload: true, functions: String::new() }.print(&program.body);
        text += &Printer { seed: *seed, offload: false, functions: String::new() }.print(&program.body);
        cases += &format!("  case {seed}u: return compare(offload{seed}, serial{seed}, {words});\n");
    }
    let first = programs.first().map_or(0, |program| program.seed);
    text + &format!(
        "\nint main(int argc, char **argv) {{\n  switch (argc > 1 ? strtoull(argv[1], 0, 10) : {first}u) {{\n\
         {cases}  }}\n  return puts(\"FAIL: no such seed\"), 2;\n}}\n"
    )
}

struct Printer {
    seed: u64,
    offload: bool,
    functions: String,
}

impl Printer {
    fn print(mut self, body: &[Node]) -> String {
        let main = self.function("static void $(u64 *out, long size, int z)", body);
        let prefix = format!("{}{}", if self.offload { "offload" } else { "serial" }, self.seed);
        let text = match (self.offload, self.functions.as_str()) {
            (true, "") => main,
            (true, functions) => {
                format!("\n#pragma omp begin declare target{functions}#pragma omp end declare target\n{main}")
            }
            // Unoptimized code compiles sooner and is the more independent oracle.
            (false, functions) => {
                format!("\n#pragma clang optimize off{functions}{main}#pragma clang optimize on\n")
                    .replace("omp_get_", "serial_get_")
            }
        };
        text.replace('$', &prefix)
    }

    fn function(&mut self, header: &str, body: &[Node]) -> String {
        format!("\n{header} {{\n{}}}\n", self.lines(body, 1))
    }

    fn lines(&mut self, nodes: &[Node], depth: usize) -> String {
        let indent = "  ".repeat(depth);
        let print = |node: &Node| match node {
            Node::OffloadOnly(_) if !self.offload => String::new(),
            Node::Line(line) | Node::OffloadOnly(line) => format!("{indent}{line}\n"),
            Node::Block(header, body) => {
                let opening = format!("{header} {{");
                format!("{indent}{}\n{}{indent}}}\n", opening.trim_start(), self.lines(body, depth + 1))
            }
            Node::Function(header, body) => {
                let function = self.function(header, body);
                self.functions += &function;
                String::new()
            }
            Node::Optional(nodes) => self.lines(nodes, depth),
        };
        nodes.iter().map(print).collect()
    }
}

impl Program {
    /// The program without its `index`th optional part, counting outer parts before inner ones.
    pub fn without(&self, mut index: usize) -> Option<Program> {
        let mut smaller = self.clone();
        remove(&mut smaller.body, &mut index).then_some(smaller)
    }
}

fn remove(nodes: &mut Vec<Node>, to_skip: &mut usize) -> bool {
    for at in 0..nodes.len() {
        if let Node::Optional(_) = nodes[at] {
            if *to_skip == 0 {
                nodes.remove(at);
                return true;
            }
            *to_skip -= 1;
        }
        if let Node::Block(_, inner) | Node::Function(_, inner) | Node::Optional(inner) = &mut nodes[at]
            && remove(inner, to_skip)
        {
            return true;
        }
    }
    false
}
