//! Gives a Fortran kernel a second version for the usual descriptors: those of arrays whose neighbouring elements
//! touch, and whose extents and strides fit an unsigned word. A subscript then costs one multiplication instead of three.

use crate::team::Rewrite;
use ompforge_llvm::{Builder, Op, Uses, Value};
use ompforge_openmp::descriptors::{ADDRESS, DIMENSION_BYTES, FIRST_LOWER_BOUND, FIRST_STRIDE};
use ompforge_openmp::{Draft, Field, load_fields};
use std::collections::HashMap;

pub fn load_descriptors(rewrite: &mut Rewrite, draft: &Draft) {
    let (function, card) = (draft.function, draft.card);
    let fields = load_fields(function);
    let Some(last) = fields.last() else { return };
    let stack: Option<u64> = function.with_op(Op::Alloca).into_iter().map(Value::allocated_bytes).sum();
    let is_worth_it = !draft.kernel.function.has_flag("optnone")
        && fields.iter().any(|field| field.offset >= FIRST_STRIDE && field.base.is_argument())
        && function.instructions().len() <= card.teams.most_duplicated_instructions
        && stack.is_some_and(|bytes| bytes <= card.memory.largest_replica);
    if !is_worth_it {
        return;
    }

    let version = function.duplicate();
    let twins = function.entry().instructions().into_iter().zip(version.entry().instructions());
    let twins: HashMap<Value, Value> = twins.collect();
    let b = Builder::after(last.load);
    let mut unusual = b.i64(0);
    let is_length = |field: &&Field| {
        field.load.ty().int_bits() == Some(64)
            && field.offset > FIRST_LOWER_BOUND
            && !field.offset.is_multiple_of(DIMENSION_BYTES)
    };
    for field in fields.iter().filter(is_length) {
        let twin = twins[&field.load];
        let (users, after) = (twin.users(), Builder::after(twin));
        let (usual, difference) = match element_bytes(field, &fields) {
            Some(bytes) => (b.i64(bytes), b.xor(field.load, b.i64(bytes))),
            None => (after.widen(after.narrow(twin)), b.lshr(field.load, b.i64(32))),
        };
        users.into_iter().for_each(|user| user.replace_operand(twin, usual));
        unusual = b.or(unusual, difference);
    }
    b.return_from(b.is_zero(unusual), version, &function.parameters());
    let text = "a second version has shorter addresses, if its arrays' elements touch and their strides are under 4 GiB";
    rewrite.made("OF160", draft.kernel.function.value(), text);
}

/// For a first stride: the one size in which the kernel reads and writes that array.
fn element_bytes(stride: &Field, fields: &[Field]) -> Option<u64> {
    let is_address = |field: &&Field| field.base == stride.base && field.offset == ADDRESS;
    let uses = Uses::of(fields.iter().find(is_address).filter(|_| stride.offset == FIRST_STRIDE)?.load);
    let bytes = |access: Value| {
        let value = if access.has_op(Op::Store) { access.operand(0) } else { access };
        access.address().map(|_| access.module().size_of(value.ty()))
    };
    let mut sizes = uses.accesses().map(bytes);
    let first = sizes.next()??;
    sizes.all(|other| other == Some(first)).then_some(first)
}
