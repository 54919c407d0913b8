//! Whether a reduction's total is the same, rounding aside, however its updates are dealt to threads.
//!
//! `sum += x` is such an update. `count = 1`, `out[i] = ++count` and `if (found) last = i` are not: they see
//! how many threads there are, or in which order one of them meets its iterations.

use crate::{Item, Operator, Reduction, Update};
use ompforge_llvm::{Op, Uses, Value};
use std::collections::HashSet;

/// For each item, the stores of its updates, if the program does nothing else with it.
pub fn plain_updates(reduction: &Reduction) -> Vec<Option<Vec<Value>>> {
    let uses: Vec<Uses> = reduction.items.iter().map(|item| Uses::of(item.object)).collect();
    let operators = operators(reduction, &uses.iter().flat_map(|each| &each.derived).copied().collect());
    if operators.len() != reduction.items.len() {
        return vec![None; reduction.items.len()];
    }
    let items = reduction.items.iter().zip(&uses).zip(operators);
    items.map(|((item, uses), operator)| updates_of(reduction, item, uses, operator)).collect()
}

/// The built-in operators of the final combination, which takes the items in order.
fn operators(reduction: &Reduction, private: &HashSet<Value>) -> Vec<Operator> {
    let instructions = reduction.combination.iter().flat_map(|block| block.instructions());
    let loads = instructions.filter(|each| each.has_op(Op::Load) && !private.contains(&each.operand(0)));
    loads.filter_map(Update::at).map(|update| update.operator).collect()
}

fn updates_of(reduction: &Reduction, item: &Item, uses: &Uses, operator: Operator) -> Option<Vec<Value>> {
    let mut writes: HashSet<Value> = uses.writes.iter().copied().collect();
    let reads = uses.reads.iter().filter(|&&read| !reduction.combines(read));
    let fits = |update: &Update| update.operator == operator && update.is_uninterrupted(&writes);
    let stores: Vec<Value> =
        reads.map(|&read| Some(Update::at(read).filter(fits)?.store)).collect::<Option<_>>()?;
    stores.iter().for_each(|store| _ = writes.remove(store));
    let [start] = Vec::from_iter(writes)[..] else { return None };
    let starts_neutral = start.has_op(Op::Store) && operator.has_identity(start.operand(0));
    let contained = uses.calls.is_empty() && uses.escapes.iter().all(|&store| reduction.lists(item, store));
    (starts_neutral && contained).then_some(stores)
}
