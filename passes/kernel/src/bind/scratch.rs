//! Lays out, at the start of a launch, the slots that live in its scratch memory.
//!
//! The memory has a fixed size, so large slots mean fewer threads in a team and fewer teams at a
//! time. Where the program named its teams, they all run, each waiting for its part to be free.

use super::helpers::{Helpers, Layout};
use super::teams::Teams;
use crate::team::{Frame, Rewrite, ScratchMemory, Share};
use ompforge_abi::ALLOCATION_ALIGNMENT;
use ompforge_abi::host::STOCK_MOST_TEAMS;
use ompforge_llvm::{Block, Builder, Dominators, Value};
use ompforge_openmp::{LaunchCounter, Marker, Obstacle, Refusal, of_arguments_alone};
use ompforge_plan::facts::{Home, Owner, Slot};
use ompforge_plan::plan::{Binding, Scratch};
use std::collections::{HashMap, HashSet};

const MOST_BYTES_OF_ALL_SHARES: u64 = 1 << 30;

struct Part {
    slot: usize,
    bytes: Value,
    owner: Owner,
}

/// Returns each slot's address, having cut `teams` down to what fits.
pub fn place(
    rewrite: &mut Rewrite,
    binding: &Binding,
    b: &Builder,
    teams: &mut Teams,
    helpers: Option<Helpers>,
) -> Result<HashMap<usize, Value>, Refusal> {
    let Some(scratch @ Scratch { capacity, most_bytes, .. }) = binding.scratch else {
        return Ok(HashMap::new());
    };
    let function = b.position().function();
    let in_scratch =
        |call: &Value| Marker::Memory.is(*call) && binding.slots[Frame::slot_of(*call)].home == Home::Scratch;
    let uses: Vec<Value> = function.instructions_where(in_scratch);
    let (mut parts, mut seen, dominators) = (Vec::new(), HashSet::new(), Dominators::of(function));
    for &call in uses.iter().filter(|&&call| seen.insert(Frame::slot_of(call))) {
        let slot = Frame::slot_of(call);
        let bytes = size_of(b, &binding.slots[slot], call, &dominators)?;
        if let Some(location) = rewrite.frame.declaration(slot) {
            let text =
                "variable is too large for shared memory and lives in global memory; shrink it for speed";
            rewrite.missed_at("OF302", location, text);
        }
        // The length is garbage if the array is never reached, and sums of it must not wrap.
        let bytes = Frame::thread_stride(b, b.umin(bytes, b.i64(2 * most_bytes)));
        parts.push(Part { slot, bytes, owner: binding.slots[slot].owner });
    }

    let (share, may_not_fit) = (share(binding, most_bytes, &uses)?, capacity == most_bytes);
    let message = ScratchMemory::shortage(capacity, share);
    let capacity = ScratchMemory::capacity(b, capacity, share, teams.count);
    let left_out = if may_not_fit { leave_out_largest(b, &mut parts, capacity) } else { HashMap::new() };
    let total = |for_each_thread: bool| {
        let chosen = parts.iter().filter(|part| (part.owner == Owner::Thread) == for_each_thread);
        chosen.fold(b.i64(0), |sum, part| b.add(sum, part.bytes))
    };
    let (for_team, for_thread, one) = (total(false), total(true), b.i64(1));
    let threads = b.udiv(b.saturating_sub(capacity, for_team), b.umax(for_thread, one));
    teams.set_size(b, b.narrow(b.umin(b.widen(teams.size), b.umax(threads, one))));

    let team_bytes = b.add(for_team, b.mul(for_thread, b.widen(teams.size)));
    let at_once = b.narrow(b.umax(b.udiv(capacity, b.umax(team_bytes, one)), one));
    if scratch.may_drop_teams.is_some() {
        teams.set_count(b, b.umin(teams.count, at_once));
    }
    let mut next = rewrite.scratch.part(b, scratch.offset, share, teams.count);
    let starts = parts.iter().map(|part| {
        let bytes =
            if part.owner == Owner::Thread { b.mul(part.bytes, b.widen(teams.size)) } else { part.bytes };
        let end = b.offset(next, bytes);
        (part.slot, (std::mem::replace(&mut next, end), part.bytes))
    });
    let layout = Layout { slots: starts.collect(), team_bytes };
    helpers.inspect(|helpers| helpers.split_off(rewrite, b, &layout, teams));
    let place = if scratch.may_drop_teams.is_some() {
        teams.team
    } else {
        wait_for_place(rewrite, b, teams, at_once)
    };

    for (call, &too_large) in
        uses.into_iter().filter_map(|call| Some((call, left_out.get(&Frame::slot_of(call))?)))
    {
        Builder::before(call).if_then(too_large, |b| rewrite.target.stop(b, &message));
    }
    let addresses = parts.iter().map(|part| {
        let (first, _) = layout.slots[&part.slot];
        (
            part.slot,
            if part.owner == Owner::Launch {
                first
            } else {
                b.offset(first, b.mul(b.widen(place), team_bytes))
            },
        )
    });
    Ok(addresses.collect())
}

