//! The driver chooses where variables go, so a recorded word that pointed into one moves with it.
//!
//! A pointer may be one past the end of its variable. Where another variable began right there, and the
//! two are no longer neighbours, the word has two meanings, and nothing in a recording says which is true.

use std::ops::RangeInclusive;

use crate::recording::Region;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Meaning {
    Sure(u64),
    /// The start of one variable, or the end of the one before it.
    Either {
        start: u64,
        end: u64,
    },
}

impl Meaning {
    pub fn allows(self, word: u64) -> bool {
        match self {
            Meaning::Sure(sure) => word == sure,
            Meaning::Either { start, end } => word == start || word == end,
        }
    }

    pub fn choose(self, takes_end: bool) -> u64 {
        match self {
            Meaning::Sure(word) => word,
            Meaning::Either { start, end } => {
                if takes_end {
                    end
                } else {
                    start
                }
            }
        }
    }
}

pub struct Relocation<'a> {
    /// Each variable and where it is now.
    variables: Vec<(&'a Region, u64)>,
    /// Most words lie outside of this.
    span: RangeInclusive<u64>,
}

impl<'a> Relocation<'a> {
    pub fn new(regions: impl Iterator<Item = (&'a Region, Option<u64>)>) -> Self {
        let placed = regions.filter_map(|(region, now)| Some((region, now?)));
        let variables: Vec<_> = placed.filter(|(region, _)| region.variable.is_some()).collect();
        let lowest = variables.iter().map(|(region, _)| region.address).min().unwrap_or(u64::MAX);
        let highest = variables.iter().map(|(region, _)| region.end()).max().unwrap_or(0);
        Relocation { variables, span: lowest..=highest }
    }

    pub fn meaning(&self, word: u64) -> Meaning {
        if !self.span.contains(&word) {
            return Meaning::Sure(word);
        }
        let moved = |&(region, now): &(&Region, u64)| now + (word - region.address);
        let inside = self.variables.iter().find(|(region, _)| region.contains(word)).map(moved);
        match (inside, self.ending_at(word).map(moved)) {
            (Some(start), Some(end)) if start != end => Meaning::Either { start, end },
            (inside, end) => Meaning::Sure(inside.or(end).unwrap_or(word)),
        }
    }

    pub fn may_be_pointer(&self, word: u64) -> bool {
        self.span.contains(&word)
    }

    /// A pointer to an array's end tends to come with one into the array.
    pub fn is_likely_an_end(&self, word: u64, pointers: &[u64]) -> bool {
        self.ending_at(word).is_some_and(|(region, _)| pointers.iter().any(|&other| region.contains(other)))
    }

    fn ending_at(&self, word: u64) -> Option<&(&'a Region, u64)> {
        self.variables.iter().find(|(region, _)| region.end() == word)
    }
}
