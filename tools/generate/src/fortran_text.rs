//! Prints programs as one Fortran text, each with OpenMP and as its serial version.

use crate::program::{Function, Home, Node, Program};

/// Each line with the index of the node that it belongs to, counted through all programs' bodies.
pub fn lines(programs: &[Program]) -> Vec<(String, Option<usize>)> {
    let (mut printer, mut cases, mut earlier_nodes) = (Printer::default(), String::new(), 0);
    for program in programs {
        let Program { seed, words, .. } = program;
        printer.program(program, Some(earlier_nodes));
        printer.program(program, None);
        earlier_nodes += program.body.len();
        cases += &format!(
            "    case ({seed})\n      allocate (got({words}), want({words}), source=0_8)\n      \
             call serial{seed}(want, zero)\n      call offload{seed}(got, zero)\n"
        );
    }
    let first = programs.first().map_or(0, |program| program.seed).to_string();
    let harness = include_str!("prelude/harness.f90").replace("CASES\n", &cases).replace("FIRST", &first);
    let (head, tail) = harness.split_once("PROGRAMS\n").expect("the harness has a place for them");
    let unowned = |text: &str| text.lines().map(|line| (line.into(), None)).collect::<Vec<_>>();
    [unowned(head), printer.procedures, unowned(tail)].concat()
}

type Lines = Vec<(String, Option<usize>)>;

#[derive(Default)]
struct Printer {
    prefix: String,
    /// `None` in the serial version.
    owner: Option<usize>,
    procedures: Lines,
}

impl Printer {
    fn program(&mut self, program: &Program, first_owner: Option<usize>) {
        self.prefix = format!("{}{}", if first_owner.is_some() { "offload" } else { "serial" }, program.seed);
        self.owner = None;
        let mut entry = vec![self.line(0, ""), self.line(1, "subroutine $(out, z)")];
        entry.extend(["integer(8) :: out(:)", "integer, value :: z"].map(|text| self.line(2, text)));
        for (index, node) in program.body.iter().enumerate() {
            self.owner = first_owner.map(|first| first + index);
            entry.extend(self.node(node, 2));
        }
        entry.push(self.line(1, "end subroutine"));
        self.procedures.extend(entry);
    }

    fn line(&self, depth: usize, text: &str) -> (String, Option<usize>) {
        ("  ".repeat(depth) + &text.replace('$', &self.prefix), self.owner)
    }

    fn directive(&self, depth: usize, text: &str) -> Lines {
        let (text, owner) = self.line(0, text);
        Vec::from_iter(owner.map(|_| (format!("{}!$omp {text}", "  ".repeat(depth)), owner)))
    }

    fn nodes(&mut self, nodes: &[Node], depth: usize) -> Lines {
        nodes.iter().flat_map(|node| self.node(node, depth)).collect()
    }

    fn node(&mut self, node: &Node, depth: usize) -> Lines {
        match node {
            Node::Line(text) => vec![self.line(depth, text)],
            Node::Directive(name, clauses) => {
                self.directive(depth, &clauses.iter().fold(name.clone(), |line, each| line + " " + each))
            }
            Node::Optional(body) => self.nodes(body, depth),
            Node::Block(header, body) if header.is_empty() => self.nodes(body, depth),
            Node::Block(header, body) | Node::Conditional(header, body) => {
                let end = format!("end {}", header.split(' ').next().unwrap_or_default());
                [vec![self.line(depth, header)], self.nodes(body, depth + 1), vec![self.line(depth, &end)]]
                    .concat()
            }
            Node::Function(Function { home, signature, body, .. }) => {
                let mark = if *home == Home::Host { Vec::new() } else { self.directive(2, "declare target") };
                let start = vec![self.line(0, ""), self.line(1, signature)];
                let body = self.nodes(body, 2);
                self.procedures.extend([start, mark, body, vec![self.line(1, "end subroutine")]].concat());
                Vec::new()
            }
            Node::Definition(..) | Node::OffloadOnly(_) | Node::Global(..) | Node::Note(_) => {
                unreachable!("the Fortran grammar has no {node:?}")
            }
        }
    }
}