/// What is set aside for each team. Where that is allocated for each block, the sum must stay within reason.
fn share(binding: &Binding, most_bytes: u64, uses: &[Value]) -> Result<Share, Refusal> {
    let alignment = ALLOCATION_ALIGNMENT.into();
    let Some(&first) = uses.first().filter(|_| ScratchMemory::GROWS_WITH_TEAMS) else {
        return Ok(Share { bytes: 0, alignment });
    };
    let named = binding.configuration.max_teams;
    let room = MOST_BYTES_OF_ALL_SHARES / if named > 0 { named as u64 } else { STOCK_MOST_TEAMS };
    let slots = binding.slots.iter().filter(|slot| slot.home == Home::Scratch);
    let copies = |slot: &Slot| if slot.owner == Owner::Thread { binding.threads.into() } else { 1 };
    let sizes = slots.map(|slot| Some(slot.bytes?.next_multiple_of(alignment).saturating_mul(copies(slot))));
    match sizes.sum::<Option<u64>>() {
        Some(bytes) if bytes <= room && named >= 0 => Ok(Share { bytes, alignment }),
        Some(_) => {
            let why = "this LLVM's runtime would allocate its large variables for too many teams; \
                       name fewer in a constant num_teams clause";
            Err(Obstacle::Memory(why).at(first))
        }
        // Stock code has nowhere near as much for an array of run-time length.
        None => Ok(Share { bytes: room.min(most_bytes) / alignment * alignment, alignment }),
    }
}

/// Gives no memory to the parts that do not fit beside the smaller ones, since the length of an array
/// that is never reached is garbage. Returns, for each slot, whether that happened.
fn leave_out_largest(b: &Builder, parts: &mut [Part], capacity: Value) -> HashMap<usize, Value> {
    let sizes: Vec<Value> = parts.iter().map(|part| part.bytes).collect();
    let left_out = parts.iter_mut().map(|part| {
        let up_to_this = sizes.iter().map(|&other| b.select(b.ule(other, part.bytes), other, b.i64(0)));
        let too_large = b.ult(capacity, up_to_this.fold(b.i64(0), |sum, bytes| b.add(sum, bytes)));
        part.bytes = b.select(too_large, b.i64(0), part.bytes);
        (part.slot, too_large)
    });
    left_out.collect()
}

/// False if the kernel's arguments alone steer it away from `block`.
fn may_reach(b: &Builder, block: Block, dominators: &Dominators) -> Value {
    let on_the_way =
        block.function().blocks().into_iter().filter(|&each| dominators.block_dominates(each, block));
    let choices = on_the_way.filter_map(|arm| {
        let [from] = arm.predecessors()[..] else { return None };
        let condition = b.freeze(of_arguments_alone(from.terminator().condition()?)?.build(b));
        Some(if from.successors()[0] == arm { condition } else { b.not(condition) })
    });
    choices.fold(b.bool(true), |others, choice| b.and(others, choice))
}

/// Computed where `b` builds, for the slot that `call` gives the address of.
fn size_of(b: &Builder, slot: &Slot, call: Value, dominators: &Dominators) -> Result<Value, Refusal> {
    if slot.alignment > ALLOCATION_ALIGNMENT {
        return Err(
            Obstacle::Memory("a large variable is aligned to more than 16 bytes; relax that").at(call)
        );
    }
    if let Some(bytes) = slot.bytes {
        return Ok(b.i64(bytes));
    }
    let unknown = "an array's length is not computed from the kernel's arguments alone; \
                   compute it before the target region";
    let bytes = of_arguments_alone(call.operand(1)).ok_or(Obstacle::Memory(unknown).at(call))?;
    Ok(b.select(may_reach(b, call.block(), dominators), b.freeze(bytes.build(b)), b.i64(0)))
}

/// Which of the `at_once` parts of the memory this team uses.
fn wait_for_place(rewrite: &Rewrite, b: &Builder, teams: &Teams, at_once: Value) -> Value {
    let place = b.urem(teams.team, at_once);
    rewrite.wait_for(b, LaunchCounter::Finished, b.sub(teams.team, place));
    place
}
