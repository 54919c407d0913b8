//! On a GPU flang leaves out the barrier that ends a `do` construct, and puts one after a reduction even where
//! the region ends.

use crate::{Marker, is_team_object, runtime};
use ompforge_abi::{BARRIER, Construct, Lowering};
use ompforge_llvm::{Builder, Function, Op, Value};

const ADDED: &str = "ompforge.added-barrier";

/// Nothing shows a `nowait`, so every loop gets one. All of a region's threads must meet the loop anyway.
pub(super) fn add_barrier(b: &Builder) {
    let module = b.module();
    let barrier = runtime::stand_in(module, BARRIER, module.function_type("vpi"));
    b.call(barrier, &[module.pointer(0).zero(), b.i32(0)]).set_tag(ADDED, true);
}

/// Those that the end of their region follows, and added ones that a reduction follows, which has its own.
pub fn drop_needless_barriers(function: Function) {
    let next = |each: &Value| match each.next() {
        None if each.is_branch() && each.condition().is_none() => {
            Some(each.block().successors()[0].first_after_phis())
        }
        next => next,
    };
    // Jumps may go round in a circle.
    let most_steps = function.instructions().len();
    for (call, lowering) in runtime::calls_in(function).into_iter().rev() {
        if lowering != Lowering::Construct(Construct::Barrier) {
            continue;
        }
        let later = || std::iter::successors(next(&call), next).take(most_steps);
        let is_idle = |each: &Value| {
            !(each.may_read() || each.may_write()) || each.callee_starts_with("llvm.lifetime.")
        };
        let is_local = |each: &Value| {
            let object = each.address().map(Value::underlying_object);
            object.is_some_and(|object| object.has_op(Op::Alloca) && !is_team_object(object))
        };
        let ends_region = later().find(|each| !is_idle(each)).is_some_and(|each| Marker::Leave.is(each));
        let first_shared = later().find(|each| !is_idle(each) && !is_local(each));
        let reduces =
            first_shared.and_then(runtime::lowering) == Some(Lowering::Reduce { across_teams: false });
        if ends_region || (call.has_tag(ADDED) && reduces) {
            call.erase();
        }
    }
}
