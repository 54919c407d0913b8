//! The strongly connected components of control flow.

use crate::Block;
use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;
use std::collections::{HashMap, HashSet};

/// Among these blocks. Control never passes from a component to an earlier one.
pub fn components(blocks: &[Block]) -> Vec<Vec<Block>> {
    let numbers: HashMap<Block, usize> = blocks.iter().copied().zip(0..).collect();
    let mut graph = DiGraphMap::<usize, ()>::new();
    for (from, block) in blocks.iter().enumerate() {
        graph.add_node(from);
        block
            .successors()
            .iter()
            .filter_map(|to| numbers.get(to))
            .for_each(|&to| _ = graph.add_edge(from, to, ()));
    }
    let members = |component: Vec<usize>| component.into_iter().map(|each| blocks[each]).collect();
    kosaraju_scc(&graph).into_iter().rev().map(members).collect()
}

/// Those that can run again without control leaving these blocks.
pub fn repeating(blocks: &[Block]) -> HashSet<Block> {
    let is_cycle = |members: &Vec<Block>| members.len() > 1 || members[0].successors().contains(&members[0]);
    components(blocks).into_iter().filter(is_cycle).flatten().collect()
}

pub fn has_cycle(blocks: &[Block]) -> bool {
    !repeating(blocks).is_empty()
}
