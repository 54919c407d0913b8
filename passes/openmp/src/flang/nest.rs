//! A nest of loops in which flang does the same to every element of one array, or of two of one shape.

use super::polynomial::{Algebra, Polynomial};
use crate::ElementLoop;
use ompforge_llvm::{Builder, Dominators, Expression, Loop, Op, Type, Value, reachable};
use std::collections::HashMap;

pub struct Nest {
    shape: Loop,
    /// Where the arrays start. The nest writes to the first.
    pub arrays: Vec<Value>,
    /// Whether it is plain to see that it is always equally far into each.
    pub keeps_step: bool,
    loads: Vec<Access>,
    /// A complex number may take two.
    stores: Vec<(Access, Expression)>,
}

#[derive(Clone, Copy)]
struct Access {
    instruction: Value,
    array: usize,
    /// Within the element.
    offset: u64,
    ty: Type,
}

impl Nest {
    /// The outermost loop around a store that writes nothing but that store's element.
    pub fn around(store: Value, dominators: &Dominators) -> Option<Nest> {
        store.has_op(Op::Store).then_some(())?;
        let above = std::iter::successors(Some(store.block()), |&block| dominators.parent(block));
        let loops =
            above.filter_map(|header| Loop::at(header, dominators)).filter(|each| each.defines(store));
        let is_plain = |it: &Loop| {
            let is_quiet =
                |each: &Value| !each.may_write() || (each.has_op(Op::Store) && each.block() == store.block());
            let stays_inside = |each: &Value| each.users().into_iter().all(|user| it.defines(user));
            matches!(it.header.successors()[..], [body, exit] if it.contains(body) && !it.contains(exit))
                && it
                    .instructions()
                    .iter()
                    .all(|each| is_quiet(each) && !each.is_ordered() && stays_inside(each))
        };
        let shape = loops.take_while(is_plain).last()?;

        let in_block = store.block().instructions();
        let stores: Vec<Value> = in_block.iter().copied().filter(|each| each.has_op(Op::Store)).collect();
        let expression = |store: &Value| Expression::of(store.operand(0), |input| input.has_op(Op::Load));
        let values: Vec<Expression> = stores.iter().map(expression).collect::<Option<_>>()?;
        let inputs =
            values.iter().flat_map(Expression::steps).chain(&stores).flat_map(|each| each.operands());
        let loads = reachable(inputs.filter(|each| each.has_op(Op::Load)), |_| None);
        let before_stores: Vec<Value> = in_block.into_iter().take_while(|&each| each != stores[0]).collect();
        loads.iter().all(|load| before_stores.contains(load)).then_some(())?;

        // Each array's start, and the distance to the element that its first access is in.
        let (mut algebra, mut arrays) = (Algebra::default(), Vec::<(Value, Polynomial)>::new());
        let mut locate = |&instruction: &Value| {
            let (start, bytes) = algebra.address(instruction.address()?);
            let array = arrays.iter().position(|each| each.0 == start).unwrap_or_else(|| {
                arrays.push((start, bytes.clone()));
                arrays.len() - 1
            });
            let offset = u64::try_from(bytes.minus(&arrays[array].1).as_constant()?).ok()?;
            let ty =
                if instruction.has_op(Op::Store) { instruction.operand(0).ty() } else { instruction.ty() };
            (!shape.defines(start)).then_some(Access { instruction, array, offset, ty })
        };
        let stores: Vec<Access> = stores.iter().map(&mut locate).collect::<Option<_>>()?;
        let loads = before_stores
            .iter()
            .filter(|each| loads.contains(each))
            .map(&mut locate)
            .collect::<Option<_>>()?;
        let size = store.module().size_of(stores[0].ty);
        let fills_element = (stores.iter().zip(0..))
            .all(|(each, part)| (each.array, each.offset, each.ty) == (0, part * size, stores[0].ty));
        let keeps_step = arrays.iter().all(|each| each.1 == arrays[0].1);
        let (arrays, stores) =
            (arrays.iter().map(|each| each.0).collect(), stores.into_iter().zip(values).collect());
        fills_element.then_some(Nest { shape, arrays, keeps_step, loads, stores })
    }

    pub fn element(&self) -> Type {
        let (part, count) = (self.stores[0].0.ty, self.stores.len() as u64);
        if count == 1 { part } else { part.array(count) }
    }

    pub fn precedes(&self, instruction: Value, dominators: &Dominators) -> bool {
        dominators.block_dominates(self.shape.header, instruction.block())
    }

    /// Makes the nest leave at once, and builds in front of it.
    pub fn skip(&self) -> Builder {
        let (header, test) = (self.shape.header, self.shape.header.terminator());
        test.set_condition(test.module().int(1).zero());
        let entering =
            header.predecessors().into_iter().find(|&from| from != self.shape.latch).expect("a way in");
        Builder::before(entering.split_edge(header).terminator())
    }

    /// Does the nest's work in one loop, on arrays of so many `bytes` that stand for its own.
    pub fn build<const N: usize>(&self, b: &Builder, arrays: [Value; N], bytes: u64) {
        ElementLoop::build(b, arrays, bytes, self.element(), |b, elements| {
            let place = |it: &Access| b.offset(elements[it.array], b.i64(it.offset));
            let mut inputs: HashMap<Value, Value> =
                self.loads.iter().map(|load| (load.instruction, b.load(load.ty, place(load)))).collect();
            for (store, value) in &self.stores {
                b.store(value.build_from(b, &mut inputs), place(store));
            }
        });
    }
}
