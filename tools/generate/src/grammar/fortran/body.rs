//! What one iteration does. It may read the team's variable `base`.

use super::arrays::{Grid, INDICES};
use super::reduction::Reduction;
use crate::grammar::{Generator, pragma};
use crate::program::{Function, Home, Node};

/// The variables that each iteration sets before it reads them.
pub const TEMPORARIES: &str = "private(t, m, window)";
pub const DECLARATION: &str = "integer :: t, m, window(4), base, subtotal, seen, counts(0:2)";

impl Generator {
    pub(super) fn iteration(&self, grid: &Grid, reductions: &[Reduction], is_simd: bool) -> Vec<Node> {
        let line = |text: &str| Node::Line(text.into());
        let neighbour = || {
            let offset = || self.pick(&["", "", " - 1", " + 1"]);
            format!("int({})", grid.at("a", |at, _| format!("{}{}", INDICES[at], offset())))
        };
        let indices: String =
            INDICES[..grid.rank()].iter().map(|each| format!(" + int(mod({each}, 9))")).collect();
        let mut body = vec![line(&format!("t = base + {} - 2 * {}{indices}", neighbour(), neighbour()))];
        for _ in 0..self.below(3) {
            body.push(Node::Optional(match self.below(5) {
                0 => vec![Node::Conditional(
                    "if (mod(t, 2) == 0) then".into(),
                    vec![line(&format!("t = t + {}", neighbour()))],
                )],
                1 => vec![Node::Block(
                    "do m = 1, mod(t, 4)".into(),
                    vec![line(&format!("t = t + m * {}", neighbour()))],
                )],
                2 => vec![
                    Node::Block(
                        "do m = 1, 4".into(),
                        vec![line(&format!("window(m) = m + {}", neighbour()))],
                    ),
                    line("t = t + window(1 + modulo(t, 4))"),
                ],
                3 => self.call_of_helper(),
                _ if is_simd => Vec::new(),
                _ => vec![pragma("atomic", &[]), line("counts(modulo(t, 3)) = counts(modulo(t, 3)) + 1")],
            }));
        }
        let here = grid.at("b", |at, _| INDICES[at].into());
        body.extend(self.chance(85).then(|| Node::Optional(vec![line(&format!("{here} = {here} + t"))])));
        body.extend(reductions.iter().map(|each| Node::Optional(vec![line(&each.update)])));
        body
    }

    fn call_of_helper(&self) -> Vec<Node> {
        let name = self.name("$_helper");
        let passing = self.pick(&["value", "intent(in)"]);
        let body =
            ["integer :: x".into(), format!("integer, {passing} :: y"), "x = x + mod(x * y, 7)".into()];
        let signature = format!("subroutine {name}(x, y)");
        let call = Node::Line(format!("call {name}(t, {})", self.pick(&["3", "base", "t + 1"])));
        vec![
            Node::Function(Function {
                home: Home::Static,
                name,
                signature,
                body: body.map(Node::Line).into(),
            }),
            call,
        ]
    }
}
