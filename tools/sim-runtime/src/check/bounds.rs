//! Which global memory a kernel may touch.

use std::iter;
use std::ops::Range;

use crate::allocations::{self, Allocation, Origin};
use crate::launch::Launch;
use crate::registration;

/// How far from a variable an access is taken for an overrun of it.
const NEAR_VARIABLE_BYTES: u64 = 256;

fn holds(outer: &Range<u64>, inner: &Range<u64>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

/// The bounds of the memory that holds `bytes`, or else what is wrong with an access to them.
pub fn around(launch: &Launch, bytes: &Range<u64>, writes: bool) -> Result<Range<u64>, String> {
    let access = || format!("{} of {} bytes", if writes { "write" } else { "read" }, bytes.end - bytes.start);
    let overrun = |what: &str, owner: &str, range: Range<u64>| {
        let (offset, size) = (bytes.start.wrapping_sub(range.start) as i64, range.end - range.start);
        format!("overrun of {what}: {} at offset {offset} of {owner} of {size} bytes", access())
    };
    if let Some(Allocation { range, origin, freed, .. }) = allocations::near(bytes.start) {
        let (what, end) = match origin {
            Origin::Host => ("mapped memory", "it was unmapped or freed"),
            Origin::Heap => ("heap memory", "it was freed"),
        };
        return match (freed, holds(&range, bytes)) {
            (true, _) => Err(format!("use of {what} after {end}: {} at {:#x}", access(), bytes.start)),
            (false, true) => Ok(range),
            (false, false) => Err(overrun(what, "a block", range)),
        };
    }
    let variables = &launch.kernel.global_variables;
    let dispatch_data = &raw const launch.dispatch_data;
    let mut others = variables
        .iter()
        .map(|variable| variable.range())
        .chain(iter::once(dispatch_data as u64..dispatch_data.wrapping_add(1) as u64));
    if let Some(range) = others.find(|range| holds(range, bytes)) {
        return Ok(range);
    }
    let gap =
        |range: Range<u64>| range.start.saturating_sub(bytes.start) + bytes.end.saturating_sub(range.end);
    match variables.iter().min_by_key(|variable| gap(variable.range())) {
        Some(nearest) if gap(nearest.range()) <= NEAR_VARIABLE_BYTES => {
            Err(overrun("mapped memory", &format!("the variable '{}'", nearest.name()), nearest.range()))
        }
        _ if registration::has_unified_memory() => Ok(bytes.clone()),
        _ => Err(format!("use of an unmapped host pointer: {} at {:#x}", access(), bytes.start)),
    }
}
