//! Names in messages.

use std::collections::BTreeSet;

const MOST_LISTED: usize = 20;

/// Distinct names on one line of bearable length.
pub fn listed(names: impl IntoIterator<Item = String>) -> String {
    let names = Vec::from_iter(BTreeSet::from_iter(names));
    match names.split_at_checked(MOST_LISTED) {
        _ if names.is_empty() => "none".into(),
        Some((first, rest @ [_, ..])) => format!("{} and {} more", first.join(", "), rest.len()),
        _ => names.join(", "),
    }
}
