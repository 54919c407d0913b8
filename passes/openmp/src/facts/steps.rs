//! Orders a kernel into steps, such that control never passes to an earlier one.
//!
//! A loop is one step. Two blocks in different steps lie in different regions or in sequential code, where
//! `omp-spmd` puts a barrier between any access and a later write.

use crate::Regions;
use ompforge_llvm::{Block, Function, Uses, components};
use std::collections::HashMap;

/// A first and a last step.
type Span = (usize, usize);

pub struct Steps(HashMap<Block, Span>);

impl Steps {
    /// A block of a parallel region spans all of that region's steps.
    pub fn of(function: Function, regions: &Regions) -> Steps {
        let steps = components(&function.blocks()).into_iter().enumerate();
        let mut spans: HashMap<Block, Span> = steps
            .flat_map(|(step, members)| members.into_iter().map(move |each| (each, (step, step))))
            .collect();
        for (_, members) in &regions.outermost {
            let whole = members.iter().map(|block| spans[block]).reduce(join);
            spans.extend(members.iter().copied().zip(whole.into_iter().cycle()));
        }
        Steps(spans)
    }

    pub fn lifetime(&self, uses: &Uses) -> Option<Span> {
        let accesses = (uses.is_complete() && !uses.mixed).then(|| uses.accesses())?;
        accesses.map(|access| self.0[&access.block()]).reduce(join)
    }
}

fn join(left: Span, right: Span) -> Span {
    (left.0.min(right.0), left.1.max(right.1))
}
