//! Reductions of long arrays, and of sections whose length only the launch knows.
//!
//! clang gives every thread a copy, which it folds into the team's copy, which it folds into the
//! original. A copy that is only ever updated with the operator need not exist: see [`atomic`].
//! Any other copy is real, and lives in the launch's scratch memory: see [`private`].

mod atomic;
mod elements;
mod folder;
mod private;

use crate::team::{Rewrite, move_to_slot};
use atomic::{Atomics, Replacements};
use ompforge_llvm::{Builder, Value};
use ompforge_openmp::{Array, Refusal};
use ompforge_plan::facts::{Home, Owner};
use ompforge_plan::freedom::MayLeaveToHelpers;
use ompforge_plan::plan::ArrayStrategy::{self, *};
use std::collections::HashMap;

pub fn emit(
    rewrite: &mut Rewrite,
    arrays: &[Array],
    strategies: &[ArrayStrategy],
    helped: &[MayLeaveToHelpers],
) -> Result<(), Refusal> {
    let planned = || arrays.iter().zip(strategies.iter().copied());
    // Skipping a loop needs its blocks as they were read.
    let atomics: Vec<Option<Atomics>> = planned()
        .map(|(array, strategy)| {
            matches!(strategy, ThreadAtomics { .. } | TeamAtomics { .. })
                .then(|| Atomics::skip_start(array, rewrite.target))
        })
        .collect();
    let offer = |&permission: &MayLeaveToHelpers| {
        let array = &arrays[permission.array()];
        (array.item.object, private::offer(rewrite, array, permission))
    };
    let left_to_team: HashMap<Value, Value> = helped.iter().map(offer).collect();
    arrays.iter().for_each(|array| _ = array.combination.skip());
    let mut gone = Replacements::default();
    for ((array, strategy), atomics) in planned().zip(atomics).rev() {
        let atomics = || atomics.expect("its start was skipped");
        let unless_helped = |fold: &mut dyn FnMut(&Builder)| match left_to_team.get(&array.item.object) {
            Some(&is_left) => Builder::before(array.call).if_then(is_left, fold),
            None => fold(&Builder::before(array.call)),
        };
        match strategy {
            ThreadAtomics { early, runs, .. } => atomics().in_threads(rewrite, early.is_some(), runs, &gone),
            TeamAtomics { shared_bytes, .. } => atomics().in_team(rewrite, shared_bytes, &mut gone),
            ThreadCopies => unless_helped(&mut |b| private::fold_threads(rewrite, b, array)),
            TeamCopies { through_total } => {
                unless_helped(&mut |b| private::fold_teams(rewrite, b, array, through_total))
            }
        }
    }
    planned().try_for_each(|(array, strategy)| {
        let object = array.item.object;
        let home = if left_to_team.contains_key(&object) { Home::Scratch } else { Home::Either };
        match strategy {
            // Only tests for an empty array, and addresses that nothing reads, are left.
            ThreadAtomics { .. } | TeamAtomics { .. } => {
                object.replace_and_erase(Builder::before(object).local(object.module().int(8), 1));
                Ok(())
            }
            // The region's other threads must be able to read it.
            ThreadCopies => move_to_slot(rewrite, &[object], Owner::Thread, home),
            TeamCopies { .. } => move_to_slot(rewrite, &[object], Owner::Team, home),
        }
    })
}
