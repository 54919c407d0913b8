//! Copies of a reduction's combiner, cut down to what one strategy folds.

use crate::tidy::tidied_copy;
use crate::{ElementLoop, Item, Program, Reduction};
use ompforge_llvm::{Builder, Dominators, Function, Op, Uses, Value, reachable};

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

/// Whether an element combiner and its callees touch nothing but the two elements, and keep their addresses to themselves.
pub(crate) fn combines_values(combiner: Function, program: &Program) -> bool {
    const MOST_CALLS: usize = 16;
    let whole = combiner.duplicate();
    let can_open = |call: &Value| call.callee().is_some_and(|callee| program.can_inline(callee));
    for _ in 0..MOST_CALLS {
        let Some(call) = whole.calls().into_iter().find(can_open) else { break };
        program.inline(call);
    }
    whole.run_passes("sroa");
    let objects = whole.parameters().into_iter().chain(whole.with_op(Op::Alloca));
    let uses: Vec<Uses> = objects.map(Uses::of).collect();
    let is_own = |address: Value| {
        let inputs = |each: Value| each.operands().into_iter().filter(|input| input.ty().is_pointer());
        let sources =
            reachable([address], |each| each.is_instruction().then(|| inputs(each)).into_iter().flatten());
        sources.iter().all(|source| uses.iter().any(|object| object.derived.contains(source)))
    };
    let is_plain = |each: Value| match each.address() {
        Some(address) => is_own(address),
        None if each.is_memory_intrinsic() => {
            each.arguments().into_iter().filter(|it| it.ty().is_pointer()).all(is_own)
        }
        None => program.effects(each).is_empty(),
    };
    let holds = uses.iter().all(Uses::is_complete) && whole.instructions().into_iter().all(is_plain);
    whole.erase();
    holds
}

/// The combiner's loop over one item.
fn element_loop(combiner: Function, array: &Item) -> Option<ElementLoop> {
    let (module, list) = (combiner.module(), combiner.parameters()[0]);
    ElementLoop::all(combiner, &Dominators::of(combiner)).into_iter().find(|each| {
        let (first, _) = module.base_and_offset(each.start(each.target));
        first.has_op(Op::Load) && module.base_and_offset(first.operand(0)) == (list, 8 * array.index as i64)
    })
}
