//! `omp_alloc` with the allocators of a team and of a thread.

use super::scope::{Scope, Variable};
use super::{Feature, Generator, define};
use crate::program::Node;

const OF_THREAD: &str = "omp_thread_mem_alloc";
const ALLOCATORS: [&str; 3] = ["omp_pteam_mem_alloc", "omp_cgroup_mem_alloc", OF_THREAD];
/// The longest is more than the plugin sets aside for a length that it cannot see.
const LENGTHS: [u64; 7] = [1, 2, 5, 33, 100, 257, 2100];

/// A target region must name the allocators that it and its callees use.
pub fn uses_allocators_clause(region: &Node) -> Option<String> {
    let nodes = region.walk();
    let is_used = |allocator: &&str| {
        nodes.iter().any(|node| matches!(node, Node::Definition(_, text) if text.contains(allocator)))
    };
    let used: Vec<_> = ALLOCATORS.into_iter().filter(is_used).collect();
    (!used.is_empty()).then(|| format!("uses_allocators({})", used.join(", ")))
}

impl Generator {
    /// A block that works on an allocated array.
    pub(super) fn allocation(&self, scope: &Scope) -> Option<Vec<Node>> {
        let lengths: Vec<_> = LENGTHS.into_iter().filter(|&length| length <= scope.max_trips()).collect();
        let length = self.pick(&lengths);
        // Any of these allocators may fall back to the heap.
        (self.reserves_heap(scope, 8 * length) && self.uses(Feature::Allocator, 100)).then_some(())?;
        let (name, allocator) = (self.name("v"), self.pick(&ALLOCATORS));
        let start = format!(
            "u64 *{name} = omp_alloc({} * sizeof(u64), {allocator}); \
             for (int e = 0; e < {length}; e++) {name}[e] = {} + e;",
            self.maybe_hidden(length),
            self.value(scope)
        );
        let start = match self.chance(15) {
            true => format!("{start} EXPECT(!omp_alloc(z, {allocator}));"),
            false => start,
        };
        let mut inner = scope.nested();
        if allocator == OF_THREAD {
            // That leaves no region or task, whose threads could not reach the array.
            inner.room = 0;
        }
        let array = Variable { name: name.clone(), c_type: "u64", length: Some(length) };
        inner.readable.push(array.clone());
        inner.writable = vec![array];
        let body = vec![self.assignment(&inner), Node::Optional(self.sequential_block(&inner))];
        let element = self.store(scope, &format!("{name}[{} % {length}]", self.value(scope)));
        let end = format!("omp_free({name}, {});", self.pick(&[allocator, allocator, "omp_null_allocator"]));
        Some([vec![define(&name, start)], body, vec![element, define(&name, end)]].concat())
    }
}
