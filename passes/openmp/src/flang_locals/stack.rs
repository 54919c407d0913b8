//! Locals of flang's that LLVM would leave in memory.

use ompforge_llvm::{Builder, Function, Op, Uses, Value, repeating};

/// flang leaves some where they are first needed. This moves those to the entry that a call creates at most once.
pub fn gather_locals(function: Function) {
    let entry = function.entry();
    let is_stray = |each: &Value| {
        each.has_op(Op::Alloca) && each.block() != entry && each.operand(0).as_int() == Some(1)
    };
    let strays = function.instructions_where(is_stray);
    if !strays.is_empty() {
        let in_loops = repeating(&function.blocks());
        let once = strays.into_iter().filter(|local| !in_loops.contains(&local.block()));
        once.for_each(|local| local.move_before(entry.first()));
    }
}

/// A number comes to the kernel in the bits of a pointer, and is stored as one. This stores it as an integer.
pub fn retype_numbers(function: Function) {
    for slot in function.with_op(Op::Alloca).into_iter().filter(|slot| slot.allocated_type().is_pointer()) {
        let uses = Uses::of(slot);
        if uses.reads.iter().any(|read| read.ty().is_pointer()) || slot.operand(0).as_int() != Some(1) {
            continue;
        }
        let word = function.module().int(64);
        for store in uses.writes.iter().filter(|each| each.has_op(Op::Store)) {
            let value = store.operand(0);
            if value.is_argument() && value.ty().is_pointer() {
                let b = Builder::before(*store);
                b.store(b.convert(value, word), store.operand(1));
                store.erase();
            }
        }
        let heir = Builder::before(slot).local(word, slot.alignment());
        slot.replace_and_erase(heir);
    }
}
