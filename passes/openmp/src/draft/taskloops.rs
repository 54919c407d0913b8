//! Has the team share a taskloop that one thread meets.
//!
//! ```text
//! parallel                              before();                  // a sequential part
//!   single { before();           =>     parallel { tasks thread, thread + threads, ... }
//!            taskloop; after(); }       after();
//! ```
//!
//! Any thread of a team may run any of its tasks. If the others do nothing else in the region, it means the same as its
//! first thread running it alone. Its locals then become the team's, so tasks can reach them wherever they run.

use super::Draft;
use super::thread_counts::sets_threads;
use crate::task_runner::{TaskItem, TaskRunner};
use crate::{Effects, Marker, Region, Regions, is_team_object, runtime};
use ompforge_abi::{ALLOCATION_ALIGNMENT, Construct, Lowering, Query, TEAM_REDUCTION};
use ompforge_llvm::{Block, Builder, Dominators, Function, IntPredicate, Op, Uses, Value};
use std::collections::HashSet;

const DECIDED: &str = "ompforge.decided";

/// Such a call must stay whole until the kernel around it is flat.
pub fn is_undecided(call: Value) -> bool {
    TaskRunner::of(call).is_some() && !call.has_tag(DECIDED)
}

/// Decides on every taskloop that has come into the draft. Returns whether there was any.
pub fn share_taskloops(draft: &mut Draft, regions: &Regions) -> bool {
    let calls = draft.function.instructions_where(|&each| is_undecided(each));
    let runners: Vec<TaskRunner> = calls.iter().filter_map(|&call| TaskRunner::of(call)).collect();
    let dominators = (!calls.is_empty()).then(|| Dominators::of(draft.function));
    let is_lone = |(_, blocks): &&(Region, Vec<Block>)| {
        let holds_any = calls.iter().any(|call| blocks.contains(&call.block()));
        holds_any && dominators.as_ref().is_some_and(|dominators| has_one_actor(draft, blocks, dominators))
    };
    let lone: Vec<&(Region, Vec<Block>)> = regions.outermost.iter().filter(is_lone).collect();

    let mut shared = Vec::new();
    for runner in runners {
        let (call, place) = (runner.call, regions.place(runner.call));
        call.set_tag(DECIDED, true);
        let region = place.active_region().filter(|region| lone.iter().any(|(each, _)| each == region));
        match (runner.obstacle(), region) {
            (None, Some(region)) => {
                draft.made("OF131", call, "the team shares the taskloop's tasks");
                shared.push((runner, region, region.width()));
            }
            (obstacle, _) => {
                let why = obstacle.unwrap_or_else(|| match place.active_region() {
                    None => "its team has no other; put it in parallel and single".into(),
                    Some(_) => "its region does more than one thread's plain work; give it a region with only single or masked in it".into(),
                });
                draft.missed("OF132", call, format!("one thread runs all of the taskloop, because {why}"));
            }
        }
    }
    let sharing = lone.into_iter().filter(|(region, _)| shared.iter().any(|(_, each, _)| each == region));
    sharing.for_each(|(region, blocks)| make_sequential(draft, *region, blocks));
    shared.into_iter().for_each(|(runner, _, width)| share(draft, runner, width));
    !calls.is_empty()
}

fn picks_first_thread(call: Value) -> bool {
    match runtime::lowering(call) {
        Some(Lowering::Construct(Construct::Query(Query::FirstThread))) => true,
        Some(Lowering::Construct(Construct::Query(Query::Masked))) => call.operand(2).is_zero(),
        _ => false,
    }
}

/// The block that only the first thread enters on account of this call.
fn first_threads_arm(call: Value) -> Option<Block> {
    let [test] = call.users()[..] else { return None };
    let end = call.block().terminator();
    let is_test = test.int_predicate() == Some(IntPredicate::NE) && test.operand(1).is_zero();
    let arm = (is_test && end.condition() == Some(test)).then(|| call.block().successors()[0])?;
    (arm.predecessors().len() == 1).then_some(arm)
}

/// Whether only a region's first thread leaves a trace, and needs nothing there that a sequential part lacks.
fn has_one_actor(draft: &Draft, blocks: &[Block], dominators: &Dominators) -> bool {
    let instructions = || blocks.iter().flat_map(|block| block.instructions());
    let arms: Vec<Block> =
        instructions().filter(|&each| picks_first_thread(each)).filter_map(first_threads_arm).collect();
    let is_harmless = |each: Value| {
        let is_firsts = arms.iter().any(|&arm| dominators.block_dominates(arm, each.block()));
        let effects = draft.program.effects(each) - Effects::READS;
        match runtime::lowering(each).filter(|lowering| lowering.needs_state()) {
            Some(Lowering::Construct(Construct::Barrier)) => true,
            Some(Lowering::Construct(Construct::Query(Query::ThreadNum | Query::NumThreads))) => is_firsts,
            Some(_) => picks_first_thread(each),
            None if Marker::Enter.is(each) || each.has_op(Op::Alloca) => false,
            None if TaskRunner::of(each).is_some() => {
                is_firsts && (can_share(each) || !effects.contains(Effects::RUNTIME))
            }
            None if is_firsts => !effects.intersects(Effects::OBSERVES | Effects::HARDWARE),
            None => effects.is_empty() && !writes_team_object(each),
        }
    };
    !sets_threads(draft) && instructions().all(is_harmless)
}

