//! Lets a region leave its arrays on the device when another region follows, and gives them back in time.
//!
//! ```text
//! for (…) {                             for (…) {
//!   target map(a) …;             =>       target map(a) …;        // keeps a
//!   if (x[0] < limit) break;              touch(&x[0]);           // brings a back if x[0] lies in it
//! }                                       if (x[0] < limit) break;
//!                                       }
//!                                       release();
//! ```
//!
//! Real addresses settle aliasing, in `runtime/held.h`. A drain releases everything, so this step only looks after
//! what needs none: plain accesses, quiet calls and returns. A function that launches is called through a copy, which
//! may be entered and left with arrays held.

mod checks;
mod flow;
mod steps;

use flow::Plan;
use ompforge_llvm::Module;
use std::collections::HashMap;
use steps::Launchers;

pub fn insert(module: Module) {
    let launchers = Launchers::read(module);
    // Copies are made before any original changes.
    let mut plans: Vec<Plan> =
        launchers.originals.iter().map(|&each| Plan::of(each, false, &launchers)).collect();
    let (mut copies, mut next) = (HashMap::new(), 0);
    while let Some(plan) = plans.get(next) {
        for callee in plan.calls.iter().map(|&(_, callee)| callee).collect::<Vec<_>>() {
            copies.entry(callee).or_insert_with(|| {
                let copy = callee.duplicate();
                // A release writes memory that the copy has not given away, which a later link must not rule out.
                (0..copy.parameters().len()).for_each(|parameter| copy.remove_no_alias(parameter));
                plans.push(Plan::of(copy, true, &launchers));
                copy
            });
        }
        next += 1;
    }
    plans.iter().for_each(|plan| checks::add(plan, &copies));
}
