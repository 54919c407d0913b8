//! `omp_set_num_threads`, as a variable for each nesting level. A region's starts as a copy of the one around it.

use super::Draft;
use crate::clang::is_enclosure;
use crate::{Marker, Observer, Region, Regions, runtime};
use ompforge_abi::{Construct, Lowering, Query};
use ompforge_llvm::{Builder, Value};

/// On the start of a region with a `num_threads` clause, which overrides the variable.
pub const NAMES_THREADS: &str = "ompforge.names-threads";

pub fn sets_threads(draft: &Draft) -> bool {
    runtime::calls_in(draft.function).iter().any(|&(_, lowering)| lowering == Lowering::SetThreads)
}

/// Returns whether the draft changed. An unknown callee would ask the runtime, so beside one the calls stay.
pub fn follow_thread_counts(draft: &mut Draft, regions: &Regions) -> bool {
    if !sets_threads(draft) || !Observer::all(draft.program, regions).is_empty() {
        return false;
    }
    let mut starts = Marker::Enter.calls_in(draft.function);
    starts.retain(|&enter| !is_enclosure(enter));
    let level = |at: Value| regions.place(at).level as usize;
    let (b, int) = (draft.function.prologue(), draft.function.module().int(32));
    let levels = starts.iter().map(|&enter| level(enter) + 1).max().unwrap_or(0) + 1;
    // Zero until the program sets it. A reduction across teams adds a level that holds no call.
    let counts: Vec<Value> = (0..levels).map(|_| b.local(int, 4)).collect();
    draft.give_to_team(counts[0]);
    b.store(int.zero(), counts[0]);

    for enter in starts {
        let (b, width) = (Builder::before(enter), Region { enter }.width());
        let count = b.load(int, counts[level(enter)]);
        b.store(count, counts[level(enter) + 1]);
        if level(enter) == 0 && !enter.has_tag(NAMES_THREADS) {
            Region { enter }.set_width(b.select(b.is_zero(count), width, b.umin(count, width)));
        }
    }
    for (call, lowering) in runtime::calls_in(draft.function) {
        let count = || counts[level(call).min(levels - 1)];
        if lowering == Lowering::SetThreads {
            Builder::before(call).store(call.operand(0), count());
            call.erase();
        } else if lowering == Lowering::Construct(Construct::Query(Query::MaxThreads)) {
            let b = Builder::before(call);
            let (count, unset) = (b.load(int, count()), b.copy(call));
            call.replace_and_erase(b.select(b.is_zero(count), unset, count));
        }
    }
    true
}
