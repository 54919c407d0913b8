//! The free addresses of a frame.

use crate::Variable;
use std::ops::Range;

/// Disjoint gaps in rising order. The last has no end.
#[derive(Clone, Debug)]
pub struct Space(Vec<Range<u64>>);

impl Space {
    pub fn above(start: u64) -> Space {
        Space(std::iter::once(start..u64::MAX).collect())
    }

    pub fn gap_count(&self) -> usize {
        self.0.len()
    }

    /// The address above everything that is taken.
    pub fn top(&self) -> u64 {
        self.0[self.0.len() - 1].start
    }

    /// The lowest top that is possible once `bytes` more are taken.
    pub fn least_top(&self, bytes: u64) -> u64 {
        let holes: u64 = self.0[..self.0.len() - 1].iter().map(|gap| gap.end - gap.start).sum();
        self.top() + bytes.saturating_sub(holes)
    }

    pub fn is_free(&self, start: u64, bytes: u64) -> bool {
        let gap = &self.0[self.0.partition_point(|gap| gap.end <= start)];
        gap.start <= start && start + bytes <= gap.end
    }

    pub fn lowest_fit(&self, variable: Variable) -> u64 {
        let fit = |gap: &Range<u64>| {
            Some(gap.start.next_multiple_of(variable.alignment)).filter(|at| at + variable.bytes <= gap.end)
        };
        self.0.iter().find_map(fit).expect("the last gap has no end")
    }

    /// The highest address at which the variable ends by `limit`.
    pub fn highest_fit(&self, variable: Variable, limit: u64) -> Option<u64> {
        self.0.iter().rev().find_map(|gap| {
            let last = gap.end.min(limit).checked_sub(variable.bytes)?;
            Some(last - last % variable.alignment).filter(|&at| at >= gap.start)
        })
    }

    /// Some of the addresses may be taken already.
    pub fn take(&mut self, start: u64, bytes: u64) {
        let end = start + bytes;
        let touched =
            self.0.partition_point(|gap| gap.end <= start)..self.0.partition_point(|gap| gap.start < end);
        if !touched.is_empty() {
            let rest = [self.0[touched.start].start..start, end..self.0[touched.end - 1].end];
            self.0.splice(touched, rest.into_iter().filter(|gap| !gap.is_empty()));
        }
    }

    /// Keeps what is free in `other` too.
    pub fn intersect(&mut self, other: &Space) {
        let mut taken_from = 0;
        for gap in &other.0 {
            if gap.start > taken_from {
                self.take(taken_from, gap.start - taken_from);
            }
            taken_from = gap.end;
        }
    }
}
