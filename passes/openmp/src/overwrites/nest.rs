//! The loops around a store, and the conditions on which all of their iterations reach it.

use super::formula::{Formula, Reader};
use crate::{Marker, Model, Workshare};
use ompforge_abi::overwrites::Step::*;
use ompforge_llvm::{Block, IntPredicate, Loop, Op, Value, reachable};
use std::collections::HashSet;

pub struct Nest<'a> {
    model: &'a Model<'a>,
    pub reader: Reader<'a>,
    /// Outermost first.
    pub loops: Vec<Loop>,
    /// One for each index. A collapsed loop has several, and a loop over chunks none.
    pub counts: Vec<Formula>,
}

impl<'a> Nest<'a> {
    pub fn around(block: Block, model: &'a Model, parameters: &'a [Value]) -> Option<Nest<'a>> {
        let dominators = std::iter::successors(Some(block), |&each| model.dominators.parent(each));
        let loops = dominators.filter_map(|header| Loop::at(header, &model.dominators));
        let mut loops: Vec<Loop> = loops.filter(|each| each.contains(block)).collect();
        loops.reverse();
        let reader = Reader { parameters, counters: Default::default() };
        let mut nest = Nest { model, reader, loops: loops.clone(), counts: Vec::new() };
        loops.iter().try_for_each(|each| nest.enter(each))?;
        Some(nest)
    }

    fn enter(&mut self, shape: &Loop) -> Option<()> {
        let leaves_early = |&(from, to): &(Block, Block)| from != shape.header && !stops(to);
        let goes_on = shape.header.successors().first().is_some_and(|&body| shape.contains(body));
        (goes_on && !shape.exits().iter().any(leaves_early)).then_some(())?;
        let is_entered = |share: &Workshare| {
            share.body.as_ref().is_some_and(|body| self.loops.iter().any(|it| it.header == body.shape.header))
        };
        let shares = &self.model.loops;
        for (index, share) in shares.iter().enumerate() {
            let Some(body) = &share.body else { continue };
            if body.chunk_loop.as_ref().is_some_and(|chunks| chunks.header == shape.header) {
                return is_entered(share).then_some(());
            }
            if body.shape.header == shape.header {
                return match shares.iter().find(|inner| inner.within == Some(index)) {
                    Some(inner) => is_entered(inner).then_some(()),
                    None => self.enter_workshare(share),
                };
            }
        }
        self.enter_plain(shape)
    }

    fn enter_workshare(&mut self, share: &Workshare) -> Option<()> {
        let (body, whole) = (share.body.as_ref()?, share.within.map_or(share, |it| &self.model.loops[it]));
        let mut count = self.reader.invariant(whole.last?)?.join(&Formula::constant(1), Plus);
        let mut outer = Vec::new();
        for level in &body.collapse {
            let divisor = self.reader.invariant(level.quotient.operand(1))?;
            let quotient = self.add_index(count.join(&divisor, Quotient));
            outer.push((level, quotient.join(&divisor, Times)));
            self.reader.counters.insert(level.quotient, quotient);
            count = divisor;
        }
        let mut rest = self.add_index(count);
        for (level, multiple) in outer.into_iter().rev() {
            self.reader.counters.extend(level.remainders.iter().map(|&each| (each, rest.clone())));
            rest = multiple.join(&rest, Plus);
        }
        self.reader.counters.insert(body.counter, rest);
        Some(())
    }

    /// `for (i = start; i < end; i++)`, or with `<=`.
    fn enter_plain(&mut self, shape: &Loop) -> Option<()> {
        use IntPredicate::*;
        let test = shape.header.terminator().condition()?;
        let is_inclusive = match test.int_predicate()? {
            SLT | ULT => false,
            SLE | ULE => true,
            _ => return None,
        };
        let counter = test.operand(0).strip(&[Op::SExt, Op::ZExt]);
        let next = shape.header.phis().contains(&counter).then(|| counter.incoming_from(shape.latch))??;
        (next.has_op(Op::Add) && next.operand(0) == counter && next.operand(1).as_int() == Some(1))
            .then_some(())?;
        let start = self.reader.invariant(counter.incoming_from(shape.entering)?)?.then(Natural);
        let end = self.reader.invariant(test.operand(1))?.join(&Formula::constant(is_inclusive.into()), Plus);
        let index = self.add_index(end.join(&start, Minus));
        self.reader.counters.insert(counter, start.join(&index, Plus));
        Some(())
    }

    fn add_index(&mut self, count: Formula) -> Formula {
        self.counts.push(count);
        Formula::index(self.counts.len() - 1)
    }

    /// What must hold for each iteration to run one of these blocks, which lie in the innermost loop.
    pub fn conditions(&self, blocks: &[Block]) -> Option<Vec<Formula>> {
        let mut conditions = Vec::new();
        for depth in 0..=self.loops.len() {
            let header = depth.checked_sub(1).map(|outer| self.loops[outer].header);
            let start = header.map_or(self.model.draft.function.entry(), |it| it.successors()[0]);
            let goals = self.loops.get(depth).map_or(blocks.to_vec(), |inner| vec![inner.header]);
            conditions.extend(self.conditions_between(start, &goals, header)?);
        }
        Some(conditions)
    }

    /// For every way from `start` to meet one of the `goals` before it comes to `end`.
    fn conditions_between(&self, start: Block, goals: &[Block], end: Option<Block>) -> Option<Vec<Formula>> {
        let within = |blocks: Vec<Block>| blocks.into_iter().filter(move |&each| Some(each) != end);
        let leading: HashSet<Block> =
            reachable(within(goals.to_vec()), |block| within(block.predecessors())).into_iter().collect();
        leading.contains(&start).then_some(())?;
        let onward = |block: Block| if goals.contains(&block) { Vec::new() } else { block.successors() };
        let mut conditions = Vec::new();
        for block in reachable([start], |block| onward(block).into_iter().filter(|it| leading.contains(it))) {
            let Some(astray) = onward(block).iter().position(|it| !leading.contains(it) && !stops(*it))
            else {
                continue;
            };
            let condition = block.terminator().condition()?;
            // Some threads always take part in a region.
            if !(Marker::Enter.is(condition) && astray == 1) {
                let formula = self.reader.invariant(condition)?;
                conditions.push(if astray == 1 { formula } else { formula.not() });
            }
        }
        Some(conditions)
    }
}

fn stops(block: Block) -> bool {
    let traps =
        |each: &Value| each.callee_starts_with("llvm.trap") || each.callee_starts_with("__assert_fail");
    block.terminator().has_op(Op::Unreachable) && block.instructions().iter().any(traps)
}
