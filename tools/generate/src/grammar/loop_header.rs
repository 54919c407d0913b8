//! Canonical loops of every integer type, direction, step and comparison.

use super::{Feature, Generator};

const TRIP_COUNTS: [u64; 24] =
    [0, 1, 2, 3, 3, 5, 5, 7, 7, 13, 13, 31, 32, 33, 64, 67, 127, 128, 129, 257, 509, 1024, 1031, 4099];

#[derive(Clone, Copy)]
struct Counter {
    c_type: &'static str,
    suffix: &'static str,
    min: i128,
    max: i128,
}

const fn counter(c_type: &'static str, suffix: &'static str, min: i128, max: i128) -> Counter {
    Counter { c_type, suffix, min, max }
}

// The lowest values of the signed types have no literal, so each range starts one above.
const INT: Counter = counter("int", "", -0x7fff_ffff, 0x7fff_ffff);
const COUNTERS: [Counter; 8] = [
    counter("signed char", "", -127, 127),
    counter("unsigned char", "", 0, 255),
    counter("short", "", -0x7fff, 0x7fff),
    counter("unsigned short", "", 0, 0xffff),
    INT,
    counter("unsigned", "u", 0, 0xffff_ffff),
    counter("long", "l", -(i64::MAX as i128), i64::MAX as i128),
    counter("unsigned long", "ul", 0, u64::MAX as i128),
];

pub struct LoopHeader {
    pub c_type: &'static str,
    pub variable: String,
    /// What follows `for (TYPE `.
    pub control: String,
    /// The logical iteration number, as a `u64` expression.
    pub index: String,
    pub trips: u64,
}

impl Generator {
    pub(super) fn trip_count(&self, at_most: u64) -> u64 {
        self.pick(&TRIP_COUNTS.into_iter().filter(|&trips| trips <= at_most).collect::<Vec<_>>())
    }

    pub(super) fn loop_header(&self, trips: u64) -> LoopHeader {
        self.header(trips, self.chance(40))
    }

    /// Counts an `int` up from zero.
    pub(super) fn plain_header(&self, trips: u64) -> LoopHeader {
        self.header(trips, true)
    }

    /// Two loops whose inner bounds depend on the outer counter, so that some rows, or all, are empty.
    /// Their `trips` are those of the square around them.
    pub(super) fn triangle(&self, max_trips: u64) -> Vec<LoopHeader> {
        let side = self.pick(&[0, 1, 1, 1, 2, 3, 7, 13, 33, 67]).min(max_trips.isqrt());
        let (outer, mut inner) = (self.plain_header(side), self.plain_header(side));
        let (i, j, n) = (&outer.variable, &inner.variable, self.maybe_hidden(side));
        inner.control = match self.below(7) {
            0 | 1 => format!("{j} = 0; {j} < {i}; {j}++)"),
            2 => format!("{j} = 0; {j} <= {i}; {j}++)"),
            3 => format!("{j} = {i}; {j} < {n}; {j}++)"),
            4 => format!("{j} = {i} + 1; {j} < {n}; {j}++)"),
            5 => format!("{j} = 0; {j} < {i} - 2; {j}++)"),
            _ => format!("{j} = 2 * {i}; {j} < {n}; {j}++)"),
        };
        vec![outer, inner]
    }

    fn header(&self, trips: u64, is_plain: bool) -> LoopHeader {
        let step: i128 = if is_plain { 1 } else { self.pick(&[1, 1, 2, 3, 7, 1000]) };
        let span = step * i128::from(trips);
        // The count is computed in the counter's type, so the span and a step to spare must fit in half of it.
        let fitting: Vec<_> =
            COUNTERS.into_iter().filter(|c| span + 2 * step <= (c.max - c.min) / 2).collect();
        let counter = if is_plain { INT } else { self.pick(&fitting) };
        let extremes = [counter.min + step, counter.max - span - step, (-span / 2).max(counter.min + step)];
        let low = if is_plain { 0 } else { self.pick(&[step, step, extremes[0], extremes[1], extremes[2]]) };
        let rising = is_plain || self.chance(60);
        let (start, sign) = if rising { (low, 1) } else { (low + span, -1) };

        let variable = self.name("i");
        let literal = |number: i128| format!("{number}{}", counter.suffix);
        let bound = |number: i128| match self.maybe_hidden(literal(number)) {
            hidden if hidden.starts_with('(') => format!("({}){hidden}", counter.c_type),
            constant => constant,
        };
        let end = start + sign * (span - i128::from(self.below(step as u64)));
        let is_backward = trips == 0 && self.uses(Feature::NegativeLength, 60);
        let end = match is_backward {
            true => (start - sign * self.pick(&[1, 2, 50, 100_000])).clamp(counter.min, counter.max),
            false => end,
        };
        let (comparison, limit) = match (self.below(5), rising) {
            (0, _) if step == 1 && !is_backward => ("!=", end),
            (1 | 2, true) if !is_plain && end > counter.min => ("<=", end - 1),
            (1 | 2, false) if end < counter.max => (">=", end + 1),
            _ => (if rising { "<" } else { ">" }, end),
        };
        let operator = if rising { '+' } else { '-' };
        let increment = match step {
            1 => format!("{variable}{operator}{operator}"),
            _ => format!("{variable} {operator}= {}", self.maybe_hidden(step)),
        };
        let first = if is_plain { literal(start) } else { bound(start) };
        let index = match (is_plain, rising) {
            (true, _) => format!("(u64){variable}"),
            (_, true) => format!("((u64){variable} - (u64){}) / {step}", literal(start)),
            (_, false) => format!("((u64){} - (u64){variable}) / {step}", literal(start)),
        };
        let control = format!("{variable} = {first}; {variable} {comparison} {}; {increment})", bound(limit));
        LoopHeader { c_type: counter.c_type, variable, control, index, trips }
    }
}
