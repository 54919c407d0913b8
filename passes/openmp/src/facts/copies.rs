//! The facts that decide where a reduction's copies and its total lie.

use crate::runtime::ABI;
use crate::{Array, Copies, Effects, of_arguments_alone};
use ompforge_llvm::{Block, Uses, Value, reachable};
use ompforge_plan::facts;
use std::collections::HashMap;

pub fn of_copies(copies: &Copies) -> facts::Copies {
    let draft = copies.draft;
    let numbers: HashMap<Value, usize> =
        copies.arrays.iter().map(|array| array.item.object).zip(0..).collect();
    let of_array = |array: &Array| facts::Array {
        reduction: array.reduction,
        item: array.item.index,
        element_bytes: array.combination.element_bytes(),
        folds_into: numbers.get(&array.outer_object()).copied(),
        outer_is_read: array.outer_is_read,
        updates: (array.updates.as_ref())
            .map(|it| facts::Updates { round: it.operator.rounds(it.identity), synchronize: it.synchronize }),
        stands_alone: stands_alone(
            copies,
            array,
            numbers.get(&array.outer_object()).map(|&outer| &copies.arrays[outer]),
        ),
    };
    let is_unknown =
        |call: Value| draft.program.effects(call).intersects(Effects::UNKNOWN | Effects::INDIRECT);
    facts::Copies {
        reductions: copies.reductions.iter().map(|each| each.facts()).collect(),
        arrays: copies.arrays.iter().map(of_array).collect(),
        totals: totals(copies),
        may_use_dynamic_memory: draft.program.uses_dynamic_memory()
            || draft.function.calls().into_iter().any(is_unknown),
    }
}

fn stands_alone(copies: &Copies, array: &Array, outer: Option<&Array>) -> bool {
    let Some(start) = &array.constant_start else { return false };
    let (first, entering) = (array.combination.start(array.combination.target), start.filling.shape.entering);
    let is_once = !reachable(entering.successors(), Block::successors).contains(&entering);
    let is_only_folded_into = |outer: &Array| {
        let Some(outers) = outer.constant_start.as_ref().filter(|outers| outers.is_like(start)) else {
            return false;
        };
        let (uses, loops) =
            (Uses::of(outer.item.object), [&outers.filling, &array.combination, &outer.combination]);
        first.module().base_and_offset(first) == (outer.item.object, 0)
            && !uses.mixed
            && uses
                .accesses()
                .chain(uses.calls.iter().copied())
                .all(|each| loops.iter().any(|it| it.shape.defines(each)))
            && uses.escapes.iter().all(|&store| copies.reductions[outer.reduction].lists(&outer.item, store))
    };
    // As a destructor would.
    let (later, uses) =
        (reachable(array.call.block().successors(), Block::successors), Uses::of(array.item.object));
    let comes_late = |each: Value| later.contains(&each.block()) && !array.combination.shape.defines(each);
    let is_left_alone = !uses.accesses().chain(uses.calls.iter().copied()).any(comes_late);
    array.combines_values
        && is_left_alone
        && is_once
        && outer.map_or_else(|| of_arguments_alone(first).is_some(), is_only_folded_into)
}

fn totals(copies: &Copies) -> Option<facts::Totals> {
    let (draft, all) = (copies.draft, &copies.reductions);
    let index = all.iter().rposition(|each| each.across_teams).or(all.len().checked_sub(1))?;
    let (reduction, block) = (&all[index], all[index].call.block());
    let is_plain = |each: Value| {
        reduction.combines(each)
            && !draft.program.effects(each).intersects(Effects::SYNCHRONIZES | Effects::OBSERVES)
    };
    let takes_total = |parameter: Value| {
        let uses = Uses::of(parameter);
        let mut touches = uses.accesses().chain(uses.calls.iter().copied()).peekable();
        parameter.ty().is_pointer()
            && uses.escapes.is_empty()
            && touches.peek().is_some()
            && touches.all(is_plain)
    };
    let mut parameters = draft.function.parameters();
    parameters.remove(ABI.launch_record.parameter(parameters.len()));
    let results = parameters.into_iter().zip(0..u64::BITS).filter(|&(each, _)| takes_total(each));
    Some(facts::Totals {
        reduction: index,
        repeats: reachable(block.successors(), Block::successors).contains(&block),
        parameters: results.fold(0, |bits, (_, bit)| bits | 1 << bit),
    })
}
