//! Copies of a reduction's combiner, cut down to what one strategy folds.

use crate::tidy::tidied_copy;
use crate::{ElementLoop, Item, Reduction};
use ompforge_llvm::{Builder, Dominators, Function, Op, Value};

fn copy_of_combiner(reduction: &Reduction) -> Function {
    let copy = tidied_copy(reduction.combiner);
    copy.remove_flags(&["optnone", "noinline"]);
    copy.add_flags(&["alwaysinline"]);
    copy
}

/// A copy of the combiner that leaves these array items alone.
pub fn combiner_without(reduction: &Reduction, arrays: &[Item]) -> Option<Function> {
    let combiner = copy_of_combiner(reduction);
    let loops: Option<Vec<_>> = arrays.iter().map(|item| element_loop(combiner, item)).collect();
    let Some(loops) = loops else {
        combiner.erase();
        return None;
    };
    loops.iter().for_each(|each| _ = each.skip());
    combiner.remove_unreachable_blocks();
    Some(combiner)
}

/// A function that folds the element at its second address into the one at its first.
pub(crate) fn element_combiner(reduction: &Reduction, array: &Item) -> Option<Function> {
    let combiner = copy_of_combiner(reduction);
    let is_slot = |each: &Value| each.strip(&[Op::AddrSpaceCast]).has_op(Op::Alloca);
    combiner
        .entry()
        .instructions()
        .into_iter()
        .find(|each| !is_slot(each))
        .expect("a terminator")
        .split_before();
    if let Some(ElementLoop { shape, target, source: Some(source) }) = element_loop(combiner, array) {
        let [to, from] = combiner.parameters()[..] else { unreachable!("checked by combiner_of") };
        target.replace_and_erase(to);
        source.replace_and_erase(from);
        Builder::before(shape.latch.terminator()).return_if(combiner.module().int(1).constant(1), |_| {});
        let entry = combiner.entry();
        entry.redirect(entry.successors()[0], shape.header);
        combiner.remove_unreachable_blocks();
        if combiner.verify().is_ok() {
            combiner.run_passes("simplifycfg,dce");
            return Some(combiner);
        }
    }
    combiner.erase();
    None
}

/// The combiner's loop over one item.
fn element_loop(combiner: Function, array: &Item) -> Option<ElementLoop> {
    let (module, list) = (combiner.module(), combiner.parameters()[0]);
    ElementLoop::all(combiner, &Dominators::of(combiner)).into_iter().find(|each| {
        let (first, _) = module.base_and_offset(each.start(each.target));
        first.has_op(Op::Load) && module.base_and_offset(first.operand(0)) == (list, 8 * array.index as i64)
    })
}
