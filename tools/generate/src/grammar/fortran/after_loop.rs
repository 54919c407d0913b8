//! A kernel that reads, after its only loop, what single iterations wrote to a variable that is not mapped.

use super::arrays::{Grid, INDICES};
use super::kernel::{clauses_of, lines};
use super::reduction::Reduction;
use crate::grammar::{Generator, pragma};
use crate::program::Node;

impl Generator {
    pub(super) fn read_after_loop(&self, grid: &Grid, reductions: &[Reduction], map: String) -> Vec<Node> {
        let corner = grid.at("b", |_, (first, _)| (first - 1).to_string());
        let clauses =
            |depth| [self.loop_clauses(depth), self.region_clauses(), clauses_of(reductions)].concat();
        let (iteration, (first, last)) = (self.iteration(grid, reductions, false), grid.ranges[0]);
        let body = if first <= last && self.chance(50) {
            let row = [self.nest(grid, 1..grid.rank(), iteration), lines(["row(i) = base + 3 * int(i)"])];
            let block = vec![
                Node::Line(format!("integer :: row({first}:{last})")),
                pragma("parallel do", &clauses(1)),
                Node::Block(format!("do i = {first}, {}", self.maybe_hidden(last)), row.concat()),
                Node::Line(format!("{corner} = {corner} + row({first}) + 2 * row({last})")),
            ];
            vec![Node::Block("block".into(), block)]
        } else {
            let flag = lines([&format!("if ({}) seen = t", self.one_iteration(grid))]);
            let nest = self.nest(grid, 0..grid.rank(), [iteration, flag].concat());
            let read = lines([&format!("{corner} = {corner} + seen")]);
            [vec![pragma("parallel do", &clauses(grid.rank()))], nest, read].concat()
        };
        [lines(["seen = -5"]), vec![pragma("target", &[map])], body, vec![pragma("end target", &[])]].concat()
    }

    /// A condition that holds in one iteration at most.
    fn one_iteration(&self, grid: &Grid) -> String {
        let equation = |(index, &(first, last)): (&&str, &(i64, i64))| {
            format!("{index} == {}", self.pick(&[first, (first + last) / 2, last]))
        };
        INDICES.iter().zip(&grid.ranges).map(equation).collect::<Vec<_>>().join(" .and. ")
    }
}
