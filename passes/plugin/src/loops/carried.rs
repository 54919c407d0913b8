//! What a thread, or a team, takes from one of its iterations to the next.
//!
//! With such a value a program can tell which iterations go together, and in which order, without asking
//! the runtime. The schedules' guarantees then bind the compiler, and so do the limits on teams.

use crate::reduce;
use ompforge_llvm::{Block, Op, Uses, Value};
use ompforge_openmp::{Draft, Effects, IterationLoop, Library, Reduction, Runtime};
use std::collections::HashSet;

/// Each tells a program more than the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Carried {
    /// Plain updates of a reduction aside, whose total is the same however they are grouped.
    Nothing,
    /// In a variable that starts undefined. Only a program that knows its chunks' bounds can use that.
    Leftovers,
    /// A reduction's private copy that the program reads or assigns, or updates outside the loop.
    PartialResults,
    /// In a variable that has a value before the first iteration.
    State,
}

impl Carried {
    /// Through the worksharing loops of one or more parallel regions.
    pub fn by_thread(draft: &Draft, loops: &[&IterationLoop]) -> Carried {
        let regions = draft.regions();
        let in_regions = regions.outermost.iter().flat_map(|(_, blocks)| blocks).copied().collect();
        Carried::through(draft, loops, in_regions, |object| !Draft::is_team_object(object))
    }

    pub fn by_team(draft: &Draft, distribute: &IterationLoop) -> Carried {
        Carried::through(draft, &[distribute], draft.function.blocks(), |_| true)
    }

    fn through(
        draft: &Draft,
        loops: &[&IterationLoop],
        scope: Vec<Block>,
        is_own: impl Fn(Value) -> bool,
    ) -> Carried {
        let Ok(reductions) = Reduction::all(draft) else { return Carried::State };
        let inside: HashSet<Block> = loops.iter().flat_map(|each| &each.shape.blocks).copied().collect();
        // Memory that is taken before the loop may be one thread's own, as a local is.
        let finds_memory = |each: Value| {
            Runtime::of(each).is_none_or(|runtime| !runtime.needs_state())
                && draft
                    .program
                    .effects(each)
                    .intersects(Effects::SCARCE | Effects::WATCHES | Effects::OBSERVES)
        };
        let outside = scope.into_iter().filter(|block| !inside.contains(block));
        if outside.flat_map(Block::instructions).any(finds_memory) {
            return Carried::State;
        }
        let items = reductions.iter().flat_map(|each| in_reduction(each, &inside));
        let items: Vec<(Value, Carried)> = items.filter(|&(object, _)| is_own(object)).collect();
        let is_item: HashSet<Value> = items.iter().map(|&(object, _)| object).collect();
        let objects = draft.function.with_op(Op::Alloca).into_iter();
        let others = objects.filter(|object| is_own(*object) && !is_item.contains(object));
        (others.map(|object| in_memory(object, &inside)))
            .chain(items.iter().map(|&(_, carried)| carried))
            .chain(loops.iter().map(|each| in_registers(each)))
            .fold(Carried::Nothing, Carried::max)
    }
}

fn in_registers(iterations: &IterationLoop) -> Carried {
    let shapes = || std::iter::once(&iterations.shape).chain(&iterations.chunk_loop);
    // A value enters the loop over chunks first, if there is one.
    let at_start = |phi: Value| {
        shapes().fold(phi, |value, shape| match value.has_op(Op::Phi) && value.block() == shape.header {
            true => value.incoming_from(shape.entering).expect("a header phi"),
            false => value,
        })
    };
    let phis = shapes().flat_map(|shape| shape.header.phis()).filter(|&phi| phi != iterations.counter);
    phis.map(|phi| if at_start(phi).is_undefined() { Carried::Leftovers } else { Carried::State })
        .fold(Carried::Nothing, Carried::max)
}

fn in_memory(object: Value, loops: &HashSet<Block>) -> Carried {
    let (uses, is_inside) = (Uses::of(object), |each: &Value| loops.contains(&each.block()));
    let takes_bounds =
        |call: &Value| matches!(Runtime::of(*call), Some(Runtime::StaticLoop { .. } | Runtime::DispatchNext));
    if uses.calls.iter().any(takes_bounds) {
        return Carried::Nothing;
    }
    let may_keep = |call: &&Value| Runtime::of(**call).is_none() && Library::of(**call).is_none();
    let leaks = || uses.escapes.iter().chain(uses.calls.iter().filter(may_keep));
    let changes = || uses.writes.iter().chain(&uses.calls).chain(&uses.escapes);
    let changes_inside = changes().any(is_inside) || leaks().next().is_some();
    match (changes_inside, changes().all(is_inside)) {
        (false, _) => Carried::Nothing,
        (true, true) if uses.lifetime_markers.iter().any(is_inside) => Carried::Nothing,
        (true, true) => Carried::Leftovers,
        (true, false) => Carried::State,
    }
}

fn in_reduction(reduction: &Reduction, loops: &HashSet<Block>) -> Vec<(Value, Carried)> {
    let is_inside = |each: &Value| loops.contains(&each.block());
    let carried = |updates: Option<Vec<Value>>| match updates {
        _ if is_inside(&reduction.call) => Carried::Nothing,
        Some(stores) if stores.iter().all(is_inside) => Carried::Nothing,
        _ => Carried::PartialResults,
    };
    let objects = reduction.items.iter().map(|item| item.object);
    objects.zip(reduce::plain_updates(reduction).into_iter().map(carried)).collect()
}
