//! The driver's graphs. A node runs once those before it have, and otherwise the last one first.
#![allow(non_snake_case)]

use super::calls::{Packed, Shape, give, start};
use super::stream::{Start, Stream, Work};
use crate::execution::Function;
use crate::exports::exports;
use crate::statistics::{self, Count};

#[derive(Default)]
pub struct Graph {
    nodes: Vec<Start>,
    /// A node's handle is its number plus one.
    edges: Vec<(usize, usize)>,
}

pub struct Executable(Vec<Start>);

#[repr(C)]
pub struct KernelNode {
    function: &'static Function,
    shape: Shape,
    _parameters: usize,
    packed: &'static Packed,
}

exports! {
    fn cuGraphCreate(graph: *mut Box<Graph>) -> i32 {
        give(graph, Box::default())
    }

    fn cuGraphAddKernelNode_v2(node: *mut usize, graph: &mut Graph, _after: usize, _count: usize, it: &KernelNode) -> i32 {
        graph.nodes.push(start(it.function, &it.shape, it.packed));
        give(node, graph.nodes.len())
    }

    fn cuGraphAddDependencies_v2(graph: &mut Graph, from: &usize, to: &usize) -> i32 {
        graph.edges.push((*from, *to));
        0
    }

    fn cuGraphInstantiateWithFlags(executable: *mut Box<Executable>, graph: &Graph) -> i32 {
        let (mut left, mut order): (Vec<usize>, _) = ((1..=graph.nodes.len()).collect(), Vec::new());
        let is_ready = |node: usize, left: &[usize]| !graph.edges.iter().any(|(from, to)| *to == node && left.contains(from));
        while let Some(index) = left.iter().rposition(|&node| is_ready(node, &left)) {
            order.push(graph.nodes[left.remove(index) - 1].clone());
        }
        give(executable, Box::new(Executable(order)))
    }

    fn cuGraphLaunch(executable: &Executable, stream: &Stream) -> i32 {
        statistics::add(Count::GraphLaunches, 1);
        executable.0.iter().for_each(|start| stream.push(Work::Start(start.clone())));
        0
    }

    fn cuGraphDestroy(_graph: Box<Graph>) -> i32 {
        0
    }

    fn cuGraphExecDestroy(_executable: Box<Executable>) -> i32 {
        0
    }
}
