//! A target region, the procedure that holds it, and the caller that owns its arrays.

use super::arrays::{Grid, INDICES};
use super::body::{DECLARATION, TEMPORARIES};
use super::reduction::Reduction;
use crate::feature::Feature;
use crate::grammar::{Generator, pragma};
use crate::program::{Function, Home, Node};

pub(super) fn lines<const N: usize>(texts: [&str; N]) -> Vec<Node> {
    texts.map(|text| Node::Line(text.into())).into()
}

pub(super) fn procedure(name: &str, parameters: &str, body: Vec<Node>) -> Node {
    let body = [lines(["integer(8) :: out(:)", "integer, value :: z"]), body].concat();
    let signature = format!("subroutine {name}(out, z{parameters})");
    Node::Function(Function { home: Home::Host, name: name.into(), signature, body })
}

pub(super) fn clauses_of(reductions: &[Reduction]) -> Vec<String> {
    reductions.iter().map(|each| each.clause.clone()).collect()
}

impl Generator {
    pub(in crate::grammar) fn fortran_kernel(&self) -> Vec<Node> {
        let (grid, caller, callee) = (self.grid(), self.name("$_caller"), self.name("$_kernel"));
        let mut calls = lines([&format!("call {callee}(out, z, a, b)")]);
        if self.uses(Feature::TimeSteps, 35) {
            let map = pragma("target data", &["map(to: a)".into(), "map(tofrom: b)".into()]);
            calls = vec![map, Node::Block("do step = 1, 3".into(), calls), pragma("end target data", &[])];
        }
        let prepare = lines([
            &format!(
                "{}, allocatable, target :: {}, {}",
                grid.element,
                grid.deferred("a"),
                grid.deferred("b")
            ),
            "integer :: step",
            &format!("allocate ({}, {})", grid.with_border("a"), grid.with_border("b")),
            &self.fill_with_numbers(&grid, "a"),
            &self.fill_with_numbers(&grid, "b"),
        ]);
        let report = lines([&format!("out({}) = digest([int(b, 8)])", self.allocate(1))]);
        vec![
            procedure(&callee, ", a, b", self.holder(&grid)),
            procedure(&caller, "", [prepare, calls, report].concat()),
            Node::Line(format!("call {caller}(out, z)")),
        ]
    }

    fn holder(&self, grid: &Grid) -> Vec<Node> {
        let is_simd = self.chance(25);
        let reductions: Vec<Reduction> =
            (0..self.pick(&[0, 0, 1, 1, 2, 3])).map(|_| self.fortran_reduction()).collect();
        let mapped: String = reductions.iter().map(|each| format!(", {}", each.name)).collect();
        let map = format!("map(tofrom: counts{mapped})");
        let kernel = match self.below(10) {
            0..3 if grid.rank() > 1 => self.teams_around_regions(grid, &reductions, is_simd, map),
            0..2 | 3 => self.region_in_one_team(grid, &reductions, is_simd, map),
            4 | 5 if self.uses(Feature::ReadAfterLoop, 70) => self.read_after_loop(grid, &reductions, map),
            _ => self.one_loop_construct(grid, &reductions, is_simd, map),
        };
        let each = |text: fn(&Reduction) -> &String| {
            reductions.iter().map(|it| Node::Line(text(it).clone())).collect()
        };
        let counters = format!("integer({}) :: i, j, k", self.pick(&[4, 4, 8]));
        let word = self.allocate(1);
        [
            vec![self.dummy(grid, "a"), self.dummy(grid, "b")],
            lines([&counters, DECLARATION]),
            each(|it| &it.declaration),
            lines(["base = 2 + z", "counts = 0"]),
            each(|it| &it.start),
            kernel,
            lines([&format!("out({word}) = mix(out({word}), digest(int(counts, 8)))")]),
            each(|it| &it.report),
        ]
        .concat()
    }

    fn sizing(&self, clause: &str, sizes: &[u32]) -> Option<String> {
        self.chance(25).then(|| format!("{clause}({})", self.maybe_hidden(self.pick(sizes))))
    }

    pub(super) fn team_clauses(&self) -> Vec<String> {
        [self.sizing("num_teams", &[1, 2, 5]), self.sizing("thread_limit", &[32, 64, 100])]
            .into_iter()
            .flatten()
            .collect()
    }

    pub(super) fn region_clauses(&self) -> Vec<String> {
        let condition =
            self.uses(Feature::IfClause, 10).then(|| format!("if(parallel: z == {})", self.below(2)));
        [self.sizing("num_threads", &[1, 7, 64]), condition].into_iter().flatten().collect()
    }

    /// For a loop over so many dimensions.
    pub(super) fn loop_clauses(&self, depth: usize) -> Vec<String> {
        let collapsed = 1 + self.below(depth as u64 + 1).min(depth as u64 - 1);
        [Some(TEMPORARIES.into()), (collapsed > 1).then(|| format!("collapse({collapsed})"))]
            .into_iter()
            .flatten()
            .collect()
    }

