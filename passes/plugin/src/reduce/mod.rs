//! `omp-reduce`: reductions without pointer lists, callbacks or the runtime.
//!
//! Scalars, structures and short arrays form one *record* that stays in registers and moves by
//! shuffles. They are combined by clang's own combiner, only between threads that hold a value, so
//! the pass needs to know neither the operator nor its identity. The order is fixed by the launch
//! geometry alone. Long arrays are in [`arrays`].

mod arrays;
mod grid;
mod mailbox;
mod merge;
mod record;
mod regroup;
mod results;
mod runtime_length;
mod update;

pub use grid::places_without_waiting;
pub use mailbox::use_mailbox;
pub use regroup::plain_updates;
pub use runtime_length::{reject_unsupported, repair_combiners};

use crate::team::Rewrite;
use ompforge_llvm::{Builder, Function, Module};
use ompforge_openmp::{Draft, Item, Marker, Reduction, Refusal, Runtime, combiner_of};
use record::Record;

/// A longer array would not stay in registers.
const SHORT_ARRAY_BYTES: u64 = 256;

/// On a combiner that is `noinline` only until the device link.
const KEPT_APART: &str = "ompforge-kept-apart";

fn is_long(item: &Item) -> bool {
    item.has_computed_length() || (item.is_array() && item.bytes > Some(SHORT_ARRAY_BYTES))
}

pub fn has_long_arrays(draft: &Draft) -> bool {
    Reduction::all(draft).is_ok_and(|all| all.iter().any(|reduction| reduction.items.iter().any(is_long)))
}

/// The size of the record that teams hand in, if there is a reduction across them.
pub fn bytes_across_teams(draft: &Draft) -> Option<u64> {
    let reduction = Reduction::all(draft).ok()?.into_iter().find(|each| each.across_teams)?;
    Some(reduction.items.iter().filter(|item| !is_long(item)).filter_map(|item| item.bytes).sum())
}

/// Keeps LLVM from dissolving these functions' combiners before the device link has read them.
/// Returns whether there were any.
pub fn keep_combiners_for_link(waiting: &[Function]) -> bool {
    let calls = waiting.iter().copied().flat_map(Runtime::calls_in);
    let reductions = calls.filter(|(_, runtime)| matches!(runtime, Runtime::Reduce { .. }));
    let combiners: Vec<Function> = reductions.filter_map(|(call, _)| combiner_of(call)).collect();
    for combiner in combiners.iter().filter(|each| !each.has_flag("noinline")) {
        combiner.set_attribute(KEPT_APART, "");
    }
    combiners.iter().for_each(|combiner| combiner.keep_apart());
    !combiners.is_empty()
}

/// For the reductions that the link has left to the runtime. Returns whether there were any.
pub fn release_combiners(module: Module) -> bool {
    let kept: Vec<Function> =
        module.functions().into_iter().filter(|each| each.attribute(KEPT_APART).is_some()).collect();
    for combiner in &kept {
        combiner.remove_attribute(KEPT_APART);
        combiner.remove_flags(&["noinline"]);
    }
    !kept.is_empty()
}

pub fn lower(rewrite: &mut Rewrite) -> Result<(), Refusal> {
    let (reductions, serial): (Vec<_>, Vec<_>) =
        Reduction::all(&rewrite.draft)?.into_iter().partition(|reduction| reduction.place.crew().is_some());
    let arrays = arrays::plan(rewrite, &reductions)?;
    let regions = rewrite.draft.regions();
    let records = reductions
        .iter()
        .map(|reduction| Record::plan(rewrite, reduction, &arrays.items_of(reduction), &regions));
    let records: Vec<Record> = records.collect::<Result<_, _>>()?;

    results::advise_host(rewrite, &reductions);
    arrays.apply(rewrite)?;
    for (reduction, record) in reductions.iter().zip(records) {
        let b = Builder::before(reduction.call);
        let region = reduction.place.crew().expect("partitioned");
        let is_first = b.is_zero(Marker::Thread.get(&b));
        let holds_total = if record.is_empty() {
            is_first
        } else if reduction.across_teams {
            rewrite.made(
                "OF121",
                reduction.call,
                "reduction across teams finishes in the last team, in a fixed order",
            );
            if rewrite.threads_are_teams {
                record.reduce_in_region(rewrite, &b, region, &record.private_copies(&b), region.width());
            }
            b.and(grid::reduce(rewrite, &b, region, &record), is_first)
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
    for reduction in serial {
        reduction.replace(Builder::before(reduction.call).bool(true));
    }
    Ok(())
}
