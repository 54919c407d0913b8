//! flang lists an array in a reduction by its descriptor, and fills and folds it in nests over its subscripts.
//!
//! On a GPU it takes only arrays of constant shape, whose copies are on the stack. So the list can hold the
//! copy itself, and each nest can be one [`crate::ElementLoop`].

use super::nest::Nest;
use crate::tidy::tidied_copy;
use crate::{Item, Obstacle, Reduction, Refusal, Regions, runtime, team_object};
use ompforge_llvm::{Builder, Dominators, Function, Op, Type, Uses, Value};

/// On the store that lists a copy in its descriptor's stead.
const UNWRAPPED: &str = "ompforge.unwrapped";

fn reductions(function: Function, dominators: &Dominators) -> Result<Vec<Reduction>, Refusal> {
    Reduction::all(&runtime::calls_in(function), &Regions::of(function), dominators)
}

fn is_descriptor(ty: Type) -> bool {
    !ty.is_named_structure() && ty.fields().len() >= 7 && ty.fields()[0].is_pointer()
}

/// Lists what each descriptor points to, which simplification then shows. Returns whether there was any.
pub fn unwrap_descriptors(function: Function) -> bool {
    let mut found = false;
    for reduction in reductions(function, &Dominators::of(function)).unwrap_or_default() {
        for item in reduction.items.iter().filter(|item| is_descriptor(item.object.allocated_type())) {
            let store = reduction.listing(item);
            store.set_operand(0, Builder::before(store).load(store.operand(0).ty(), store.operand(0)));
            store.set_tag(UNWRAPPED, true);
            found = true;
        }
    }
    found
}

struct Array {
    copy: Value,
    bytes: u64,
    fill: Option<Nest>,
    fold: Nest,
    /// Under `simd`, flang folds a copy for the lanes into the original, in every thread at once.
    of_lanes: Option<Nest>,
}

pub fn walk_elements(function: Function) -> Result<(), Refusal> {
    let (dominators, mut arrays) = (Dominators::of(function), Vec::new());
    for reduction in reductions(function, &dominators)? {
        let unknown = || Obstacle::unknown_shape("an array reduction").at(reduction.call);
        let items = reduction.items.iter().filter(|item| reduction.listing(item).has_tag(UNWRAPPED));
        let items: Vec<Item> = items.copied().collect();
        for item in &items {
            arrays.push(Array::read(&reduction, item, &dominators).ok_or_else(unknown)?);
        }
        if !items.is_empty() {
            reduction.set_combiner(combiner_for_copies(&reduction, &items).ok_or_else(unknown)?);
        }
    }
    for Array { copy, bytes, fill, fold, of_lanes } in &arrays {
        if let Some(of_lanes) = of_lanes {
            let b = of_lanes.skip();
            of_lanes.build(&b, [b.generic(*copy), of_lanes.arrays[1]], *bytes);
        }
        if let Some(fill) = fill {
            let b = fill.skip();
            fill.build(&b, [b.generic(*copy)], *bytes);
        }
        let b = fold.skip();
        fold.build(&b, [fold.arrays[0], b.generic(*copy)], *bytes);
    }
    arrays.iter().for_each(Array::make_flat);
    Ok(())
}

impl Array {
    fn read(reduction: &Reduction, item: &Item, dominators: &Dominators) -> Option<Array> {
        let (copy, uses) = (item.object, Uses::of(item.object));
        let is_copy = |start: Value| start.strip(&[Op::AddrSpaceCast]) == copy;
        let combination = reduction.combination.iter().flat_map(|block| block.instructions());
        let mut folds = combination.filter_map(|each| Nest::around(each, dominators));
        let fold =
            folds.find(|nest| matches!(nest.arrays[..], [_, from] if is_copy(from) && nest.keeps_step))?;
        let fill = uses.writes.iter().filter_map(|&each| Nest::around(each, dominators)).find(|nest| {
            matches!(nest.arrays[..], [only] if is_copy(only))
                && uses.accesses().all(|each| nest.precedes(each, dominators))
        });
        // No program can name the original between its copy's start and the reduction.
        let original = Uses::of(fold.arrays[0].underlying_object());
        let is_between = |write: &&Value| {
            fill.as_ref().is_some_and(|fill| fill.precedes(**write, dominators))
                && !reduction.combination.contains(&write.block())
        };
        let mut nests =
            original.writes.iter().filter(is_between).filter_map(|&each| Nest::around(each, dominators));
        let of_lanes = nests.find(|nest| {
            let from_local =
                matches!(nest.arrays[..], [_, from] if from.underlying_object().has_op(Op::Alloca));
            from_local
                && nest.keeps_step
                && nest.arrays[0] == fold.arrays[0]
                && nest.precedes(reduction.call, dominators)
        });
        Some(Array { of_lanes, copy, bytes: item.bytes.filter(|&bytes| bytes > 0)?, fill, fold })
    }

    /// The plan counts an array's elements by its type.
    fn make_flat(&self) {
        let (copy, element) = (self.copy, self.fold.element());
        let length = self.bytes / copy.module().size_of(element);
        let flat = Builder::before(copy).local(element.array(length), copy.alignment());
        team_object::inherit(flat, copy);
        copy.replace_and_erase(flat);
    }
}

/// A combiner for lists that hold these items' copies.
fn combiner_for_copies(reduction: &Reduction, items: &[Item]) -> Option<Function> {
    let combiner = tidied_copy(reduction.combiner);
    let (module, dominators, lists) = (combiner.module(), Dominators::of(combiner), combiner.parameters());
    let loaded_from = |value: Value| value.has_op(Op::Load).then(|| module.base_and_offset(value.operand(0)));
    let place_in_list = |&start: &Value| loaded_from(loaded_from(start)?.0);
    let nests: Vec<Nest> =
        combiner.with_op(Op::Store).into_iter().filter_map(|each| Nest::around(each, &dominators)).collect();
    for item in items {
        let places = [0, 1].map(|list| (lists[list], 8 * item.index as i64));
        let fold = nests.iter().find(|nest| nest.arrays.iter().map(place_in_list).eq(places.map(Some)))?;
        let b = fold.skip();
        let copies =
            places.map(|(list, offset)| b.load(module.pointer(0), b.offset(list, b.i64(offset as u64))));
        fold.build(&b, copies, item.bytes?);
    }
    combiner.remove_unreachable_blocks();
    combiner.run_passes("instsimplify,adce");
    Some(combiner)
}
