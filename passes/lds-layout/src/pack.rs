//! Packs variables into the free space of one frame.
//!
//! Every packing is an order in which variables take the lowest address that fits. A few variables
//! are tried in all orders, which finds the optimum; more are tried in three good ones.

use crate::Variable;
use crate::space::Space;
use std::cmp::Reverse;

const ALL_ORDERS_UP_TO: usize = 6;

pub struct Packing {
    pub addresses: Vec<u64>,
    pub top: u64,
}

/// The first packing found that ends by `goal`, or else the lowest. `effort` counts the work.
pub fn pack(space: &Space, items: &[Variable], goal: u64, effort: &mut usize) -> Packing {
    let goal = goal.max(space.least_top(items.iter().map(|item| item.bytes).sum()));
    let mut order: Vec<usize> = (0..items.len()).collect();
    order.sort_by_key(|&index| (Reverse(items[index].alignment), Reverse(items[index].bytes)));
    let mut search =
        Search { space, items, goal, effort, best: Packing { addresses: vec![], top: u64::MAX } };
    let done = search.try_order(&order)
        || search.try_order(&least_padding_first(items, &order, space.top()))
        || search.try_order(&ragged_last(items, &order));
    if !done && items.len() <= ALL_ORDERS_UP_TO {
        search.try_permutations(&mut order, 0);
    }
    search.best
}

struct Search<'a> {
    space: &'a Space,
    items: &'a [Variable],
    goal: u64,
    effort: &'a mut usize,
    best: Packing,
}

impl Search<'_> {
    /// Returns whether the goal is met.
    fn try_order(&mut self, order: &[usize]) -> bool {
        let mut space = self.space.clone();
        let mut addresses = vec![0; order.len()];
        for &index in order {
            *self.effort += 1 + space.gap_count() / 16;
            addresses[index] = space.lowest_fit(self.items[index]);
            space.take(addresses[index], self.items[index].bytes);
            if space.top() >= self.best.top {
                return false;
            }
        }
        self.best = Packing { addresses, top: space.top() };
        self.best.top <= self.goal
    }

    fn try_permutations(&mut self, order: &mut [usize], settled: usize) -> bool {
        if settled == order.len() {
            return self.try_order(order);
        }
        (settled..order.len()).any(|next| {
            order.swap(settled, next);
            let done = self.try_permutations(order, settled + 1);
            order.swap(settled, next);
            done
        })
    }
}

/// Appends whichever variable needs the least padding. `sorted` has falling alignments.
fn least_padding_first(items: &[Variable], sorted: &[usize], mut end: u64) -> Vec<usize> {
    let mut queues: Vec<&[usize]> =
        sorted.chunk_by(|&a, &b| items[a].alignment == items[b].alignment).collect();
    let take_next = |_| {
        let start = |queue: &[usize]| end.next_multiple_of(items[queue[0]].alignment);
        let waiting = queues.iter_mut().filter(|queue| !queue.is_empty());
        let queue = waiting.min_by_key(|queue| start(queue)).expect("a variable is left");
        let index = queue[0];
        end = start(queue) + items[index].bytes;
        *queue = &queue[1..];
        index
    };
    sorted.iter().map(take_next).collect()
}

/// Padding after the last variable is free, so the one that leaves the most goes last.
fn ragged_last(items: &[Variable], sorted: &[usize]) -> Vec<usize> {
    let padding = |item: Variable| item.bytes.next_multiple_of(item.alignment) - item.bytes;
    let mut order = sorted.to_vec();
    order.sort_by_key(|&index| (Reverse(items[index].alignment), padding(items[index])));
    order
}
