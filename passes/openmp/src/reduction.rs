//! Reductions: the runtime call, the private copies that it is handed, and how they are combined.
//!
//! The call returns 1 in the one thread whose copies then hold the total. That thread runs clang's
//! *final combination*, which folds them into the original variables.

use crate::program::tidied_copy;
use crate::runtime::stores_into_list;
use crate::{Draft, ElementLoop, Obstacle, Place, Refusal, Runtime};
use ompforge_llvm::{Block, Builder, Dominators, Function, IntPredicate, Op, Value, reachable};

pub struct Reduction {
    pub call: Value,
    pub place: Place,
    pub across_teams: bool,
    pub items: Vec<Item>,
    /// The blocks of the final combination.
    pub combination: Vec<Block>,
    /// Takes two lists of addresses, one for each item, and folds the second list into the first.
    pub combiner: Function,
    listing: Vec<Value>,
}

/// One variable or array section in a reduction clause.
#[derive(Clone, Copy)]
pub struct Item {
    /// The alloca of the private copy.
    pub object: Value,
    /// Its position in the combiner's lists.
    pub index: usize,
    /// `None` if the length is known only at run time.
    pub bytes: Option<u64>,
}

impl Item {
    pub fn is_array(&self) -> bool {
        self.has_computed_length() || self.object.allocated_type().element().is_some()
    }

    /// Whether clang did not know its length, even if the draft now does. The combiner then folds one element.
    pub fn has_computed_length(&self) -> bool {
        self.object.operand(0).as_int() != Some(1)
    }

    pub fn starts_at(&self, pointer: Value) -> bool {
        self.object.module().base_and_offset(pointer) == (self.object, 0)
    }

    /// The size of the private copy.
    pub fn size(&self, b: &Builder) -> Value {
        b.mul(b.widen(self.object.operand(0)), b.i64(b.module().size_of(self.object.allocated_type())))
    }
}

impl Reduction {
    pub fn all(draft: &Draft) -> Result<Vec<Reduction>, Refusal> {
        let (regions, dominators) = (draft.regions(), Dominators::of(draft.function));
        let read = |call: Value, across_teams: bool| {
            let listing = stores_into_list(list(call)?, call)?;
            let item = |(index, store): (usize, &Value)| -> Option<Item> {
                let (object, 0) = call.module().base_and_offset(store.operand(0)) else { return None };
                object.has_op(Op::Alloca).then(|| Item { object, index, bytes: object.allocated_bytes() })
            };
            let items: Vec<Item> = listing.iter().enumerate().map(item).collect::<Option<_>>()?;
            let (first, _) = outcomes(call)?;
            let inside = |block: &Block| dominators.block_dominates(first, *block);
            let combination = reachable([first], |block| block.successors().into_iter().filter(inside));
            let place = regions.place(call);
            let combiner = combiner_of(call).filter(|_| !across_teams || place.level == 1)?;
            Some(Reduction { call, place, across_teams, items, combination, combiner, listing })
        };
        let found = draft.runtime_calls().into_iter().filter_map(|(call, runtime)| {
            let Runtime::Reduce { across_teams } = runtime else { return None };
            Some(read(call, across_teams).ok_or_else(|| Obstacle::UnknownShape("a reduction").at(call)))
        });
        found.collect()
    }

    /// Whether a store only puts an item on the runtime's list.
    pub fn lists(&self, store: Value) -> bool {
        self.listing.contains(&store)
    }

    /// Removes the runtime call. `holds_total` says whether this thread runs the final combination.
    pub fn replace(&self, holds_total: Value) {
        self.listing.iter().for_each(|store| store.erase());
        self.call.replace_and_erase(Builder::before(self.call).narrow(holds_total));
    }

    fn copy_of_combiner(&self) -> Function {
        let copy = tidied_copy(self.combiner);
        copy.remove_flags(&["optnone", "noinline"]);
        copy.add_flags(&["alwaysinline"]);
        copy
    }

    /// A copy of the combiner that leaves these array items alone.
    pub fn combiner_without(&self, arrays: &[Item]) -> Option<Function> {
        let combiner = self.copy_of_combiner();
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
    pub fn element_combiner(&self, array: &Item) -> Option<Function> {
        let combiner = self.copy_of_combiner();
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
}

/// The combiner's loop over one item.
fn element_loop(combiner: Function, array: &Item) -> Option<ElementLoop> {
    let (module, list) = (combiner.module(), combiner.parameters()[0]);
    ElementLoop::all(combiner, &Dominators::of(combiner)).into_iter().find(|each| {
        let (first, _) = module.base_and_offset(each.start(each.target));
        first.has_op(Op::Load) && module.base_and_offset(first.operand(0)) == (list, 8 * array.index as i64)
    })
}

fn list_position(reduce: Value) -> usize {
    if Runtime::of(reduce) == Some(Runtime::Reduce { across_teams: true }) { 4 } else { 2 }
}

fn list(reduce: Value) -> Option<Value> {
    reduce.arguments().get(list_position(reduce)).copied()
}

pub(crate) fn lists_item(store: Value, reduce: Value) -> bool {
    store.has_op(Op::Store)
        && Some(store.operand(1).underlying_object()) == list(reduce).map(Value::underlying_object)
}

/// clang hands the runtime only a helper that shuffles, and then calls the combiner on two lists.
pub fn combiner_of(reduce: Value) -> Option<Function> {
    let (shuffle, module) =
        (reduce.arguments().get(list_position(reduce) + 1)?.as_function()?, reduce.module());
    let callees = shuffle.calls().into_iter().filter_map(Value::callee);
    let own = callees.filter(|callee| !callee.is_intrinsic() && !Runtime::owns(*callee));
    let [combiner] = own.collect::<Vec<_>>()[..] else { return None };
    let takes_lists = combiner.ty() == module.void().function(&[module.pointer(0); 2]);
    (takes_lists && combiner.has_final_body()).then_some(combiner)
}

/// The first block of the final combination, and the block where all threads meet again.
pub(crate) fn outcomes(reduce: Value) -> Option<(Block, Block)> {
    let [test] = reduce.users()[..] else { return None };
    let is_one = test.int_predicate() == Some(IntPredicate::EQ) && test.operand(1).as_int() == Some(1);
    let [combine, done] = reduce.block().successors()[..] else { return None };
    let branches = reduce.block().terminator().condition() == Some(test) && combine.predecessors().len() == 1;
    (is_one && branches).then_some((combine, done))
}
