//! Lays out, at the start of a launch, the slots that live in its scratch memory.
//!
//! The memory has a fixed size, so large slots mean fewer threads in a team and fewer teams at a
//! time. Where the program named its teams, they all run, each waiting for its part to be free.

use super::Teams;
use crate::team::frame::ALIGNMENT;
use crate::team::{Frame, Home, Remark, Rewrite};
use ompforge_llvm::{Block, Builder, Diagnostic, Dominators, Function, Value};
use ompforge_openmp::{Kernel, LaunchCounter, Marker, Obstacle, Refusal, of_arguments_alone};
use std::collections::HashMap;

const MOST_BYTES: u64 = 256 << 20;
/// Enough teams to fill a large GPU.
const MOST_TEAMS: u64 = 1024;

struct Part {
    slot: usize,
    bytes: Value,
    for_each_thread: bool,
}

/// Returns each slot's address, having cut `teams` down to what fits.
pub(super) fn place(
    rewrite: &mut Rewrite,
    function: Function,
    b: &Builder,
    teams: &mut Teams,
) -> Result<HashMap<usize, Value>, Refusal> {
    if !rewrite.frame.uses_scratch() {
        return Ok(HashMap::new());
    }
    let slot_of = |call: Value| call.operand(0).as_int().expect("a slot number") as usize;
    let in_scratch =
        |call: &Value| Marker::Memory.is(*call) && rewrite.frame.slots[slot_of(*call)].home == Home::Scratch;
    let uses: Vec<Value> = function.calls().into_iter().filter(in_scratch).collect();
    let (mut parts, dominators): (Vec<Part>, _) = (Vec::new(), Dominators::of(function));
    for &call in &uses {
        if parts.iter().all(|part| part.slot != slot_of(call)) {
            parts.push(Part::read(rewrite, b, slot_of(call), call, &dominators)?);
        }
    }

    let capacity = capacity(rewrite);
    let left_out = if capacity == MOST_BYTES { leave_out_largest(b, &mut parts) } else { HashMap::new() };
    let total = |for_each_thread: bool| {
        let chosen = parts.iter().filter(|part| part.for_each_thread == for_each_thread);
        chosen.fold(b.i64(0), |sum, part| b.add(sum, part.bytes))
    };
    let (for_team, for_thread, one) = (total(false), total(true), b.i64(1));
    let threads = b.udiv(b.saturating_sub(b.i64(capacity), for_team), b.umax(for_thread, one));
    teams.size = b.narrow(b.umin(b.widen(teams.size), b.umax(threads, one)));
    b.return_if(b.ule(teams.size, teams.thread), |_| {});

    let team_bytes = b.add(for_team, b.mul(for_thread, b.widen(teams.size)));
    let at_once = b.narrow(b.umax(b.udiv(b.i64(capacity), b.umax(team_bytes, one)), one));
    let place = take_place(rewrite, b, teams, at_once);
    let start = rewrite.draft.configuration.scratch_bytes.next_multiple_of(ALIGNMENT);
    rewrite.draft.configuration.scratch_bytes = start + capacity;
    let of_first_team = b.offset(Kernel::scratch(b), b.i64(start));
    let (of_this_team, mut next) = (b.offset(of_first_team, b.mul(b.widen(place), team_bytes)), b.i64(0));

    let message = format!("ompforge: a team's private arrays need more than {} MiB\n", capacity >> 20);
    for (call, &too_large) in uses.into_iter().filter_map(|call| Some((call, left_out.get(&slot_of(call))?)))
    {
        Builder::before(call).if_then(too_large, |b| rewrite.target.stop(b, &message));
    }
    let addresses = parts.iter().map(|part| {
        let bytes = if part.for_each_thread { b.mul(part.bytes, b.widen(teams.size)) } else { part.bytes };
        let base = if rewrite.frame.slots[part.slot].for_all_teams { of_first_team } else { of_this_team };
        let address = b.offset(base, next);
        next = b.add(next, bytes);
        (part.slot, address)
    });
    Ok(addresses.collect())
}

/// Gives no memory to the parts that do not fit beside the smaller ones, since the length of an array
/// that is never reached is garbage. Returns, for each slot, whether that happened.
fn leave_out_largest(b: &Builder, parts: &mut [Part]) -> HashMap<usize, Value> {
    let sizes: Vec<Value> = parts.iter().map(|part| part.bytes).collect();
    let left_out = parts.iter_mut().map(|part| {
        let up_to_this = sizes.iter().map(|&other| b.select(b.ule(other, part.bytes), other, b.i64(0)));
        let too_large = b.ult(b.i64(MOST_BYTES), up_to_this.fold(b.i64(0), |sum, bytes| b.add(sum, bytes)));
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

impl Part {
    fn read(
        rewrite: &mut Rewrite,
        b: &Builder,
        number: usize,
        call: Value,
        dominators: &Dominators,
    ) -> Result<Part, Refusal> {
        let slot = &rewrite.frame.slots[number];
        if u64::from(slot.alignment) > ALIGNMENT {
            return Err(
                Obstacle::Memory("a large variable is aligned to more than 16 bytes; relax that").at(call)
            );
        }
        let unknown = "an array's length is not computed from the kernel's arguments alone; \
                       compute it before the target region";
        let bytes = match slot.bytes {
            Some(bytes) => b.i64(bytes),
            None => {
                let bytes = of_arguments_alone(call.operand(1)).ok_or(Obstacle::Memory(unknown).at(call))?;
                b.select(may_reach(b, call.block(), dominators), b.freeze(bytes.build(b)), b.i64(0))
            }
        };
        if let Some(location) = slot.location {
            let text =
                "variable is too large for shared memory and lives in global memory; shrink it for speed";
            rewrite.remarks.push(Remark {
                kind: Diagnostic::Missed,
                location,
                id: "OF302",
                text: text.into(),
            });
        }
        // The length is garbage if the array is never reached, and sums of it must not wrap.
        let bytes = Frame::thread_stride(b, b.umin(bytes, b.i64(2 * MOST_BYTES)));
        Ok(Part { slot: number, bytes, for_each_thread: slot.for_each_thread })
    }
}

fn capacity(rewrite: &Rewrite) -> u64 {
    let configuration = &rewrite.draft.configuration;
    let slots = rewrite.frame.slots.iter().filter(|slot| slot.home == Home::Scratch);
    let sizes =
        slots.map(|slot| Some(slot.team_bytes(configuration.largest_team())?.next_multiple_of(ALIGNMENT)));
    let teams =
        if configuration.max_teams > 0 { MOST_TEAMS.min(configuration.max_teams as u64) } else { MOST_TEAMS };
    sizes.sum::<Option<u64>>().map_or(MOST_BYTES, |bytes| bytes.saturating_mul(teams).min(MOST_BYTES))
}

/// Which of the `at_once` parts of the memory this team uses.
fn take_place(rewrite: &Rewrite, b: &Builder, teams: &mut Teams, at_once: Value) -> Value {
    if rewrite.may_drop_teams {
        teams.count = b.umin(teams.count, at_once);
        b.return_if(b.ule(teams.count, teams.team), |_| {});
        return teams.team;
    }
    let place = b.urem(teams.team, at_once);
    rewrite.wait_for(b, LaunchCounter::Finished, b.sub(teams.team, place));
    place
}
