//! Finds team objects that can use the same memory, because one is done with before the other begins.
//!
//! The two must lie in different regions or in sequential code, where `omp-spmd` puts a barrier
//! between any access and a later write.

use ompforge_llvm::{Block, Function, Uses, Value};
use ompforge_openmp::Regions;
use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;
use std::collections::{BTreeSet, HashMap};

/// Sharing less than this is not worth the lost alias information.
const FEWEST_BYTES: u64 = 256;

/// A first and a last step of the kernel. Control never passes to an earlier step.
type Span = (usize, usize);

/// Splits `objects` into groups whose members may overlap.
pub fn groups(function: Function, objects: &[Value], regions: &Regions) -> Vec<Vec<Value>> {
    let spans = spans_of_blocks(function, regions);
    let mut lifetimes: Vec<(Option<Span>, Value)> =
        objects.iter().map(|&object| (lifetime(object, &spans), object)).collect();
    lifetimes.sort_by_key(|&(span, _)| span);

    let mut groups: Vec<Vec<Value>> = Vec::new();
    let mut by_last_step: BTreeSet<(usize, usize)> = BTreeSet::new();
    for (span, object) in lifetimes {
        let finished = span.and_then(|(first, _)| by_last_step.range(..(first, 0)).next_back().copied());
        let group =
            finished.and_then(|each| by_last_step.take(&each)).map_or(groups.len(), |(_, group)| group);
        groups.resize_with(groups.len().max(group + 1), Vec::new);
        groups[group].push(object);
        by_last_step.extend(span.map(|(_, last)| (last, group)));
    }
    groups
}

fn lifetime(object: Value, spans: &HashMap<Block, Span>) -> Option<Span> {
    object.allocated_bytes().filter(|&bytes| bytes >= FEWEST_BYTES)?;
    let uses = Some(Uses::of(object)).filter(|uses| uses.is_complete() && !uses.mixed)?;
    uses.accesses().map(|access| spans[&access.block()]).reduce(join)
}

/// A loop is one step, and a block of a parallel region spans all of that region's.
fn spans_of_blocks(function: Function, regions: &Regions) -> HashMap<Block, Span> {
    let blocks = function.blocks();
    let numbers: HashMap<Block, usize> = blocks.iter().copied().zip(0..).collect();
    let mut graph = DiGraphMap::<usize, ()>::new();
    for (from, block) in blocks.iter().enumerate() {
        graph.add_node(from);
        block.successors().iter().for_each(|to| _ = graph.add_edge(from, numbers[to], ()));
    }
    let steps = kosaraju_scc(&graph).into_iter().rev().enumerate();
    let mut spans: HashMap<Block, Span> = HashMap::new();
    steps.for_each(|(step, members)| {
        spans.extend(members.into_iter().map(|each| (blocks[each], (step, step))))
    });
    for (_, members) in &regions.outermost {
        let whole = members.iter().map(|block| spans[block]).reduce(join);
        spans.extend(members.iter().copied().zip(whole.into_iter().cycle()));
    }
    spans
}

fn join(left: Span, right: Span) -> Span {
    (left.0.min(right.0), left.1.max(right.1))
}
