//! `omp_alloc` with the allocator of a contention group, a team or a thread, for which the stock runtime has no memory.
//!
//! ```text
//! p = omp_alloc(n, omp_pteam_mem_alloc);    =>    char slot[16384];  p = n <= 16384 ? slot : heap(n);
//! omp_free(p, omp_pteam_mem_alloc);               if (p != slot) release(p);
//! ```
//!
//! Such memory ends with the kernel at the latest, so a local can hold it if the call cannot come again before its
//! release. The fall-back of these allocators is the default one.

use super::Draft;
use crate::{Globalized, Library, Regions, runtime};
use ompforge_abi::{ALLOCATION_ALIGNMENT, HeapCall, Lowering, allocator};
use ompforge_llvm::{Block, Builder, CAPABILITIES, IntPredicate, Op, Uses, Value, reachable};

/// Returns whether the draft changed.
pub fn place_allocations(draft: &mut Draft, regions: &Regions) -> bool {
    let calls = |kind| draft.function.instructions_where(|&each| is_heap(each, kind));
    let (takes, releases) = (calls(HeapCall::Take), calls(HeapCall::Release));
    let changed = !(takes.is_empty() && releases.is_empty());
    let planned: Vec<_> = takes
        .into_iter()
        .map(|take| (take, regions.is_sequential(take), room(draft, take, regions)))
        .collect();

    let mut slots = Vec::new();
    for (take, is_teams, room) in planned {
        let b = Builder::before(take);
        let Some(bytes) = room else {
            take.replace_and_erase(from_heap(&b, take));
            continue;
        };
        let object = b.local(b.module().int(8).array(bytes), ALLOCATION_ALIGNMENT);
        object.set_tag(Globalized::TAG, true);
        if is_teams {
            draft.give_to_team(object);
        }
        let (slot, size) = (Builder::after(object).generic(object), take.operand(0));
        let rest = if size.is_constant() { "" } else { ", and from the heap if it needs more" };
        let owner = if is_teams { "team" } else { "thread" };
        draft.made(
            "OF304",
            take,
            format!("omp_alloc takes up to {bytes} bytes from the {owner}'s own memory{rest}"),
        );
        // A size of zero wraps, and must give no memory.
        let fits = b.ult(b.sub(size, b.i64(1)), b.i64(bytes));
        let [memory] =
            if size.is_constant() { [slot] } else { b.if_else(fits, |_| [slot], |b| [from_heap(b, take)]) };
        take.replace_and_erase(memory);
        slots.push(slot);
    }
    for release in releases {
        let (b, memory) = (Builder::before(release), release.operand(0));
        if !slots.contains(&memory) {
            let is_heaps = slots.iter().fold(b.bool(true), |others, &slot| b.and(others, b.ne(memory, slot)));
            b.if_then(is_heaps, |b| to_heap(b, release));
        }
        release.erase();
    }
    changed
}

fn is_heap(call: Value, kind: HeapCall) -> bool {
    runtime::lowering(call) == Some(Lowering::Heap(kind))
}

/// The size of the local that can serve a call.
fn room(draft: &Draft, take: Value, regions: &Regions) -> Option<u64> {
    let (memory, is_teams) = (&draft.card.memory, regions.is_sequential(take));
    let handle = take.operand(1).as_int().filter(|handle| allocator::LOCAL.contains(handle))?;
    let bytes = match take.operand(0).as_int() {
        Some(size) => {
            u64::try_from(size).ok().filter(|size| (1..=memory.most_allocation_bytes).contains(size))?
        }
        None if is_teams => memory.team_allocation_bytes,
        None => memory.thread_allocation_bytes,
    };
    // A thread's local is of no use to others after its region.
    let has_one_owner = is_teams || handle == allocator::THREAD || stays_in_thread(take);
    (has_one_owner && !may_repeat_before_release(take)).then_some(bytes)
}

fn stays_in_thread(take: Value) -> bool {
    let uses = Uses::of(take);
    uses.escapes.is_empty()
        && uses.calls.iter().all(|&call| is_heap(call, HeapCall::Release) || Library::of(call).is_some())
}

fn may_repeat_before_release(take: Value) -> bool {
    let releases = |block: Block| {
        let frees = |user: &Value| is_heap(*user, HeapCall::Release) && user.block() == block;
        take.users().iter().any(frees)
    };
    let next = |block: Block| {
        let mut successors = if releases(block) { Vec::new() } else { block.successors() };
        // A call that failed has nothing to release.
        let test =
            block.terminator().condition().filter(|test| test.has_op(Op::ICmp) && !successors.is_empty());
        if let Some(test) = test.filter(|test| test.operand(0) == take && test.operand(1).is_zero()) {
            match test.int_predicate() {
                Some(IntPredicate::EQ) => _ = successors.remove(0),
                Some(IntPredicate::NE) => _ = successors.remove(1),
                _ => {}
            }
        }
        successors
    };
    reachable(next(take.block()), next).contains(&take.block())
}

fn from_heap(b: &Builder, take: Value) -> Value {
    let (module, size) = (b.module(), take.operand(0));
    let allocate = |b: &Builder| match CAPABILITIES.has_device_allocators {
        true => [b.call(runtime::real_callee(take), &[size, heap_handle(b, take.operand(1))])],
        false => [b.call(module.declare("malloc", take.ty().function(&[size.ty()]), &["nounwind"]), &[size])],
    };
    b.if_else(b.is_zero(size), |_| [take.ty().zero()], allocate)[0]
}

fn to_heap(b: &Builder, release: Value) {
    let (module, memory) = (b.module(), release.operand(0));
    match CAPABILITIES.has_device_allocators {
        true => b.call(runtime::real_callee(release), &[memory, heap_handle(b, release.operand(1))]),
        false => {
            b.call(module.declare("free", module.void().function(&[memory.ty()]), &["nounwind"]), &[memory])
        }
    };
}

/// The default allocator, for any predefined one. A handle of zero stands for that too.
fn heap_handle(b: &Builder, handle: Value) -> Value {
    b.select(b.ule(handle, b.i64(*allocator::LOCAL.end() as u64)), b.i64(allocator::DEFAULT), handle)
}
