//! flang opens a combined construct's parallel region first, and does all the rest inside it.
//!
//! So its reduction across teams is in that region, and each thread has a copy for the team. Only the first
//! thread's counts, since only that thread folds in the threads' total.

use crate::clang::is_enclosure;
use crate::{Marker, Regions};
use ompforge_llvm::{Function, Value};

/// A reduction across teams that is in a region already needs none of its own. Returns whether there was one.
pub fn drop_nested_enclosures(function: Function, regions: &Regions) -> bool {
    let markers = [Marker::Enter, Marker::Leave].into_iter().flat_map(|marker| marker.calls_in(function));
    let nested: Vec<Value> =
        markers.filter(|&each| is_enclosure(each) && !regions.is_sequential(each)).collect();
    nested.iter().for_each(|marker| marker.erase());
    !nested.is_empty()
}
