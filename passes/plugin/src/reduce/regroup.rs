//! Whether a reduction's total is the same, rounding aside, however its updates are dealt to threads.
//!
//! `sum += x` is such an update. `count = 1`, `out[i] = ++count` and `if (found) last = i` are not: they see
//! how many threads there are, or in which order one of them meets its iterations.

use super::update::{Operator, Update};
use ompforge_llvm::{Op, Uses, Value};
use ompforge_openmp::{Item, Reduction};

/// For each item, the stores of its updates, if the program does nothing else with it.
pub fn plain_updates(reduction: &Reduction) -> Vec<Option<Vec<Value>>> {
    let operators = operators(reduction);
    if operators.len() != reduction.items.len() {
        return vec![None; reduction.items.len()];
    }
    reduction.items.iter().zip(operators).map(|(item, each)| updates_of(reduction, item, each)).collect()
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

fn updates_of(reduction: &Reduction, item: &Item, operator: Operator) -> Option<Vec<Value>> {
    let uses = Uses::of(item.object);
    let reads = uses.reads.iter().filter(|read| !reduction.combination.contains(&read.block()));
    let fits = |update: &Update| update.operator == operator && update.is_uninterrupted(&uses.writes);
    let stores: Vec<Value> =
        reads.map(|&read| Some(Update::at(read).filter(fits)?.store)).collect::<Option<_>>()?;
    let others: Vec<&Value> = uses.writes.iter().filter(|write| !stores.contains(write)).collect();
    let starts_neutral =
        matches!(others[..], [start] if start.has_op(Op::Store) && operator.has_identity(start.operand(0)));
    let contained = uses.calls.is_empty() && uses.escapes.iter().all(|&store| reduction.lists(store));
    (starts_neutral && contained).then_some(stores)
}
