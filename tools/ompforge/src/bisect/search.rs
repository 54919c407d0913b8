//! Binary search that steps around points that cannot be judged.

use std::collections::BTreeSet;

use anyhow::Result;

/// The search gives up when this many points between its two ends cannot be judged.
const PATIENCE: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Good,
    Bad,
    Unknown,
}

/// Narrows a good and a bad point until they are neighbours, or nothing between them can be judged.
/// `judge` gets a point and the number of candidates that are left.
pub fn narrow(
    (mut good, mut bad): (usize, usize),
    mut judge: impl FnMut(usize, usize) -> Result<Verdict>,
) -> Result<(usize, usize)> {
    let mut unknown = BTreeSet::new();
    loop {
        // Unknown points come in runs, so the middle of the widest untried stretch is the best bet.
        let ends: Vec<_> = [good].into_iter().chain(unknown.range(good..bad).copied()).chain([bad]).collect();
        let widest = ends.windows(2).max_by_key(|pair| pair[1] - pair[0]).expect("two ends");
        if widest[1] - widest[0] < 2 || ends.len() - 2 >= PATIENCE {
            return Ok((good, bad));
        }
        let point = widest[0].midpoint(widest[1]);
        match judge(point, bad - good)? {
            Verdict::Good => good = point,
            Verdict::Bad => bad = point,
            Verdict::Unknown => _ = unknown.insert(point),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::ops::Range;

    fn search(first_bad: usize, unknown: Range<usize>) -> (usize, usize) {
        let judge = |point, _| match point {
            _ if unknown.contains(&point) => Ok(Verdict::Unknown),
            _ if point < first_bad => Ok(Verdict::Good),
            _ => Ok(Verdict::Bad),
        };
        narrow((0, 100), judge).unwrap()
    }

    #[test]
    fn finds_every_boundary() {
        (1..=100).for_each(|first_bad| assert_eq!(search(first_bad, 0..0), (first_bad - 1, first_bad)));
    }

    #[test]
    fn steps_around_unknown_points_or_says_how_far_it_got() {
        assert_eq!(search(90, 20..70), (89, 90));
        assert_eq!(search(51, 49..53), (48, 53));
        assert_eq!(search(50, 1..100), (0, 100));
    }
}
