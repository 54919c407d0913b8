//! Moves locals off the stack, into slots of team memory.

use super::{Frame, Rewrite};
use ompforge_abi::ALLOCATION_ALIGNMENT;
use ompforge_llvm::{Block, Builder, Location, Uses, Value, reachable};
use ompforge_openmp::{Globalized, Marker, Obstacle, Refusal};
use ompforge_plan::facts::{Home, Owner, Slot};

/// An instruction with a source line, for remarks.
pub fn first_use(object: Value) -> Value {
    let uses = Uses::of(object);
    uses.writes.iter().chain(&uses.calls).chain(&uses.reads).next().copied().unwrap_or(object)
}

/// Replaces allocas by one slot, which they share. Only a single one may vary in size.
pub fn move_to_slot(
    rewrite: &mut Rewrite,
    objects: &[Value],
    owner: Owner,
    home: Home,
) -> Result<(), Refusal> {
    let sizes: Option<Vec<u64>> = objects.iter().map(|object| object.allocated_bytes()).collect();
    let (first, for_each_thread) = (objects[0], owner == Owner::Thread);
    if sizes.is_none() && accumulates(first) {
        return Err(Obstacle::Memory("it calls alloca in a loop; use an array of constant size").at(first));
    }
    let least_alignment = if for_each_thread { ALLOCATION_ALIGNMENT } else { 1 };
    let slot = Slot {
        home,
        bytes: sizes.and_then(|sizes| sizes.into_iter().max()),
        alignment: objects.iter().map(|object| object.alignment()).fold(least_alignment, u32::max),
        owner,
    };
    if for_each_thread && slot.alignment > ALLOCATION_ALIGNMENT {
        return Err(
            Obstacle::Memory("a thread's variable is aligned to more than 16 bytes; relax that").at(first)
        );
    }
    let b = if slot.bytes.is_some() { rewrite.function.prologue() } else { Builder::after(first) };
    let size = b.mul(b.widen(first.operand(0)), b.i64(b.module().size_of(first.allocated_type())));
    let name = Some(first.name()).filter(|name| !name.is_empty()).unwrap_or_else(|| "local".into());
    let mut address = Frame::address(&b, rewrite.frame.add(&b, &name, slot), size);
    if first.has_tag(Globalized::TAG) && first.allocated_bytes().is_some() {
        rewrite.frame.note_declaration(Location::of(first_use(first)));
    }
    if for_each_thread {
        address = b.offset(address, b.mul(b.widen(Marker::Thread.get(&b)), Frame::thread_stride(&b, size)));
    }
    for &object in objects {
        let uses = Uses::of(object);
        if objects.len() > 1 {
            // Accesses of different types now touch the same memory.
            uses.accesses().for_each(|access| {
                ["tbaa", "tbaa.struct"].into_iter().for_each(|tag| access.set_tag(tag, false))
            });
        }
        uses.lifetime_markers.into_iter().for_each(Value::erase);
        if !object.relocate(address) {
            let why = "a shared variable is passed as a stack object; pass a pointer to it instead";
            return Err(Obstacle::Memory(why).at(first_use(object)));
        }
        object.erase();
    }
    Ok(())
}

/// Whether an alloca can run again while its earlier memory is still in use.
pub fn accumulates(object: Value) -> bool {
    let releases =
        |block: Block| block.instructions().iter().any(|each| each.callee_starts_with("llvm.stackrestore"));
    let next = |block: Block| if releases(block) { Vec::new() } else { block.successors() };
    object.block() != object.function().entry()
        && reachable(next(object.block()), next).contains(&object.block())
}
