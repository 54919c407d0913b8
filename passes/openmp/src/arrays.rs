//! The private copies of long arrays in a reduction, and whether they are only ever updated.
//!
//! clang gives every thread a copy, which it folds into the team's copy, which it folds into the original.

use crate::clang::is_enclosure;
use crate::combiner::{combines_values, element_combiner};
use crate::{
    ConstantStart, Draft, Effects, ElementLoop, Item, Obstacle, Operator, Reduction, Refusal, Region, Update,
};
use ompforge_llvm::{Block, Dominators, Expression, Function, Op, Uses, Value, reachable};
use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

pub struct Array {
    /// The index of its reduction, and that one's runtime call.
    pub reduction: usize,
    pub call: Value,
    pub region: Region,
    pub item: Item,
    /// Folds the element at its second address into the one at its first.
    pub combiner: Function,
    /// clang's loop that folds this copy into the one outside.
    pub combination: ElementLoop,
    /// The first element of that outer copy, computed in front of the runtime call.
    pub outer: Expression,
    /// Whether the kernel reads that copy elsewhere, as an initializer does through `omp_orig`.
    pub outer_is_read: bool,
    /// The stores that fill a team's copy, if every thread of the reduction's region runs them, as with flang.
    pub filled_by_all: Vec<Value>,
    pub updates: Option<Updates>,
    pub constant_start: Option<ConstantStart>,
    /// Whether the combiner depends on the bytes of its two elements alone, and so not on where or when it runs.
    pub combines_values: bool,
}

/// All that the program does with a copy.
pub struct Updates {
    pub operator: Operator,
    pub identity: Value,
    /// clang's loop that fills the copy with the identity.
    pub initialization: ElementLoop,
    /// The first element of the copy outside, computed in front of that loop.
    pub outer: Expression,
    pub all: Vec<Update>,
    /// Whether threads synchronize between that loop and the runtime call.
    pub synchronize: bool,
}

impl Array {
    /// What it is folded into.
    pub(crate) fn outer_object(&self) -> Value {
        base_of(self.combination.start(self.combination.target))
    }
}

pub(crate) struct ArrayReader<'a> {
    draft: &'a Draft<'a>,
    dominators: &'a Dominators,
    /// By the objects that they walk through from the start.
    loops: OnceCell<HashMap<Value, Vec<ElementLoop>>>,
    /// The arrays read so far, by what they are folded into.
    folded_into: HashMap<Value, Vec<usize>>,
    /// What may read each outer copy.
    readers: HashMap<Value, Vec<Value>>,
    pub arrays: Vec<Array>,
}

impl<'a> ArrayReader<'a> {
    pub fn new(draft: &'a Draft<'a>, dominators: &'a Dominators) -> Self {
        let (folded_into, readers) = Default::default();
        ArrayReader { draft, dominators, loops: OnceCell::new(), folded_into, readers, arrays: Vec::new() }
    }

    pub fn read(&mut self, index: usize, reduction: &Reduction, item: Item) -> Result<(), Refusal> {
        // A large structure looks like an array of bytes once clang has globalized it.
        let Some(combiner) = element_combiner(reduction, &item) else { return Ok(()) };
        let unknown = || Obstacle::unknown_shape("an array reduction").at(reduction.call);
        let folds_copy = |each: &&ElementLoop| {
            let reads_item = |source| each.start(source).underlying_object() == item.object;
            each.source.is_some_and(reads_item) && reduction.combines(each.target)
        };
        let combination = self.loops_over(item).iter().find(folds_copy).ok_or_else(unknown)?.clone();
        let start = combination.start(combination.target);
        let readers = self.readers.entry(start.underlying_object()).or_insert_with_key(|&outer| {
            let uses = Uses::of(outer);
            [uses.reads, uses.calls, uses.escapes].concat()
        });
        let mut array = Array {
            reduction: index,
            call: reduction.call,
            region: reduction.place.active_region().expect("a reduction among several threads"),
            item,
            combiner,
            combination,
            outer: Expression::at(start, reduction.call, self.dominators).ok_or_else(unknown)?,
            outer_is_read: readers.iter().any(|&each| !reduction.combines(each)),
            filled_by_all: Vec::new(),
            updates: None,
            constant_start: self.constant_start(item),
            combines_values: combines_values(combiner, self.draft.program),
        };
        if reduction.across_teams && !is_enclosure(array.region.enter) {
            array.filled_by_all = self.first_filling(item, &Uses::of(item.object)).ok_or_else(unknown)?.1;
        }
        array.updates = self.updates_of(&array, reduction);
        self.folded_into.entry(array.outer_object()).or_default().push(self.arrays.len());
        self.arrays.push(array);
        Ok(())
    }

    fn constant_start(&self, item: Item) -> Option<ConstantStart> {
        let uses = Uses::of(item.object);
        let is_filled = |each: &&ElementLoop| each.start(each.target).underlying_object() == item.object;
        let comes_first = |each: &&ElementLoop| {
            uses.accesses()
                .chain(uses.calls.iter().copied())
                .all(|access| self.precedes(each, access.block()))
        };
        ConstantStart::read(self.loops_over(item).iter().filter(is_filled).find(comes_first)?)
    }

    fn loops_over(&self, item: Item) -> &[ElementLoop] {
        let index = || {
            let mut by_object: HashMap<Value, Vec<ElementLoop>> = HashMap::new();
            for each in ElementLoop::all(self.draft.function, self.dominators) {
                for pointer in each.source.into_iter().chain([each.target]) {
                    if let (object, 0) = self.draft.function.module().base_and_offset(each.start(pointer)) {
                        by_object.entry(object).or_default().push(each.clone());
                    }
                }
            }
            by_object
        };
        self.loops.get_or_init(index).get(&item.object).map_or(&[], Vec::as_slice)
    }

