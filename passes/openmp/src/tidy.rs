//! Prepares a copy of a function for inlining into a draft.

use crate::Globalized;
use crate::clang::{
    enclose_in_region, keep_scalar_versions, note_if_as_emitted, reduce_items_in_place, separate_fused_loops,
    tile_scans,
};
use crate::flang_locals::{gather_locals, merge_lane_copies};
use crate::runtime;
use ompforge_abi::{Construct, LoopCall, Lowering};
use ompforge_llvm::{Function, Value};

/// A copy in SSA form with its globalized locals back on the stack and its runtime calls on stand-ins.
pub(crate) fn tidied_copy(function: Function) -> Function {
    let copy = function.duplicate();
    keep_scalar_versions(copy);
    reduce_items_in_place(copy);
    gather_locals(copy);
    tile_scans(copy, function);
    for local in Globalized::all_in(copy) {
        local.move_to_stack().set_tag(Globalized::TAG, true);
    }
    Globalized::move_variable_lengths_to_stack(copy);
    // In optimized code, `tail` promises that a callee touches nothing on this stack.
    copy.calls().into_iter().for_each(Value::clear_tail_mark);
    for (call, lowering) in runtime::calls_in(copy) {
        let callee = call.callee().expect("a runtime call");
        let name = callee.name();
        let stand_in =
            runtime::stand_in(copy.module(), name.trim_start_matches(runtime::STAND_IN), callee.ty());
        if call.called_type() == stand_in.ty() {
            call.retarget(stand_in);
        }
        match lowering {
            Lowering::Erase if call.ty().is_void() => call.erase(),
            Lowering::Erase => call.replace_and_erase(call.ty().zero()),
            // Its result says whether the region was cancelled.
            Lowering::Construct(Construct::Barrier) if !call.ty().is_void() => {
                call.replace_uses(call.ty().zero())
            }
            Lowering::Loop(LoopCall::Static { .. }) => note_if_as_emitted(call),
            Lowering::Reduce { across_teams: true } => enclose_in_region(call),
            _ => {}
        }
    }
    separate_fused_loops(copy);
    copy.run_passes("sroa,early-cse,simplifycfg,early-cse,instsimplify");
    merge_lane_copies(copy);
    copy
}
