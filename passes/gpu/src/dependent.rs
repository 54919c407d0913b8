//! Dependent launch: the GPU prepares a kernel while the one before it drains.

use crate::architecture_of;
use ompforge_llvm::{Builder, Function, Value};

/// Makes the kernel wait here for the one before it, if its GPU can. Returns whether it does.
/// `code` is the kernel and all that it calls. `inputs` are the parameters whose memory another kernel may write.
pub fn wait_for_previous_kernel(b: &Builder, code: &[Function], inputs: &[Value]) -> bool {
    let kernel = b.position().function();
    let is_read_only_load = |each: &Value| {
        each.has_tag("invariant.load")
            || each.callee_starts_with("llvm.nvvm.ldg")
            || each.callee_starts_with("llvm.nvvm.ldu")
    };
    let is_no_alias = |(index, each)| inputs.contains(each) && kernel.parameter_has_flag(index, "noalias");
    // ptxas may move a load of read-only memory above the wait, and LLVM takes `noalias` memory to be that.
    let waits = architecture_of(kernel).has_dependent_launch()
        && !kernel.parameters().iter().enumerate().any(is_no_alias)
        && code.iter().all(|function| function.instructions_where(is_read_only_load).is_empty());
    if waits {
        b.ordered_assembly("griddepcontrol.wait;");
    }
    waits
}
