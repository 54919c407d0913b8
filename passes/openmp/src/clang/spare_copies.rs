//! In a generic kernel, clang 23 hands the reduction across teams spare copies of its items, in case LLVM later lets
//! every thread make the call:
//!
//! ```text
//! copy(spares <- items); if (reduce(spares)) { copy(items <- spares); … }     =>     if (reduce(items)) { … }
//! ```
//!
//! A draft's reduction leaves the total in the items that it was given, so the detour changes nothing there.

use crate::runtime::{self, ABI};
use ompforge_abi::Lowering;
use ompforge_llvm::{Function, Op, Uses, Value};

pub fn reduce_items_in_place(function: Function) {
    for (call, lowering) in runtime::calls_in(function) {
        if lowering == (Lowering::Reduce { across_teams: true }) {
            bypass(call);
        }
    }
}

fn bypass(reduce: Value) -> Option<()> {
    // The list is followed by two helpers for warps, and then by those that copy to and from a table.
    let [spare_list, _, _, to_table, from_table, ..] = reduce.arguments()[ABI.list_across_teams..] else {
        return None;
    };
    let calls = |call: &Value, helper: Value| call.is_call() && call.called_value() == helper;
    let out = reduce.previous().filter(|call| calls(call, to_table))?;
    let back = Some(reduce.block().successors().first()?.first()).filter(|call| calls(call, from_table))?;
    let [spares, _, items] = out.arguments()[..] else { return None };
    let (list, spares) = (Uses::of(spare_list.underlying_object()), spares.underlying_object());
    let lists_a_spare =
        |write: &Value| write.has_op(Op::Store) && write.operand(0).underlying_object() == spares;
    let is_detour = out.arguments() == back.arguments()
        && spares.has_op(Op::Alloca)
        && list.calls == [reduce]
        && list.writes.iter().all(lists_a_spare);
    is_detour.then(|| {
        list.writes.iter().chain([&out, &back]).for_each(|each| each.erase());
        reduce.set_operand(ABI.list_across_teams, items);
    })
}