    /// Proves that the combiner is a built-in operator, that the copy starts as its identity, that nothing
    /// else can reach the copy, and that each of the program's accesses belongs to an update with it.
    fn updates_of(&self, array: &Array, reduction: &Reduction) -> Option<Updates> {
        let (object, uses) = (array.item.object, Uses::of(array.item.object));
        let operator = built_in_operator(array.combiner)?;
        let (initialization, fills) = self.first_filling(array.item, &uses)?;
        let [fill] = fills[..] else { return None };
        let identity = fill.operand(0);
        let is_neutral = operator.has_identity(identity)
            && object.module().size_of(identity.ty()) == array.combination.element_bytes();
        let is_contained = uses.calls.is_empty()
            && !uses.mixed
            && uses.escapes.iter().all(|&store| reduction.lists(&array.item, store));
        if !(is_neutral && is_contained) {
            return None;
        }

        let inner = self.folded_into.get(&object).into_iter().flatten().map(|&index| &self.arrays[index]);
        let folds_in = |other: &&Array| {
            other.updates.as_ref().is_some_and(|it| (it.operator, it.identity) == (operator, identity))
        };
        let clangs = inner
            .filter(folds_in)
            .map(|other| &other.combination)
            .chain([initialization, &array.combination]);
        let clangs: HashSet<Block> = clangs.flat_map(|each| &each.shape.blocks).copied().collect();
        let is_programs = |access: &&Value| !clangs.contains(&access.block());
        let all_writes = uses.writes.iter().copied().collect();
        let fits = |update: &Update| {
            (update.operator, update.load.ty()) == (operator, identity.ty())
                && base_of(update.load.operand(0)) == object
                && update.is_uninterrupted(&all_writes)
        };
        let reads = uses.reads.iter().filter(is_programs);
        let all: Vec<Update> = reads.map(|&load| Update::at(load).filter(fits)).collect::<Option<_>>()?;
        let start = array.combination.start(array.combination.target);
        let outer = Expression::at(start, initialization.entry_test(), self.dominators)?;
        (all.len() == uses.writes.iter().filter(is_programs).count()).then(|| Updates {
            operator,
            identity,
            initialization: initialization.clone(),
            outer,
            all,
            synchronize: self.synchronizes_between(initialization, array.call),
        })
    }

    /// The loop that comes before every access, and its stores.
    fn first_filling(&self, item: Item, uses: &Uses) -> Option<(&ElementLoop, Vec<Value>)> {
        let comes_first = |each: &&ElementLoop| {
            each.source.is_none() && uses.accesses().all(|access| self.precedes(each, access.block()))
        };
        let filling = self.loops_over(item).iter().find(comes_first)?;
        let writes = filling.shape.instructions().into_iter().filter(|each| each.may_write());
        let writes: Vec<Value> = writes.collect();
        writes.iter().all(|each| each.has_op(Op::Store)).then_some((filling, writes))
    }

    fn precedes(&self, filling: &ElementLoop, block: Block) -> bool {
        block != filling.shape.entering && self.dominators.block_dominates(filling.shape.entering, block)
    }

    fn synchronizes_between(&self, filling: &ElementLoop, end: Value) -> bool {
        let next = |block: Block| {
            let successors = if block == end.block() { Vec::new() } else { block.successors() };
            successors.into_iter().filter(|&next| self.precedes(filling, next))
        };
        let before_end = |block: Block| block.instructions().into_iter().take_while(|&each| each != end);
        let mut between = reachable(next(filling.shape.entering), next).into_iter().flat_map(before_end);
        between.any(|each| self.draft.program.effects(each).contains(Effects::SYNCHRONIZES))
    }
}

fn base_of(pointer: Value) -> Value {
    pointer.strip(&[Op::GetElementPtr, Op::AddrSpaceCast])
}

/// The operator of an element combiner that is `*to = *to OP *from` and nothing more.
fn built_in_operator(combiner: Function) -> Option<Operator> {
    use Op::*;
    let [to, from] = combiner.parameters()[..] else { return None };
    let update =
        combiner.with_op(Load).into_iter().filter(|load| load.operand(0) == to).find_map(Update::at)?;
    let is_among = |each: &Value, ops: &[Op]| each.op().is_some_and(|op| ops.contains(&op));
    let (accesses, others): (Vec<Value>, Vec<Value>) =
        combiner.instructions().into_iter().partition(|each| is_among(each, &[Load, Store]));
    let (plumbing, arithmetic): (Vec<Value>, Vec<Value>) = (others.into_iter())
        .filter(|each| !is_among(each, &[SExt, ZExt, Trunc]))
        .partition(|each| each.is_branch() || is_among(each, &[Select, Return]));
    let [operation] = arithmetic[..] else { return None };
    let is_operator = is_among(&operation, &[Add, FAdd, Mul, FMul, And, Or, Xor, ICmp, FCmp, Call])
        && !operation.callee_starts_with("llvm.fmuladd");
    let mut steps = accesses.iter().chain(&plumbing).chain(&arithmetic).filter(|each| !each.is_call());
    let has_constants = steps.any(|each| each.operands().iter().any(|operand| operand.is_constant()));
    let [other] = from.users()[..] else { return None };
    let reads_other = other.has_op(Load) && other.ty() == update.load.ty() && !other.is_unused();
    (is_operator && accesses.len() == 3 && reads_other && !has_constants).then_some(update.operator)
}
