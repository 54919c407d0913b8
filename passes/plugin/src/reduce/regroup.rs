//! Whether a reduction's total is the same, rounding aside, however its updates are dealt to threads.
//!
//! `sum += x` is such an update. `count = 1`, `out[i] = ++count` and `if (found) last = i` are not: they see
//! how many threads there are, or in which order one of them meets its iterations.

use super::update::{Operator, Update};
use ompforge_llvm::{Op, Uses, Value};
use ompforge_openmp::{Draft, Item, Reduction};

/// For all of a kernel's reductions among threads.
pub fn may_regroup(draft: &Draft) -> bool {
    let only_updated = |reduction: &Reduction| {
        let operators = operators(reduction);
        let mut pairs = reduction.items.iter().zip(&operators);
        operators.len() == reduction.items.len()
            && pairs.all(|(item, &each)| is_only_updated(reduction, item, each))
    };
    Reduction::all(draft).is_ok_and(|all| all.iter().filter(|each| !each.across_teams).all(only_updated))
}

/// The built-in operators of the final combination, which takes the items in order.
fn operators(reduction: &Reduction) -> Vec<Operator> {
    let is_private = |load: &Value| reduction.items.iter().any(|item| is_of(item, load.operand(0)));
    let loads = reduction
        .combination
        .iter()
        .flat_map(|block| block.instructions())
        .filter(|each| each.has_op(Op::Load));
    loads.filter(|load| !is_private(load)).filter_map(Update::at).map(|update| update.operator).collect()
}

fn is_of(item: &Item, pointer: Value) -> bool {
    pointer.underlying_object() == item.object || Uses::of(item.object).derived.contains(&pointer)
}

fn is_only_updated(reduction: &Reduction, item: &Item, operator: Operator) -> bool {
    let uses = Uses::of(item.object);
    let reads = uses.reads.iter().filter(|read| !reduction.combination.contains(&read.block()));
    let fits = |update: &Update| update.operator == operator && update.is_uninterrupted(&uses.writes);
    let Some(updates) = reads.map(|&read| Update::at(read).filter(fits)).collect::<Option<Vec<_>>>() else {
        return false;
    };
    let others: Vec<&Value> =
        uses.writes.iter().filter(|&&write| updates.iter().all(|each| each.store != write)).collect();
    let starts_neutral =
        matches!(others[..], [start] if start.has_op(Op::Store) && operator.has_identity(start.operand(0)));
    starts_neutral && uses.calls.is_empty() && uses.escapes.iter().all(|&store| reduction.lists(store))
}
