//! Where in one function arrays are worth holding, and where they may be held.

use super::steps::{Launchers, Step};
use crate::drains::is_fallback;
use ompforge_llvm::{Block, Function, Op, Value, components, has_cycle, reachable, repeating};
use std::collections::{HashMap, HashSet};

/// A function with more accesses between its launches releases instead, since a branch for each slows the back end.
const MOST_TOUCHES: usize = 400;
/// Each takes a walk through the function.
const MOST_OBSTACLES: usize = 8;

#[derive(Default)]
pub struct Plan {
    pub launches: Vec<(Value, bool)>,
    pub calls: Vec<(Value, Function)>,
    /// Those of them that may be the first to hold an array.
    pub first_calls: Vec<Value>,
    pub touches: Vec<Value>,
    pub releases: Vec<Value>,
    /// Into loops that launch nothing.
    pub releasing_edges: Vec<(Block, Block)>,
    /// For regions in loops that cannot keep their arrays, the first thing in the way.
    pub obstacles: Vec<Value>,
}

impl Plan {
    /// `is_copy` says that the function is entered with arrays held, and that more regions follow it.
    pub fn of(function: Function, is_copy: bool, launchers: &Launchers) -> Plan {
        let all = function
            .instructions()
            .into_iter()
            .filter_map(|each| Some((each, launchers.step(each, is_copy)?)));
        let mut steps: HashMap<Value, Step> = all.collect();
        let host_loops = host_loops(&function.blocks(), &steps);
        let mut plan = Plan::with_steps(function, is_copy, launchers, &steps, &host_loops);
        if plan.touches.len() > MOST_TOUCHES {
            steps.values_mut().filter(|step| **step == Step::Touch).for_each(|step| *step = Step::Release);
            plan = Plan::with_steps(function, is_copy, launchers, &steps, &host_loops);
        }
        plan
    }

    fn with_steps(
        function: Function,
        is_copy: bool,
        launchers: &Launchers,
        steps: &HashMap<Value, Step>,
        host_loops: &HashSet<Block>,
    ) -> Plan {
        let (instructions, step) = (function.instructions(), |each: Value| steps.get(&each).copied());
        let ends_hold = |each: Value| {
            matches!(step(each), Some(Step::Release | Step::Observe)) || host_loops.contains(&each.block())
        };
        let maps_arrays = |each: Value| step(each).is_some_and(|step| launchers.maps_arrays(step));

        // The instructions after which a held array may be used again.
        let uses = instructions
            .iter()
            .copied()
            .filter(|&each| maps_arrays(each) || (is_copy && each.has_op(Op::Return)));
        let earlier = |each: Value| if ends_hold(each) { Vec::new() } else { each.predecessors() };
        let useful: HashSet<Value> = reachable(uses.flat_map(earlier), earlier).into_iter().collect();

        // The instructions before which arrays may be held.
        let later = |each: Value| match step(each) {
            _ if ends_hold(each) => Vec::new(),
            Some(Step::Launch { .. }) if !useful.contains(&each) => Vec::new(),
            _ => successors(each),
        };
        let holders =
            instructions.iter().copied().filter(|&each| maps_arrays(each) && useful.contains(&each));
        let starts = holders.flat_map(successors).chain(is_copy.then(|| function.entry().first()));
        let holding: HashSet<Value> = reachable(starts, later).into_iter().collect();

        let (mut plan, in_loops) = (Plan::default(), repeating(&function.blocks()));
        for each in instructions {
            let (is_held, is_useful) = (holding.contains(&each), useful.contains(&each));
            match step(each) {
                _ if host_loops.contains(&each.block()) => {}
                Some(Step::Launch { .. }) => {
                    plan.launches.push((each, is_useful && (maps_arrays(each) || is_held)))
                }
                Some(Step::Call(callee)) if is_held || (is_useful && maps_arrays(each)) => {
                    plan.calls.push((each, callee))
                }
                Some(Step::Touch) if is_held => plan.touches.push(each),
                Some(Step::Release) if is_held => plan.releases.push(each),
                _ => {}
            }
            if each == each.block().terminator() && (is_held || maps_arrays(each)) && !later(each).is_empty()
            {
                let into_loops = each.block().successors().into_iter().filter(|to| host_loops.contains(to));
                plan.releasing_edges
                    .extend(reachable(into_loops, |_| None).into_iter().map(|to| (each.block(), to)));
            }
            if is_useful && maps_arrays(each) && matches!(step(each), Some(Step::Call(_))) {
                plan.first_calls.push(each);
            }
            let is_missed = !is_copy && !is_useful && maps_arrays(each) && in_loops.contains(&each.block());
            if is_missed && plan.obstacles.len() < MOST_OBSTACLES {
                plan.obstacles.extend(obstacle_in_loop(each, ends_hold));
            }
        }
        plan
    }
}

fn successors(instruction: Value) -> Vec<Value> {
    instruction.next().map_or_else(
        || instruction.block().successors().into_iter().map(Block::first).collect(),
        |next| vec![next],
    )
}

/// The first thing that ends a hold on the way from a launch back to itself.
fn obstacle_in_loop(launch: Value, ends_hold: impl Fn(Value) -> bool) -> Option<Value> {
    let before: HashSet<Value> =
        reachable(launch.predecessors(), |each| each.predecessors()).into_iter().collect();
    let onwards = |each: Value| if is_fallback(each) { Vec::new() } else { successors(each) };
    let is_cause =
        |&each: &Value| ends_hold(each) && !is_fallback(each) && (each.is_call() || each.address().is_some());
    reachable(successors(launch), onwards).into_iter().filter(|each| before.contains(each)).find(is_cause)
}

/// The blocks of the loops that touch memory and launch nothing. A check for each access would slow them.
fn host_loops(blocks: &[Block], steps: &HashMap<Value, Step>) -> HashSet<Block> {
    let of_loop = |members: Vec<Block>| {
        let mut own =
            members.iter().flat_map(|block| block.instructions()).filter_map(|each| steps.get(&each));
        if !own.clone().any(|step| matches!(step, Step::Launch { .. } | Step::Call(_))) {
            return if own.next().is_some() { members.into_iter().collect() } else { HashSet::new() };
        }
        let inside: HashSet<Block> = members.iter().copied().collect();
        let is_entry = |block: &Block| block.predecessors().iter().any(|from| !inside.contains(from));
        let inner: Vec<Block> = members.iter().copied().filter(|block| !is_entry(block)).collect();
        if inner.len() < members.len() { host_loops(&inner, steps) } else { HashSet::new() }
    };
    components(blocks).into_iter().filter(|members| has_cycle(members)).flat_map(of_loop).collect()
}
