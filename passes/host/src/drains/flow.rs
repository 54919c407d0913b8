//! Where in one function work may be queued.

use super::callees::Step;
use ompforge_llvm::{Block, Function, Op, Value, reachable};
use std::collections::HashMap;

/// Each includes the one before.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd, Eq, Ord)]
pub enum Queued {
    #[default]
    Nothing,
    /// What the caller left, and will see to.
    ByCaller,
    /// Perhaps by a callee in another file.
    Perhaps,
    ByLaunch,
}

pub struct Flow {
    /// Each step that can be reached, with what is queued before it.
    pub steps: Vec<(Value, Step, Queued)>,
    /// Where the function leaves with work of its own queued.
    pub exits: Vec<Exit>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Exit {
    /// A call that only the return follows. Code after it would take away the tail call.
    TailCall(Value),
    Before(Value),
    /// An edge to a block that only returns.
    Between(Block, Block),
}

impl Flow {
    /// `launches` says whether a step is known to launch.
    pub fn of(
        function: Function,
        at_entry: Queued,
        steps: &[(Value, Step)],
        launches: impl Fn(Value) -> bool,
    ) -> Flow {
        let after = |before: Queued, &(instruction, step): &(Value, Step)| match step {
            Step::Observes(_) => Queued::Nothing,
            _ if step == Step::Launches || launches(instruction) => Queued::ByLaunch,
            _ => before.max(Queued::Perhaps),
        };
        let mut by_block: HashMap<Block, Vec<(Value, Step)>> = HashMap::new();
        steps.iter().for_each(|&step| by_block.entry(step.0.block()).or_default().push(step));
        let steps_in = |block: Block| by_block.get(&block).into_iter().flatten();

        let (mut at_start, mut work) =
            (HashMap::from([(function.entry(), at_entry)]), vec![function.entry()]);
        while let Some(block) = work.pop() {
            let at_end = steps_in(block).fold(at_start[&block], after);
            for next in block.successors() {
                if at_start.get(&next).is_none_or(|&known| known < at_end) {
                    at_start.insert(next, at_end);
                    work.push(next);
                }
            }
        }

        let mut flow = Flow { steps: Vec::new(), exits: Vec::new() };
        let mut at_ends = HashMap::new();
        let blocks: Vec<Block> =
            function.blocks().into_iter().filter(|block| at_start.contains_key(block)).collect();
        for &block in &blocks {
            let note = |before, each: &(Value, Step)| {
                flow.steps.push((each.0, each.1, before));
                after(before, each)
            };
            at_ends.insert(block, steps_in(block).fold(at_start[&block], note));
        }
        let has_own_work = |block: &Block| at_ends.get(block) >= Some(&Queued::Perhaps);
        for block in
            blocks.into_iter().filter(|block| block.terminator().has_op(Op::Return)).filter(has_own_work)
        {
            flow.exits.extend(exits(block, has_own_work));
        }
        flow
    }
}

/// The back end copies a block that only returns into those that jump to it, to make tail calls.
fn exits(returning: Block, has_own_work: impl Fn(&Block) -> bool) -> Vec<Exit> {
    let end = returning.terminator();
    let only_returns = last_work(returning).is_none();
    let ways_in = if only_returns { reachable(returning.predecessors(), |_| None) } else { Vec::new() };
    let tail_call =
        |block: Block| last_work(block).filter(|last| last.is_tail_call() && block.successors().len() <= 1);
    // The edge of a computed jump cannot be split.
    let is_computed = |from: &Block| matches!(from.terminator().op(), Some(Op::IndirectBr | Op::CallBr));
    if ways_in.iter().all(|&from| tail_call(from).is_none()) || ways_in.iter().any(is_computed) {
        return vec![tail_call(returning).map_or(Exit::Before(end), Exit::TailCall)];
    }
    let exit = |from| tail_call(from).map_or(Exit::Between(from, returning), Exit::TailCall);
    ways_in.into_iter().filter(has_own_work).map(exit).collect()
}

/// The last instruction before the terminator that makes any code.
fn last_work(block: Block) -> Option<Value> {
    let mut earlier = std::iter::successors(block.terminator().previous(), |each| each.previous());
    earlier.find(|each| !each.has_op(Op::Phi) && !each.callee_starts_with("llvm.lifetime."))
}
