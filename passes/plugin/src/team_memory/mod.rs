//! `omp-team-memory`: a home for the locals that clang takes off the stack.
//!
//! | A local that | lives in |
//! |---|---|
//! | no other thread can see, or that parallel regions only read | registers or the stack |
//! | the threads of a team share | shared memory |
//! | belongs to one thread, but may be shown to others | that thread's part of shared memory |
//! | does not fit the [stack](stack)'s budget | the same as if others saw it |
//! | does not fit the kernel's budget | the launch's scratch memory |

mod copies;
mod outside_drafts;
mod overlay;
mod stack;

pub use copies::merge_across_objects;
pub use outside_drafts::{hold_llvm_to_budget, keep_unseen_locals_on_stack};

use crate::team::{Frame, Home, Rewrite, Slot};
use ompforge_llvm::{Builder, Location, Op, Uses, Value, reachable};
use ompforge_openmp::{Draft, Effects, Globalized, Marker, Obstacle, Refusal, Region, Regions};
use std::collections::HashSet;

#[derive(Clone, Copy, PartialEq)]
pub enum Owner {
    Team,
    Thread,
}

pub fn place(rewrite: &mut Rewrite) -> Result<(), Refusal> {
    let (function, regions) = (rewrite.draft.function, rewrite.draft.regions());
    let mut shared =
        if rewrite.is_sequential() { Vec::new() } else { rewrite.draft.shared_objects(&regions) };
    let synchronizing = synchronizing_regions(&rewrite.draft, &regions);
    let is_shared: HashSet<Value> = shared.iter().copied().collect();
    let others = function.with_op(Op::Alloca).into_iter().filter(|object| !is_shared.contains(object));
    let mut of_threads: Vec<Value> =
        others.filter(|&object| must_leave_stack(&regions, &synchronizing, object)).collect();
    let leaving: HashSet<Value> = shared.iter().chain(&of_threads).copied().collect();
    for object in stack::overflow(&rewrite.draft, |object| leaving.contains(&object)) {
        let is_teams = Draft::is_team_object(object) && !rewrite.is_sequential();
        if is_teams { &mut shared } else { &mut of_threads }.push(object);
    }

    for group in overlay::groups(function, &shared, &regions) {
        let bytes = group.iter().filter_map(|object| object.allocated_bytes()).max();
        if let Some(bytes) = bytes {
            let others = if group.len() > 1 {
                format!(", used by {} variables in turn", group.len())
            } else {
                String::new()
            };
            rewrite.made(
                "OF300",
                first_use(group[0]),
                format!("team variable takes {bytes} bytes of team memory{others}"),
            );
        }
        move_to_slot(rewrite, &group, Owner::Team)?;
    }
    for object in of_threads {
        rewrite.made(
            "OF301",
            first_use(object),
            "local variable gets a place for each thread in team memory",
        );
        move_to_slot(rewrite, &[object], Owner::Thread)?;
    }
    // A length may have turned out to be constant.
    let (fixed, varying): (Vec<_>, Vec<_>) = function
        .with_op(Op::Alloca)
        .into_iter()
        .partition(|&object| object.operand(0).is_constant() && !accumulates(object));
    let top = function.prologue().position();
    fixed
        .into_iter()
        .filter(|object| object.block() != function.entry())
        .for_each(|object| object.move_before(top));
    if varying.is_empty() {
        let calls = |prefix| function.calls().into_iter().filter(move |call| call.calls(prefix));
        calls("llvm.stackrestore").for_each(Value::erase);
        calls("llvm.stacksave").for_each(|save| save.replace_and_erase(save.ty().undef()));
    }
    Ok(())
}

