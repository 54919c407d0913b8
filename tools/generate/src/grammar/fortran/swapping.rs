//! Time steps between two resident arrays, whose pointers trade places while their descriptors are mapped.

use super::arrays::INDICES;
use super::kernel::{lines, procedure};
use crate::grammar::{Generator, pragma};
use crate::program::Node;

impl Generator {
    pub(in crate::grammar) fn swapping_steps(&self) -> Vec<Node> {
        let (grid, name, word) = (self.grid(), self.name("$_steps"), self.allocate(1));
        let [a, b, spare] = ["a", "b", "spare"].map(|array| grid.deferred(array));
        let prepare = lines([
            &format!("{}, pointer :: {a}, {b}, {spare}", grid.element),
            "integer :: i, j, k, step",
            &format!("allocate ({}, {})", grid.with_border("a"), grid.with_border("b")),
            &self.fill_with_numbers(&grid, "a"),
            &self.fill_with_numbers(&grid, "b"),
        ]);
        let report = |array| {
            let digest = format!("out({word}) = mix(out({word}), digest([int({array}, 8)]))");
            vec![pragma("target update", &[format!("from({array})")]), Node::Line(digest)]
        };
        let condition = self.pick(&["z == 0", "step /= 3", "mod(step, 2) == 0", "step > 4"]);
        let swap = lines(["spare => a", "a => b", "b => spare"]);
        let mut step = vec![Node::Conditional(format!("if ({condition}) then"), swap)];
        for _ in 0..self.pick(&[1, 1, 2]) {
            let neighbour =
                grid.at("a", |at, _| format!("{}{}", INDICES[at], self.pick(&["", " - 1", " + 1"])));
            let here = grid.at("b", |at, _| INDICES[at].into());
            // The remainder keeps the numbers small, however often they go back and forth.
            let update = lines([&format!("{here} = mod(int({here}) + 3 * int({neighbour}) + step, 50)")]);
            let directive = pragma("target teams distribute parallel do", &self.team_clauses());
            step.push(Node::Optional([vec![directive], self.nest(&grid, 0..grid.rank(), update)].concat()));
        }
        step.extend(self.chance(60).then(|| Node::Optional(report("b"))));
        let map = pragma("target data", &[format!("map({}: a, b)", self.pick(&["to", "tofrom"]))]);
        let steps = vec![map, Node::Block(format!("do step = 1, {}", self.pick(&[2, 6, 9])), step)];
        let body = [prepare, steps, report("a"), report("b"), vec![pragma("end target data", &[])]].concat();
        vec![procedure(&name, "", body), Node::Line(format!("call {name}(out, z)"))]
    }
}
