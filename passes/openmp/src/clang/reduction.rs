//! Reductions: the runtime call, the private copies that it is handed, and how they are combined.
//!
//! The call returns 1 in the one thread whose copies then hold the total. That thread runs clang's
//! *final combination*, which folds them into the original variables.

use super::lists::stores_into_list;
use crate::{Marker, Obstacle, Place, Refusal, Regions, runtime};
use ompforge_abi::Lowering;
use ompforge_llvm::{Block, Builder, Dominators, Function, IntPredicate, Op, Value, reachable};
use ompforge_plan::facts;
use std::collections::HashSet;

const ENCLOSURE: &str = "ompforge.enclosure";

pub struct Reduction {
    pub call: Value,
    pub place: Place,
    pub across_teams: bool,
    pub items: Vec<Item>,
    /// The blocks of the final combination.
    pub combination: Vec<Block>,
    in_combination: HashSet<Block>,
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

    pub(crate) fn facts(&self) -> facts::Item {
        let element_bytes = self.object.allocated_type().element().map(|ty| self.object.module().size_of(ty));
        facts::Item { bytes: self.bytes, element_bytes, has_computed_length: self.has_computed_length() }
    }

    /// The size of the private copy.
    pub fn size(&self, b: &Builder) -> Value {
        b.mul(b.widen(self.object.operand(0)), b.i64(b.module().size_of(self.object.allocated_type())))
    }
}

impl Reduction {
    pub(crate) fn all(
        calls: &[(Value, Lowering)],
        regions: &Regions,
        dominators: &Dominators,
    ) -> Result<Vec<Reduction>, Refusal> {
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
            let in_combination = combination.iter().copied().collect();
            Some(Reduction {
                call,
                place,
                across_teams,
                items,
                combination,
                in_combination,
                combiner,
                listing,
            })
        };
        let found = calls.iter().filter_map(|&(call, lowering)| {
            let Lowering::Reduce { across_teams } = lowering else { return None };
            Some(read(call, across_teams).ok_or_else(|| Obstacle::unknown_shape("a reduction").at(call)))
        });
        found.collect()
    }

    /// Whether a store only puts this item on the runtime's list.
    pub fn lists(&self, item: &Item, store: Value) -> bool {
        self.listing(item) == store
    }

    pub(crate) fn listing(&self, item: &Item) -> Value {
        self.listing[item.index]
    }

    /// In a draft, for whoever reads it next.
    pub(crate) fn set_combiner(&self, combiner: Function) {
        self.call.set_operand(list_position(self.call) + 1, combiner.value());
    }

    /// Whether a value is an instruction of the final combination.
    pub fn combines(&self, value: Value) -> bool {
        value.is_instruction() && self.in_combination.contains(&value.block())
    }

    pub(crate) fn facts(&self) -> facts::Reduction {
        facts::Reduction {
            across_teams: self.across_teams,
            items: self.items.iter().map(Item::facts).collect(),
        }
    }

    /// Removes the runtime call. `holds_total` says whether this thread runs the final combination.
    pub fn replace(&self, holds_total: Value) {
        self.listing.iter().for_each(|store| store.erase());
        self.call.replace_and_erase(Builder::before(self.call).narrow(holds_total));
    }
}

fn list_position(reduce: Value) -> usize {
    let across_teams = runtime::lowering(reduce) == Some(Lowering::Reduce { across_teams: true });
    if across_teams { runtime::ABI.list_across_teams } else { 2 }
}

fn list(reduce: Value) -> Option<Value> {
    reduce.arguments().get(list_position(reduce)).copied()
}

fn lists_item(store: Value, reduce: Value) -> bool {
    store.has_op(Op::Store)
        && Some(store.operand(1).underlying_object()) == list(reduce).map(Value::underlying_object)
}

/// clang hands the runtime only a helper that shuffles, and then calls the combiner on two lists. A draft may
/// have put the combiner in its place.
pub fn combiner_of(reduce: Value) -> Option<Function> {
    let (shuffle, module) =
        (reduce.arguments().get(list_position(reduce) + 1)?.as_function()?, reduce.module());
    let takes_lists = |function: Function| function.ty() == module.void().function(&[module.pointer(0); 2]);
    if takes_lists(shuffle) {
        return Some(shuffle);
    }
    let callees = shuffle.calls().into_iter().filter_map(Value::callee);
    let own = callees.filter(|callee| !callee.is_intrinsic() && !runtime::owns(*callee));
    let [combiner] = own.collect::<Vec<_>>()[..] else { return None };
    (takes_lists(combiner) && combiner.has_final_body()).then_some(combiner)
}

/// The first block of the final combination, and the block where all threads meet again.
fn outcomes(reduce: Value) -> Option<(Block, Block)> {
    let [test] = reduce.users()[..] else { return None };
    let is_one = test.int_predicate() == Some(IntPredicate::EQ) && test.operand(1).as_int() == Some(1);
    let [combine, done] = reduce.block().successors()[..] else { return None };
    let branches = reduce.block().terminator().condition() == Some(test) && combine.predecessors().len() == 1;
    (is_one && branches).then_some((combine, done))
}

/// The whole team works on a reduction across teams, up to the end of the final combination.
pub fn enclose_in_region(reduce: Value) {
    if let Some((_, done)) = outcomes(reduce) {
        // The stores that list the items go in with the call, but nothing that lies between them.
        let earlier = reduce.block().instructions().into_iter().take_while(|&each| each != reduce);
        let listing: Vec<Value> = earlier.filter(|&each| lists_item(each, reduce)).collect();
        listing.iter().for_each(|store| store.move_before(reduce));
        let b = Builder::before(listing.first().copied().unwrap_or(reduce));
        Marker::Enter.call(&b, &[Marker::Size.get(&b)]).set_tag(ENCLOSURE, true);
        Marker::Leave.get(&Builder::before(done.first_after_phis())).set_tag(ENCLOSURE, true);
    }
}

/// Whether a marker belongs to such a region, and not to one of the program's.
pub fn is_enclosure(marker: Value) -> bool {
    marker.has_tag(ENCLOSURE)
}
