//! Reductions of long arrays, and of sections whose length only the launch knows.
//!
//! clang gives every thread a copy, which it folds into the team's copy, which it folds into the
//! original. A copy that is only ever updated with the operator need not exist: see [`atomic`].
//! Any other copy is real, and lives in the launch's scratch memory: see [`private`].

mod atomic;
mod elements;
mod private;

use crate::team::{Rewrite, move_to_slot};
use atomic::{Atomics, Replacements};
use ompforge_llvm::Builder;
use ompforge_openmp::{Array, Refusal};
use ompforge_plan::facts::Owner;
use ompforge_plan::plan::ArrayStrategy::{self, *};

pub fn emit(rewrite: &mut Rewrite, arrays: &[Array], strategies: &[ArrayStrategy]) -> Result<(), Refusal> {
    let planned = || arrays.iter().zip(strategies.iter().copied());
    // Skipping a loop needs its blocks as they were read.
    let atomics: Vec<Option<Atomics>> = planned()
        .map(|(array, strategy)| {
            matches!(strategy, ThreadAtomics { .. } | TeamAtomics { .. })
                .then(|| Atomics::skip_start(array, rewrite.target))
        })
        .collect();
    arrays.iter().for_each(|array| _ = array.combination.skip());
    let mut gone = Replacements::default();
    for ((array, strategy), atomics) in planned().zip(atomics).rev() {
        let atomics = || atomics.expect("its start was skipped");
        match strategy {
            ThreadAtomics { early, runs, .. } => atomics().in_threads(rewrite, early.is_some(), runs, &gone),
            TeamAtomics { shared_bytes, .. } => atomics().in_team(rewrite, shared_bytes, &mut gone),
            ThreadCopies => private::fold_threads(rewrite, array),
            TeamCopies { through_total } => private::fold_teams(rewrite, array, through_total),
        }
    }
    planned().try_for_each(|(array, strategy)| {
        let object = array.item.object;
        match strategy {
            // Only tests for an empty array, and addresses that nothing reads, are left.
            ThreadAtomics { .. } | TeamAtomics { .. } => {
                object.replace_and_erase(Builder::before(object).local(object.module().int(8), 1));
                Ok(())
            }
            // The region's other threads must be able to read it.
            ThreadCopies => move_to_slot(rewrite, &[object], Owner::Thread),
            TeamCopies { .. } => move_to_slot(rewrite, &[object], Owner::Team),
        }
    })
}
