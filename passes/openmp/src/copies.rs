//! A draft's reductions and their private copies, as simplification leaves them once the loops are lowered.

use crate::arrays::ArrayReader;
use crate::{Array, Draft, Effects, Obstacle, Reduction, Refusal, Regions, runtime};
use ompforge_llvm::{Block, Dominators, repeating};
use ompforge_plan::cost;
use std::collections::HashSet;

pub struct Copies<'a> {
    pub draft: &'a Draft<'a>,
    /// Those among several threads.
    pub reductions: Vec<Reduction>,
    /// Those that one thread meets alone.
    pub serial: Vec<Reduction>,
    /// Threads' copies come before teams'.
    pub arrays: Vec<Array>,
    repeating: HashSet<Block>,
}

impl<'a> Copies<'a> {
    pub fn read(draft: &'a Draft<'a>) -> Result<Copies<'a>, Refusal> {
        let (regions, dominators) = (Regions::of(draft.function), Dominators::of(draft.function));
        let all = Reduction::all(&runtime::calls_in(draft.function), &regions, &dominators)?;
        let (reductions, serial): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|each| each.place.active_region().is_some());

        let mut reader = ArrayReader::new(draft, &dominators);
        // A team's copy is only updated if the threads' copies that fold into it are, so those come first.
        for across_teams in [false, true] {
            for (index, reduction) in
                reductions.iter().enumerate().filter(|(_, each)| each.across_teams == across_teams)
            {
                let mut long = reduction.items.iter().filter(|item| cost::is_long(&item.facts(), draft.card));
                long.try_for_each(|&item| reader.read(index, reduction, item))?;
            }
        }
        let observes = |each: &&Reduction| {
            draft.program.effects_of_function(each.combiner).intersects(Effects::OBSERVES)
        };
        if let Some(reduction) = reductions.iter().find(observes) {
            let why = "has a combiner that may use the runtime; define what it calls in this file";
            return Err(Obstacle::Reduction(why).at(reduction.call));
        }
        let repeating = repeating(&regions.parallel_blocks().collect::<Vec<_>>());
        Ok(Copies { draft, arrays: reader.arrays, reductions, serial, repeating })
    }

    /// Whether it may run again before its region ends, where `omp-spmd` would put a barrier between.
    pub fn repeats_within_region(&self, reduction: &Reduction) -> bool {
        self.repeating.contains(&reduction.call.block())
    }
}