    fn one_loop_construct(
        &self,
        grid: &Grid,
        reductions: &[Reduction],
        is_simd: bool,
        map: String,
    ) -> Vec<Node> {
        // flang cannot compile `teams loop` with a reduction of an array.
        let has_arrays = reductions.iter().any(|each| each.declaration.ends_with(')'));
        let usual = "distribute parallel do";
        let inner =
            self.pick(&[usual, usual, "distribute", "parallel do", if has_arrays { usual } else { "loop" }]);
        let (has_teams, is_loop) = (inner != "parallel do", inner == "loop");
        let construct = format!("{inner}{}", if is_simd && !is_loop { " simd" } else { "" });
        let outer = if has_teams { "target teams" } else { "target" };
        let outside = [vec![map], if has_teams { self.team_clauses() } else { Vec::new() }].concat();
        let mut inside = self.loop_clauses(grid.rank());
        if inner.contains("parallel") {
            inside.extend(self.region_clauses());
            inside.extend(
                self.chance(15).then(|| self.pick(&["schedule(static)", "schedule(dynamic, 3)"]).into()),
            );
        }
        let nest = self.nest(grid, 0..grid.rank(), self.iteration(grid, reductions, is_simd || is_loop));
        if self.chance(80) {
            let clauses = [outside, inside, clauses_of(reductions)].concat();
            return [vec![pragma(&format!("{outer} {construct}"), &clauses)], nest].concat();
        }
        let of_teams = if has_teams { clauses_of(reductions) } else { Vec::new() };
        let of_loop = if construct == "distribute" { Vec::new() } else { clauses_of(reductions) };
        let start = vec![
            pragma(outer, &[outside, of_teams].concat()),
            pragma(&construct, &[inside, of_loop].concat()),
        ];
        [start, nest, vec![pragma(&format!("end {outer}"), &[])]].concat()
    }

    /// A `parallel do` over the first dimensions that also adds to `subtotal`.
    fn summing_region(
        &self,
        grid: &Grid,
        depth: usize,
        reductions: &[Reduction],
        is_simd: bool,
    ) -> Vec<Node> {
        let sum = vec!["reduction(+: subtotal)".into()];
        let clauses = [self.loop_clauses(depth), self.region_clauses(), sum, clauses_of(reductions)].concat();
        let body =
            [self.iteration(grid, reductions, is_simd), lines(["subtotal = subtotal + mod(t, 5)"])].concat();
        let directive = pragma(if is_simd { "parallel do simd" } else { "parallel do" }, &clauses);
        vec![Node::Optional([vec![directive], self.nest(grid, 0..depth, body)].concat())]
    }

    fn teams_around_regions(
        &self,
        grid: &Grid,
        reductions: &[Reduction],
        is_simd: bool,
        map: String,
    ) -> Vec<Node> {
        let last = grid.rank() - 1;
        let border = grid
            .at("b", |at, (first, _)| if at == last { INDICES[at].into() } else { (first - 1).to_string() });
        let mut body = lines([&format!("base = int(mod({}, 4))", INDICES[last]), "subtotal = 1"]);
        for _ in 0..self.pick(&[1, 1, 2]) {
            body.extend(self.summing_region(grid, last, reductions, is_simd));
            body.extend(lines(["base = mod(subtotal, 6)", &format!("{border} = {border} + base")]));
        }
        let private = vec![map, "private(base, subtotal)".into()];
        let directive = pragma(
            "target teams distribute",
            &[private, self.team_clauses(), clauses_of(reductions)].concat(),
        );
        [vec![directive], self.nest(grid, last..last + 1, body)].concat()
    }

    fn region_in_one_team(
        &self,
        grid: &Grid,
        reductions: &[Reduction],
        is_simd: bool,
        map: String,
    ) -> Vec<Node> {
        let corner = grid.at("b", |_, (first, _)| (first - 1).to_string());
        let mut nodes = [vec![pragma("target", &[map])], lines(["base = base + 1"])].concat();
        nodes.push(pragma("parallel", &self.region_clauses()));
        for _ in 0..self.pick(&[1, 2]) {
            let clauses = [self.loop_clauses(grid.rank()), clauses_of(reductions)].concat();
            let nest = self.nest(grid, 0..grid.rank(), self.iteration(grid, reductions, is_simd));
            nodes.push(Node::Optional(
                [vec![pragma(if is_simd { "do simd" } else { "do" }, &clauses)], nest].concat(),
            ));
            let (once, barrier) = self.pick(&[("single", None), ("master", Some(pragma("barrier", &[])))]);
            let change = lines(["base = base + 3", &format!("{corner} = {corner} + base")]);
            let end = [pragma(&format!("end {once}"), &[])].into_iter().chain(barrier).collect();
            nodes.push(Node::Optional([vec![pragma(once, &[])], change, end].concat()));
        }
        let end =
            [vec![pragma("end parallel", &[])], lines([&format!("{corner} = {corner} - 2 * base")])].concat();
        [nodes, end, vec![pragma("end target", &[])]].concat()
    }
}
