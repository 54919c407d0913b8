//! `omp-reduce`: reductions without pointer lists, callbacks or the runtime.
//!
//! Scalars, structures and short arrays form one *record* that stays in registers and moves by
//! shuffles. They are combined by clang's own combiner, only between threads that hold a value, so
//! the pass needs to know neither the operator nor its identity. The order is fixed by the launch
//! geometry alone. Long arrays are in [`arrays`].

mod arrays;
mod grid;
mod merge;
mod record;

use crate::team::Rewrite;
use ompforge_llvm::Builder;
use ompforge_openmp::{Copies, Item, Marker, Refusal};
use ompforge_plan::freedom::MayLeaveToHelpers;
use ompforge_plan::plan::{Launch, Reductions};
use record::Record;

pub fn emit(
    rewrite: &mut Rewrite,
    copies: &Copies,
    plan: &Reductions,
    helped: &[MayLeaveToHelpers],
    launch: &Launch,
) -> Result<(), Refusal> {
    let mut arrays: Vec<Vec<Item>> = vec![Vec::new(); copies.reductions.len()];
    copies.arrays.iter().for_each(|array| arrays[array.reduction].push(array.item));
    let records = (copies.reductions.iter().zip(&arrays))
        .map(|(reduction, arrays)| Record::new(reduction, arrays, copies.repeats_within_region(reduction)));
    let records: Vec<Record> = records.collect::<Result<_, _>>()?;

    if let Some(mailbox) = plan.mailbox {
        let text = "the total goes straight to host memory, unless its variable is on the device already";
        rewrite.made("OF126", copies.reductions[mailbox.reduction()].call, text);
    }
    arrays::emit(rewrite, &copies.arrays, &plan.arrays, helped)?;
    for ((reduction, record), deposits) in copies.reductions.iter().zip(records).zip(&plan.deposits) {
        let b = Builder::before(reduction.call);
        let region = reduction.place.active_region().expect("a reduction among several threads");
        let is_first = b.is_zero(Marker::Thread.get(&b));
        let holds_total = if record.is_empty() {
            is_first
        } else if reduction.across_teams {
            rewrite.made(
                "OF121",
                reduction.call,
                "reduction across teams finishes in the last team, in a fixed order",
            );
            if launch.threads_as_teams.is_some() {
                record.reduce_in_region(rewrite, &b, region, &record.private_copies(&b), region.width());
            }
            let is_last = deposits
                .map_or(b.bool(true), |deposits| grid::reduce(rewrite, &b, region, &record, deposits));
            b.and(is_last, is_first)
        } else {
            rewrite.made(
                "OF120",
                reduction.call,
                "reduction within a team stays in registers and uses shuffles",
            );
            record.reduce_in_region(rewrite, &b, region, &record.private_copies(&b), region.width());
            is_first
        };
        reduction.replace(holds_total);
        record.inline_combiner();
    }
    for reduction in &copies.serial {
        reduction.replace(Builder::before(reduction.call).bool(true));
    }
    Ok(())
}
