//! A private array whose elements all start as the same constants, whichever thread sets them, and whenever.

use crate::ElementLoop;
use ompforge_llvm::{Builder, Function, Op, Value};

#[derive(Clone)]
pub struct ConstantStart {
    pub filling: ElementLoop,
    /// Each with its offset in the element.
    writes: Vec<(Value, i64)>,
}

impl ConstantStart {
    pub(crate) fn read(filling: &ElementLoop) -> Option<ConstantStart> {
        let (instructions, end) = (filling.shape.instructions(), filling.shape.latch.terminator());
        let write = |each: Value| {
            let is_fixed = match each.op()? {
                Op::Store => !each.is_ordered(),
                _ if each.callee_starts_with("llvm.memcpy") => {
                    each.operand(1).underlying_object().as_global()?.fixed_contents().is_some()
                }
                _ => each.callee_starts_with("llvm.memset"),
            };
            let (base, offset) = each.module().base_and_offset(each.operand(address_position(each)));
            let is_constant = is_fixed && contents(each).iter().all(|operand| operand.is_constant());
            (is_constant && base == filling.target).then_some((each, offset))
        };
        let acts = |each: &Value| each.may_write() || each.may_read() || each.is_call();
        let is_straight = instructions
            .iter()
            .all(|&each| each == end || each.condition().is_none() && !each.has_op(Op::Switch));
        let writes = instructions
            .into_iter()
            .filter(acts)
            .filter(|each| !each.callee_starts_with("llvm.experimental.noalias"));
        let writes = writes.map(write).collect::<Option<_>>().filter(|_| is_straight)?;
        Some(ConstantStart { filling: filling.clone(), writes })
    }

    pub(crate) fn is_like(&self, other: &ConstantStart) -> bool {
        let meaning = |it: &ConstantStart| -> Vec<_> {
            it.writes.iter().map(|&(write, offset)| (offset, write.callee(), contents(write))).collect()
        };
        self.filling.element_bytes() == other.filling.element_bytes() && meaning(self) == meaning(other)
    }

    /// A function that initializes the element at an address.
    pub fn outline(&self) -> Function {
        let (owner, module) = (self.filling.target.function(), self.filling.target.module());
        let function = owner.helper("reduction.fill", module.void().function(&[module.pointer(0)]));
        function.add_flags(&["alwaysinline"]);
        let b: Builder = function.define();
        for &(write, offset) in &self.writes {
            let position = address_position(write);
            let address = b.offset(function.parameters()[0], b.i64(offset as u64));
            let address = b.convert(address, write.operand(position).ty());
            let copy = b.copy(write);
            copy.set_operand(position, address);
            ["dbg", "alias.scope", "noalias", "llvm.access.group"]
                .into_iter()
                .for_each(|tag| copy.set_tag(tag, false));
        }
        function
    }
}

fn address_position(write: Value) -> usize {
    write.has_op(Op::Store).into()
}

fn contents(write: Value) -> Vec<Value> {
    if write.has_op(Op::Store) { vec![write.operand(0)] } else { write.arguments()[1..].into() }
}
