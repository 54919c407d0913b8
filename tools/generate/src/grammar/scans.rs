//! Loops in which each iteration sees the reduction of those before it.

use super::loop_construct::Loop;
use super::reduction::Place;
use super::reduction_item::Reduction;
use super::scope::Scope;
use super::{Generator, braces, pragma};
use crate::program::Node;

/// Lengths at the edge of the plugin's tile, and beyond it.
const LONG_TRIP_COUNTS: [u64; 5] = [4096, 8192, 8193, 10_007, 16_385];

impl Generator {
    pub(super) fn scan(&self, scope: &Scope) -> Vec<Node> {
        // Clang loses a task's variables in the bounds of such a loop.
        let is_in_task = scope.task_level == Some(scope.level);
        let directive = match self.chance(80) && !is_in_task && self.may_open_region(scope) {
            true => self.pick(&["parallel for", "parallel for", "parallel for simd"]),
            false => "simd",
        };
        let mut this = self.start_scan(directive, scope);
        if this.has("parallel") {
            self.add_parallel_clauses(scope, &mut this.inner, &mut this.construct);
        }
        let item = |_| self.reduction(scope, Place::Scan, &mut this.construct);
        let items: Vec<_> = (0..self.pick(&[1, 1, 1, 2, 3])).map(item).collect();
        self.finish_scan(this, scope, &items)
    }

    /// All threads of a region scan into a variable that they share.
    pub(super) fn worksharing_scan(&self, scope: &Scope, item: &Reduction) -> Vec<Node> {
        let directive = self.pick(&["for", "for", "for simd"]);
        self.finish_scan(self.start_scan(directive, scope), scope, std::slice::from_ref(item))
    }

    /// A scan may have no `schedule`, and no reduction of another kind. Clang rejects one in a collapsed nest.
    fn start_scan(&self, directive: &'static str, outer: &Scope) -> Loop {
        let is_long = outer.executions == 1 && self.chance(25);
        let trips = if is_long { self.pick(&LONG_TRIP_COUNTS) } else { self.trip_count(outer.max_trips()) };
        let mut this = self.loop_over(directive, outer, vec![self.loop_header(trips)]);
        this.inner.accumulators.clear();
        if is_long {
            this.inner.room = 0;
        }
        this
    }

    /// Clang loses track of the phases after a `simd` loop in one.
    fn more_of_phase(&self, inner: &Scope, percent: u64) -> Option<Node> {
        let is_simd =
            |node: &&Node| matches!(node, Node::Directive(directive, _) if directive.contains("simd"));
        let block = self.chance(percent).then(|| Node::Optional(self.sequential_block(inner)));
        block.filter(|block| !block.walk().iter().any(is_simd))
    }

    fn finish_scan(&self, mut this: Loop, outer: &Scope, items: &[Reduction]) -> Vec<Node> {
        // No variable passes from one phase to the other, so each declares its own.
        let mut input = std::mem::take(&mut this.construct.entry);
        let mut output = input.clone();
        for item in items {
            this.construct.clauses.push(format!("reduction(inscan, {} : {})", item.operator, item.item()));
            input.push(self.update(item, &this.inner));
            // Not optional: `scan` needs its items, which shrinking would otherwise remove.
            let store = self.store(&this.inner, &item.bits(&item.name));
            output.extend_from_slice(store.children());
        }
        input.extend(self.more_of_phase(&this.inner, 25));
        if this.has("parallel") && this.has_last_iteration() && self.chance(15) {
            let last = self.add_private(outer, &mut this, "lastprivate");
            this.construct.after.push(self.store(outer, &last));
            output.append(&mut this.construct.entry);
        }
        output.extend(self.more_of_phase(&this.inner, 35));
        let (kind, first, second) =
            if self.chance(50) { ("inclusive", input, output) } else { ("exclusive", output, input) };
        let names: Vec<_> = items.iter().map(Reduction::item).collect();
        let scan = pragma("scan", &[format!("{kind}({})", names.join(", "))]);
        let statement = this.nest(vec![braces(first), scan, braces(second)]);
        let directive = pragma(this.directive, &this.construct.clauses);
        this.construct.around(vec![directive], statement)
    }
}
