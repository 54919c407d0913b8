//! The arrays of pointers in which clang hands variables to the runtime.

use ompforge_llvm::{Op, Uses, Value};

/// The stores that fill a stack array of pointers for `reader` alone, in the order of its slots.
pub fn stores_into_list(list: Value, reader: Value) -> Option<Vec<Value>> {
    let module = reader.module();
    let (array, 0) = module.base_and_offset(list) else { return None };
    if !array.has_op(Op::Alloca) {
        return array.is_zero().then(Vec::new);
    }
    let uses = Uses::of(array);
    let mut stores = uses.writes.clone();
    let slot = |store: &Value| store.has_op(Op::Store).then(|| module.base_and_offset(store.operand(1)));
    stores.sort_by_key(|store| slot(store).map(|(_, offset)| offset));
    let in_order = (0..).zip(&stores).all(|(index, store)| slot(store) == Some((array, 8 * index)));
    let fresh = stores.iter().all(|store| store.block() == reader.block());
    (in_order && fresh && uses.calls == [reader] && uses.escapes.is_empty() && uses.reads.is_empty())
        .then_some(stores)
}
