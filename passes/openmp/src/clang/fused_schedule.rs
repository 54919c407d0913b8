//! For `distribute parallel for` with a reduction and no schedule, clang 23 leaves the teams' loop out. Each team opens
//! one region, whose loop deals all iterations to the threads of all teams:
//!
//! ```text
//! parallel(0, last) {                          distribute_init(&lower, &upper);
//!   for_init(FUSED, &lower, &upper);     =>    for each chunk
//!   …                                            parallel(lower, upper) { for_init(FUSED, &lower, &upper); … }
//! }
//! ```
//!
//! A draft gets the usual form back. The program named no schedule, so either is right.

use super::Fork;
use super::loops::{RESTORED, is_as_emitted, is_fused, note_if_as_emitted};
use crate::runtime::{self, STAND_IN};
use ompforge_abi::{BLOCK_SIZE_QUERY, LoopCall, Lowering, loop_among_teams};
use ompforge_llvm::{Builder, Function, IntPredicate, Op, Type, Uses, Value};

const CHUNKS_OF_TEAMS: u32 = 91;

/// For a function whose runtime calls are on stand-ins, and whose locals are still on the stack.
pub fn separate_fused_loops(function: Function) {
    let forks = runtime::calls_in(function).into_iter().filter(|&(_, lowering)| lowering == Lowering::Fork);
    forks.filter_map(|(call, _)| OuterLoop::read(Fork::read(call).ok()?)).for_each(OuterLoop::build);
}

/// With debug information, a region's body only calls the function that holds its code.
fn fused_starts(body: Function) -> Vec<Value> {
    let functions = body.calls().into_iter().filter_map(Value::callee).chain([body]);
    let among_threads =
        |lowering| matches!(lowering, Lowering::Loop(LoopCall::Static { among_teams: false, .. }));
    let starts = functions.flat_map(runtime::calls_in).filter(|&(_, lowering)| among_threads(lowering));
    starts.map(|(call, _)| call).filter(|&start| is_fused(start)).collect()
}

/// clang still makes the variables of the loop that it leaves out, and `lastprivate` reads one of them.
struct OuterLoop {
    fork: Fork,
    inner_start: Value,
    is_last: Value,
    lower: Value,
    upper: Value,
    stride: Value,
}

impl OuterLoop {
    fn read(fork: Fork) -> Option<OuterLoop> {
        let starts = fused_starts(fork.body);
        let inner_start = *starts.first().filter(|_| starts.iter().all(|&start| is_as_emitted(start)))?;
        let counter = inner_start.operand(8).ty();
        let only_store = |slot: Value| {
            let object = slot.underlying_object();
            let [store] = Uses::of(object).writes[..] else { return None };
            (object.has_op(Op::Alloca) && store.has_op(Op::Store)).then_some(store)
        };
        let passed = |index: usize| {
            let load = fork.captures.get(index)?.operand(0).strip(&[Op::IntToPtr, Op::ZExt, Op::SExt]);
            (load.has_op(Op::Load) && load.ty() == counter).then(|| only_store(load.operand(0)))?
        };
        let (lower, upper) = (passed(0)?, passed(1)?);
        let mut stores =
            std::iter::successors(upper.next(), |each| each.next()).filter(|each| each.has_op(Op::Store));
        let (stride, is_last) = (stores.next()?, stores.next()?);
        let sets = |store: Value, ty: Type, number| {
            store.operand(0) == ty.constant(number) && only_store(store.operand(1)) == Some(store)
        };
        let flag = fork.call.module().int(32);
        let fits = sets(lower, counter, 0) && sets(stride, counter, 1) && sets(is_last, flag, 0);
        let [is_last, lower, upper, stride] = [is_last, lower, upper, stride].map(|store| store.operand(1));
        fits.then_some(OuterLoop { fork, inner_start, is_last, lower, upper, stride })
    }

    fn build(self) {
        let OuterLoop { fork, inner_start, is_last, lower, upper, stride } = self;
        let (b, module) = (Builder::before(fork.call), fork.call.module());
        let signed = matches!(
            runtime::lowering(inner_start),
            Some(Lowering::Loop(LoopCall::Static { signed: true, .. }))
        );
        let at_most = if signed { IntPredicate::SLE } else { IntPredicate::ULE };
        let ty = inner_start.operand(8).ty();
        let stand_in =
            |name: &str, ty| module.declare(&format!("{STAND_IN}{name}"), ty, &["convergent", "nounwind"]);

        let (last, counter) = (b.load(ty, upper), b.local(ty, module.alignment_of(ty)));
        let block_size = b.call(stand_in(BLOCK_SIZE_QUERY, module.int(32).function(&[])), &[]);
        let init =
            stand_in(&loop_among_teams(&runtime::real_callee(inner_start).name()), inner_start.called_type());
        let [place, thread] = [0, 1].map(|index| fork.call.operand(index));
        let slots = [is_last, lower, upper, stride].map(|slot| b.generic(slot));
        let steps = [ty.constant(1), b.resize(block_size, ty)];
        b.store(last, upper);
        let start = b.call(init, &[&[place, thread, b.i32(CHUNKS_OF_TEAMS)][..], &slots, &steps].concat());
        let enter_chunk = |b: &Builder| {
            let end = b.load(ty, upper);
            b.store(b.select(b.compare(at_most, end, last), end, last), upper);
            b.store(b.load(ty, lower), counter);
        };
        enter_chunk(&b);
        let mut after_region = None;
        b.while_true(
            |b| b.compare(at_most, b.load(ty, counter), last),
            |b| {
                for (store, slot) in fork.captures.iter().zip([lower, upper]) {
                    store.set_operand(0, b.convert(b.widen(b.load(ty, slot)), store.operand(0).ty()));
                }
                let step = *after_region.insert(b.load(ty, stride));
                for slot in [lower, upper] {
                    b.store(b.add(b.load(ty, slot), step), slot);
                }
                enter_chunk(b);
            },
        );
        drop(b);
        let after_region = after_region.expect("just built");
        fork.captures.iter().chain([&fork.call]).for_each(|each| each.move_before(after_region));
        start.set_tag(RESTORED, true);
        note_if_as_emitted(start);
    }
}