/// Tasks that stay in one thread would find themselves at another nesting level.
fn can_share(call: Value) -> bool {
    TaskRunner::of(call).is_some_and(|runner| runner.obstacle().is_none())
}

fn writes_team_object(instruction: Value) -> bool {
    let target = || {
        instruction.address().or_else(|| instruction.is_memory_intrinsic().then(|| instruction.operand(0)))
    };
    instruction.may_write() && target().is_some_and(|address| is_team_object(address.underlying_object()))
}

fn make_sequential(draft: &Draft, region: Region, blocks: &[Block]) {
    let inside: HashSet<Block> = blocks.iter().copied().collect();
    let is_regions = |object: &Value| {
        let users = Uses::of(*object).derived.into_iter().flat_map(Value::users);
        !is_team_object(*object) && users.into_iter().any(|user| inside.contains(&user.block()))
    };
    draft
        .function
        .with_op(Op::Alloca)
        .into_iter()
        .filter(is_regions)
        .for_each(|object| draft.give_to_team(object));

    for call in blocks.iter().flat_map(|block| block.instructions()) {
        let Some(Lowering::Construct(construct)) = runtime::lowering(call) else { continue };
        match construct {
            Construct::Query(Query::ThreadNum) => call.replace_uses(call.ty().zero()),
            Construct::Query(Query::NumThreads) => call.replace_uses(region.width()),
            Construct::Query(_) => call.replace_uses(call.ty().constant(1)),
            _ => {}
        }
        call.erase();
    }
    let after = blocks.iter().copied().chain([region.enter.block()]).flat_map(Block::successors);
    let ends: HashSet<Value> =
        after.map(Block::first_after_phis).filter(|&first| Marker::Leave.is(first)).collect();
    ends.into_iter().for_each(Value::erase);
    region.enter.replace_and_erase(region.enter.ty().constant(1));
}

fn share(draft: &Draft, runner: TaskRunner, width: Value) {
    let (b, items) = (Builder::after(runner.call), runner.items());
    b.if_then(Marker::Enter.call(&b, &[width]), |b| {
        let copies: Vec<Value> = items.iter().map(|item| own_copy(draft, b, item)).collect();
        runner.deal(b.widen(Marker::Thread.get(b)), b.widen(width), &copies);
        runner.call.move_before(b.position());
        if !items.is_empty() {
            reduce(draft, b, &items, &copies);
        }
    });
    Marker::Leave.get(&b);
}

fn own_copy(draft: &Draft, b: &Builder, item: &TaskItem) -> Value {
    let bytes = item.bytes.as_int().expect("a shared loop's items have constant sizes") as u64;
    let ty = if [1, 2, 4, 8].contains(&bytes) {
        b.module().int(8 * bytes as u32)
    } else {
        b.module().int(8).array(bytes)
    };
    // A type's size is a multiple of its alignment.
    let copy = b.generic(b.local(ty, ALLOCATION_ALIGNMENT.max(1 << bytes.max(1).trailing_zeros())));
    draft.program.inline(call(b, item.initializer, copy, item.address));
    copy
}

fn call(b: &Builder, function: Value, first: Value, second: Value) -> Value {
    b.call(function.as_function().expect("clang names it"), &[first, second])
}

/// As clang ends a region with a `reduction` clause.
fn reduce(draft: &Draft, b: &Builder, items: &[TaskItem], copies: &[Value]) {
    let (module, pointer) = (b.module(), b.module().pointer(0));
    let list = b.generic(b.local(pointer.array(items.len() as u64), 8));
    (0..).zip(copies).for_each(|(index, &copy)| _ = b.store(copy, b.offset(list, b.i64(8 * index))));
    let arguments = [pointer.zero(), b.i64(0), list, combiner(draft, items).value(), pointer.zero()];
    let ty = module.int(32).function(&arguments.map(Value::ty));
    let holds_total = b.call(runtime::stand_in(module, TEAM_REDUCTION, ty), &arguments);
    b.if_then(b.eq(holds_total, b.i32(1)), |b| {
        for (item, &copy) in items.iter().zip(copies) {
            draft.program.inline(call(b, item.combiner, item.address, copy));
        }
    });
}

fn combiner(draft: &Draft, items: &[TaskItem]) -> Function {
    let (module, pointer) = (draft.function.module(), draft.function.module().pointer(0));
    let function = draft.function.helper("taskloop.combiner", module.void().function(&[pointer; 2]));
    let b = function.define();
    for (index, item) in (0..).zip(items) {
        let [into, from] =
            [0, 1].map(|list| b.load(pointer, b.offset(function.parameters()[list], b.i64(8 * index))));
        draft.program.inline(call(&b, item.combiner, into, from));
    }
    function
}
