//! The facts that decide where each local lives.

use super::steps::Steps;
use crate::team_object::is_replicable;
use crate::{Draft, Effects, Globalized, Region, Regions, is_team_object};
use ompforge_llvm::{Op, Uses, Value};
use ompforge_plan::facts::{Local, Locals};
use std::collections::HashSet;

/// `objects` are the draft's allocas.
pub fn of_locals(draft: &Draft, objects: &[Value]) -> Locals {
    let (function, regions) = (draft.function, Regions::of(draft.function));
    let synchronizes = |each: &Value| draft.program.effects(*each).contains(Effects::SYNCHRONIZES);
    // `None` stands for the sequential parts.
    let synchronizing: HashSet<Option<Region>> = function
        .instructions()
        .into_iter()
        .filter(synchronizes)
        .map(|each| regions.place(each).region)
        .collect();
    // Another thread can use an address only after the two have synchronized.
    let is_seen = |leak: &Value| match regions.place(*leak).region {
        None => !synchronizing.is_empty(),
        region => synchronizing.contains(&region),
    };
    let steps = Steps::of(function, &regions);
    let of_local = |&object: &Value| {
        let (uses, is_globalized) = (Uses::of(object), object.has_tag(Globalized::TAG));
        // clang leaves an SPMD region's variables on the stack, and those that only a nested region shares.
        let (has_atomics, is_shown_to_others) = match is_globalized {
            true => {
                (uses.accesses().any(Value::is_ordered), uses.calls.iter().chain(&uses.escapes).any(is_seen))
            }
            false => {
                (uses.writes.iter().any(is_atomic_update), uses.escapes.iter().filter(publishes).any(is_seen))
            }
        };
        Local {
            bytes: object.allocated_bytes(),
            is_teams: is_team_object(object),
            is_replicable: is_replicable(object, &uses, &regions),
            is_globalized,
            has_atomics,
            escapes: !uses.is_complete(),
            is_shown_to_others,
            lifetime: steps.lifetime(&uses),
        }
    };
    let all: Vec<Local> = objects.iter().map(of_local).collect();
    Locals {
        reaches_recursion: all.iter().any(|local| local.is_globalized)
            && draft.program.reaches_recursion(&function.calls()),
        stack_takes_variable_lengths: ompforge_gpu::has_variable_length_arrays(function.module()),
        all,
    }
}

fn is_atomic_update(write: &Value) -> bool {
    write.has_op(Op::AtomicRMW) || write.has_op(Op::AtomicCmpXchg)
}

fn publishes(escape: &&Value) -> bool {
    let place = escape.has_op(Op::Store).then(|| escape.operand(1).underlying_object());
    place.is_some_and(|place| place.as_global().is_some() || place.is_argument() || is_team_object(place))
}