/// For an object that belongs to one thread.
fn must_leave_stack(regions: &Regions, synchronizing: &HashSet<Option<Region>>, object: Value) -> bool {
    let Some(bytes) = object.allocated_bytes() else {
        return object.has_tag(Globalized::TAG) || !ompforge_gpu::has_variable_length_arrays(object.module());
    };
    let uses = Uses::of(object);
    // Another thread can use an address only after the two have synchronized.
    let is_seen = |leak: &Value| {
        regions
            .place(*leak)
            .region
            .map_or(!synchronizing.is_empty(), |each| synchronizing.contains(&Some(each)))
    };
    if !object.has_tag(Globalized::TAG) {
        // clang leaves an SPMD region's variables on the stack, and those that only a nested region shares.
        let is_atomic = |write: &Value| write.has_op(Op::AtomicRMW) || write.has_op(Op::AtomicCmpXchg);
        let is_published = |escape: &&Value| {
            let place = escape.has_op(Op::Store).then(|| escape.operand(1).underlying_object());
            place.is_some_and(|place| {
                place.as_global().is_some() || place.is_argument() || Draft::is_team_object(place)
            })
        };
        return uses.writes.iter().any(is_atomic) || uses.escapes.iter().filter(is_published).any(is_seen);
    }
    // GPUs have no atomics on the stack, and reserve the largest stack for every thread that they can run.
    uses.accesses().any(Value::is_ordered)
        || (Draft::is_team_object(object) && bytes > 4096)
        || uses.calls.iter().chain(&uses.escapes).any(is_seen)
}

/// The regions in which threads synchronize. `None` stands for the sequential parts.
fn synchronizing_regions(draft: &Draft, regions: &Regions) -> HashSet<Option<Region>> {
    let synchronizes = |each: &Value| draft.program.effects(*each).contains(Effects::SYNCHRONIZES);
    draft
        .function
        .instructions()
        .into_iter()
        .filter(synchronizes)
        .map(|each| regions.place(each).region)
        .collect()
}

/// An instruction with a source line, for remarks.
fn first_use(object: Value) -> Value {
    let uses = Uses::of(object);
    uses.writes.iter().chain(&uses.calls).chain(&uses.reads).next().copied().unwrap_or(object)
}

/// Replaces allocas by one slot, which they share. Only a single one may vary in size.
pub fn move_to_slot(rewrite: &mut Rewrite, objects: &[Value], owner: Owner) -> Result<(), Refusal> {
    let sizes: Option<Vec<u64>> = objects.iter().map(|object| object.allocated_bytes()).collect();
    let (first, for_each_thread) = (objects[0], owner == Owner::Thread);
    if sizes.is_none() && accumulates(first) {
        return Err(Obstacle::Memory("it calls alloca in a loop; use an array of constant size").at(first));
    }
    let least_alignment = if for_each_thread { Globalized::ALIGNMENT } else { 1 };
    let slot = Slot {
        name: Some(first.name()).filter(|name| !name.is_empty()).unwrap_or_else(|| "local".into()),
        home: Home::Either,
        bytes: sizes.and_then(|sizes| sizes.into_iter().max()),
        alignment: objects.iter().map(|object| object.alignment()).fold(least_alignment, u32::max),
        for_each_thread,
        for_all_teams: false,
        location: (first.has_tag(Globalized::TAG) && first.allocated_bytes().is_some())
            .then(|| Location::of(first_use(first))),
    };
    if for_each_thread && slot.alignment > Globalized::ALIGNMENT {
        return Err(
            Obstacle::Memory("a thread's variable is aligned to more than 16 bytes; relax that").at(first)
        );
    }
    let b = if slot.bytes.is_some() { rewrite.draft.function.prologue() } else { Builder::after(first) };
    let size = b.mul(b.widen(first.operand(0)), b.i64(b.module().size_of(first.allocated_type())));
    let mut address = Frame::address(&b, rewrite.frame.add(&b, slot), size);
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
fn accumulates(object: Value) -> bool {
    let releases =
        |block: ompforge_llvm::Block| block.instructions().iter().any(|each| each.calls("llvm.stackrestore"));
    let next = |block: ompforge_llvm::Block| if releases(block) { Vec::new() } else { block.successors() };
    object.block() != object.function().entry()
        && reachable(next(object.block()), next).contains(&object.block())
}
