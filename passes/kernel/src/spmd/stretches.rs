//! Finds *stretches*: branches and loops of a sequential part, with one way in and one way out, that the
//! first thread can run alone. One guard then replaces a guard and two barriers for each effect.

use super::kinds::{Classifier, Kind};
use ompforge_llvm::{Block, Expression, Op, Value, reachable};
use ompforge_openmp::{Draft, Marker, Regions};
use ompforge_plan::{cost, facts};
use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

pub struct Stretch {
    /// The terminator that leads into it.
    pub start: Value,
    /// Of the last one, only the phis belong to it.
    pub blocks: Vec<Block>,
    /// Its values that later code uses.
    pub results: Vec<Value>,
    /// Every thread computes the results again from these.
    pub broadcast: Vec<Value>,
}

impl Stretch {
    pub fn tail(&self) -> Block {
        *self.blocks.last().expect("a way out")
    }
}

pub fn worth_one_guard(draft: &Draft) -> Vec<Stretch> {
    let layout = Layout::of(draft);
    let per_thread = LazyCell::new(|| {
        let roots =
            draft.function.instructions_where(|each| each.has_op(Op::Alloca) || Marker::Thread.is(*each));
        reachable(roots, Value::users).into_iter().collect::<HashSet<Value>>()
    });
    let chosen = layout.spans().into_iter().filter_map(|span| {
        let stretch = layout.stretch(span.clone());
        let known = facts::Stretch {
            guards: layout.guards(span),
            broadcast_bytes: stretch.broadcast.iter().map(|each| each.module().size_of(each.ty())).sum(),
            broadcasts_own_values: stretch.broadcast.iter().any(|each| per_thread.contains(each)),
        };
        cost::guard_whole(&known, draft.card).map(|_| stretch)
    });
    chosen.collect()
}

/// The blocks in the function's order, which follows the source. Another order would only hide stretches.
struct Layout {
    blocks: Vec<Block>,
    numbers: HashMap<Block, usize>,
    has_effect: Vec<bool>,
    /// For each block, the first one from there on that needs every thread.
    next_obstacle: Vec<usize>,
}

impl Layout {
    fn of(draft: &Draft) -> Layout {
        let (blocks, regions) = (draft.function.blocks(), Regions::of(draft.function));
        let classifier = Classifier::new(draft.program, draft.function);
        let (mut has_effect, mut next_obstacle) = (vec![false; blocks.len()], vec![0; blocks.len()]);
        let mut obstacle = blocks.len() - 1;
        for (number, &block) in blocks.iter().enumerate().rev() {
            let suits = |each: Value| match classifier.kind(each) {
                Kind::EveryThread { .. } => is_control_flow(each) || is_recomputable(each),
                kind => {
                    has_effect[number] |= kind == Kind::Effect;
                    true
                }
            };
            if regions.place_of_block(block).level > 0 || !block.instructions().into_iter().all(suits) {
                obstacle = number;
            }
            next_obstacle[number] = obstacle;
        }
        let numbers = blocks.iter().copied().zip(0..).collect();
        Layout { blocks, numbers, has_effect, next_obstacle }
    }

    /// From the block that leads into each stretch to the one in which its paths meet.
    fn spans(&self) -> Vec<Range<usize>> {
        let (mut spans, mut head) = (Vec::<Range<usize>>::new(), 0);
        while head + 1 < self.blocks.len() {
            let Some(tail) = self.meeting_point(head) else {
                head += 1;
                continue;
            };
            if self.guards(head..tail) > 0 {
                match spans.last_mut().filter(|span| self.runs_through(span.end, head)) {
                    Some(span) => span.end = tail,
                    None => spans.push(head..tail),
                }
            }
            head = tail;
        }
        spans
    }

    /// Whether a stretch that ends in `from` can go on through `to`.
    fn runs_through(&self, from: usize, to: usize) -> bool {
        let mut ends =
            std::iter::successors(Some(from), |&head| (head < to).then(|| self.meeting_point(head))?);
        self.next_obstacle[from] > to && ends.any(|end| end == to)
    }

    /// The nearest block such that control leaves those between only for it, and enters them only from `head`.
    fn meeting_point(&self, head: usize) -> Option<usize> {
        let (number, mut least) = (|block: Block| self.numbers[&block], head + 1);
        for tail in head + 1..=self.next_obstacle[head + 1] {
            let targets = self.blocks[tail - 1].successors().into_iter().map(number);
            // A block that jumps to the tail must itself lie before it.
            let after_sources = self.blocks[tail].predecessors().into_iter().map(|from| number(from) + 1);
            for needed in targets.chain(after_sources) {
                least = least.max(needed);
                if needed <= head || least > self.next_obstacle[head + 1] {
                    return None;
                }
            }
            if least <= tail {
                return Some(tail);
            }
        }
        None
    }

    fn guards(&self, span: Range<usize>) -> usize {
        self.has_effect[span.start + 1..span.end].iter().filter(|&&has| has).count()
    }

    fn stretch(&self, span: Range<usize>) -> Stretch {
        let (start, tail) = (self.blocks[span.start].terminator(), self.blocks[span.end]);
        let between = self.blocks[span.start + 1..span.end].iter().flat_map(|block| block.instructions());
        let all: Vec<Value> = between.chain(tail.phis()).collect();
        let members: HashSet<Value> = all.iter().copied().collect();
        let is_result = |each: &Value| each.users().iter().any(|user| !members.contains(user));
        let results: Vec<Value> = all.into_iter().filter(is_result).collect();
        let inputs = |value: Value| {
            let operands = if is_recomputable(value) { value.operands() } else { Vec::new() };
            operands.into_iter().filter(|operand| members.contains(operand))
        };
        let mut broadcast = reachable(results.iter().copied(), inputs);
        broadcast.retain(|&value| !is_recomputable(value));
        Stretch { start, blocks: self.blocks[span.start + 1..=span.end].to_vec(), results, broadcast }
    }
}

fn is_control_flow(instruction: Value) -> bool {
    instruction.is_branch() || matches!(instruction.op(), Some(Op::Phi | Op::Switch))
}

/// A second `freeze` may choose another value, and a slot of team memory is sized by the way to its address.
fn is_recomputable(instruction: Value) -> bool {
    Expression::can_be_step(instruction) && !instruction.has_op(Op::Freeze) && !Marker::Memory.is(instruction)
}
