//! The two arrays of a kernel, the ways to hand them to it, and the loops over them.

use crate::grammar::Generator;
use crate::program::Node;

pub const INDICES: [&str; 3] = ["i", "j", "k"];

pub struct Grid {
    pub element: &'static str,
    /// The first and last index that the loops may visit, in each dimension.
    pub ranges: Vec<(i64, i64)>,
}

impl Grid {
    pub fn rank(&self) -> usize {
        self.ranges.len()
    }

    /// `array(…)`, with a subscript for each dimension and its range.
    pub fn at(&self, array: &str, subscript: impl Fn(usize, (i64, i64)) -> String) -> String {
        let all: Vec<String> =
            self.ranges.iter().enumerate().map(|(at, &range)| subscript(at, range)).collect();
        format!("{array}({})", all.join(", "))
    }

    pub fn with_border(&self, array: &str) -> String {
        self.at(array, |_, (first, last)| format!("{}:{}", first - 1, last + 1))
    }

    pub fn deferred(&self, array: &str) -> String {
        self.at(array, |_, _| ":".into())
    }
}

impl Generator {
    pub(super) fn grid(&self) -> Grid {
        let lengths: &[&[i64]] = match self.pick(&[1, 2, 2, 3]) {
            1 => &[&[0, 1, 31, 33, 128, 257, 700, 1500]],
            2 => &[&[0, 1, 5, 32, 37, 70, 150], &[0, 1, 2, 7, 12]],
            _ => &[&[1, 3, 16, 35], &[0, 1, 4, 7], &[1, 2, 6]],
        };
        let range = |lengths: &&[i64]| {
            let first = self.pick(&[1, 1, 0, 2, -7, 40]);
            (first, first + self.pick(lengths) - 1)
        };
        let element = self.pick(&["integer(4)", "integer(8)", "integer(2)", "real(4)", "real(8)"]);
        Grid { element, ranges: lengths.iter().map(range).collect() }
    }

    pub(super) fn fill_with_numbers(&self, grid: &Grid, array: &str) -> String {
        let (all, seed) = (grid.deferred(array), self.below(11));
        format!("{all} = reshape(numbers(size({array}), {seed}), shape({array}))")
    }

    /// The declaration of a dummy argument with the actual one's bounds.
    pub(super) fn dummy(&self, grid: &Grid, array: &str) -> Node {
        let assumed = grid.at(array, |_, (first, _)| format!("{}:", self.maybe_hidden(first - 1)));
        let explicit =
            grid.at(array, |_, (first, last)| format!("{}:{}", first - 1, self.maybe_hidden(last + 1)));
        let (attributes, shape) = self.pick(&[
            ("", explicit),
            ("", assumed.clone()),
            (", contiguous", assumed),
            (", allocatable", grid.deferred(array)),
            (", pointer, intent(in)", grid.deferred(array)),
        ]);
        Node::Line(format!("{}{attributes} :: {shape}", grid.element))
    }

    /// Loops over these dimensions around `body`, the last outermost.
    pub(super) fn nest(&self, grid: &Grid, dimensions: std::ops::Range<usize>, body: Vec<Node>) -> Vec<Node> {
        dimensions.fold(body, |body, at| {
            let (first, last) = grid.ranges[at];
            let (first, last) = match self.chance(25) {
                true => (format!("lbound(b, {}) + 1", at + 1), format!("ubound(b, {}) - 1", at + 1)),
                false => (self.maybe_hidden(first), self.maybe_hidden(last)),
            };
            let range = match self.pick(&[1, 1, 1, 1, 2, 3, -1, -2]) {
                1 => format!("{first}, {last}"),
                step @ 2.. => format!("{first}, {last}, {}", self.maybe_hidden(step)),
                step => format!("{last}, {first}, {}", self.maybe_hidden(step)),
            };
            vec![Node::Block(format!("do {} = {range}", INDICES[at]), body)]
        })
    }
}
