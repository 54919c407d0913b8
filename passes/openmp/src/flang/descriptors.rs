//! The *descriptor* of a Fortran array holds its address, bounds and strides. flang reads it at every access.
//!
//! If a kernel changes no descriptor but its own locals, the fields of those that it is handed are as good as
//! arguments. In the draft each is a call without effects, and in the end one load as the kernel starts.

use crate::field;
use crate::{Effects, Program, runtime};
use ompforge_llvm::{Function, Op, Uses, Value};

/// Where a descriptor has the array's address. Each dimension then has a lower bound, an extent and a stride in bytes.
pub const ADDRESS: u64 = 0;
pub const FIRST_LOWER_BOUND: u64 = 24;
pub const FIRST_STRIDE: u64 = 40;
pub const DIMENSION_BYTES: u64 = 24;

/// flang's names in its type-based alias tags.
const DESCRIPTOR: &str = "descriptor member";
const DATA: &str = "any data access";

fn is_tagged(access: Value, name: &str) -> bool {
    access.access_types().iter().any(|each| each == name)
}

/// Returns whether there are such fields.
pub(crate) fn fix_fields(function: Function, program: &Program) -> bool {
    let module = function.module();
    let is_handed_in = |base: Value| base.is_argument() || base.as_global().is_some();
    let loads = function.instructions_where(|each| {
        each.has_op(Op::Load)
            && !each.is_ordered()
            && is_handed_in(module.base_and_offset(each.operand(0)).0)
            && is_tagged(*each, DESCRIPTOR)
    });
    if loads.is_empty() || may_change_descriptors(function, program) {
        return false;
    }
    let whole: Vec<Value> = function.parameters().into_iter().filter(|&each| is_descriptor(each)).collect();
    let (b, mut changed) = (function.prologue(), false);
    for load in loads {
        let (base, offset) = module.base_and_offset(load.operand(0));
        if (whole.contains(&base) || !base.is_argument())
            && let Some(field) = field::at(&b, base, offset, load.ty())
        {
            load.replace_uses(field);
            changed = true;
        }
    }
    changed
}

/// As opposed to a structure with one among its members, of which the device may have only some.
fn is_descriptor(parameter: Value) -> bool {
    let uses = Uses::of(parameter);
    let picks_member =
        |each: &Value| each.has_op(Op::GetElementPtr) && each.stepped_type().is_named_structure();
    !uses.derived.iter().any(picks_member) && uses.reads.iter().all(|&read| is_tagged(read, DESCRIPTOR))
}

fn may_change_descriptors(function: Function, program: &Program) -> bool {
    let callees: Vec<Function> = (function.calls().into_iter())
        .filter(|&call| runtime::lowering(call).is_none() && program.effects(call).contains(Effects::WRITES))
        .filter_map(Value::callee)
        .filter(|callee| callee.has_final_body())
        .collect();
    let code = program.reached_from_all(&callees).into_iter().chain([function]);
    code.flat_map(Function::instructions).any(|each| may_change_descriptor(each, program))
}

fn may_change_descriptor(instruction: Value, program: &Program) -> bool {
    let effects = program.effects(instruction);
    if !effects.contains(Effects::WRITES) || instruction.is_ordered() {
        false
    } else if instruction.has_op(Op::Store) {
        // The stores of OpenMP's own constructs have no tag.
        let ty = instruction.operand(0).ty();
        let is_complex = matches!(ty.fields()[..], [part, _] if part.is_float());
        let is_number = ty.is_float() || ty.int_bits().is_some() || is_complex;
        !(is_tagged(instruction, DATA) || is_number && instruction.access_types().is_empty())
    } else if instruction.is_memory_intrinsic() {
        !is_tagged(instruction, DATA)
    } else {
        let is_seen_into = instruction.callee().is_some_and(Function::has_final_body);
        !is_seen_into && runtime::lowering(instruction).is_none()
    }
}
