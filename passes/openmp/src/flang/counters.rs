//! flang leaves the counter of a `do` inside `teams loop` shared among a team's threads.
//!
//! A team's variable that is read only where the same iteration has written it can be each thread's own.

use super::loops::read_body;
use crate::Marker;
use crate::team_object::{IN_EVERY_THREAD, is_team_object};
use ompforge_abi::Sharing;
use ompforge_llvm::{Dominators, Function, Op, Uses, Value};

/// The kernel must have no locks, under which another thread could write in between.
pub fn give_counters_to_threads(function: Function) {
    let dominators = Dominators::of(function);
    // No barrier can stand in a loop that teams share.
    let is_combined = |start: &Value| start.operand(0).as_int() == Some(Sharing::Both as i64);
    let starts = Marker::Trips.calls_in(function).into_iter().filter(is_combined);
    let loops: Vec<_> = starts.filter_map(|start| read_body(start, &dominators)).collect();
    for object in function.with_op(Op::Alloca).into_iter().filter(|&each| is_team_object(each)) {
        let uses = Uses::of(object);
        let is_own = |&read: &Value| {
            let sets = |store: &&Value| {
                store.has_op(Op::Store)
                    && (store.operand(1), store.operand(0).ty()) == (read.operand(0), read.ty())
                    && dominators.dominates(**store, read)
            };
            let around = loops.iter().find(|body| read.has_op(Op::Load) && body.shape.defines(read));
            around.is_some_and(|body| uses.writes.iter().filter(sets).any(|&store| body.shape.defines(store)))
        };
        if !loops.is_empty() && uses.is_complete() && !uses.mixed && uses.reads.iter().all(is_own) {
            object.set_tag(IN_EVERY_THREAD, true);
        }
    }
}
