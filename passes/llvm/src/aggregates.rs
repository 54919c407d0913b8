//! Structures and arrays as SSA values.

use crate::sys::core::*;
use crate::{Function, Op, Value};

impl Function {
    /// Folds each part that is taken from a constant, through any insertions, as `instsimplify` does not.
    /// Returns whether there was any.
    pub fn fold_constant_parts(self) -> bool {
        let mut changed = false;
        for extraction in self.with_op(Op::ExtractValue) {
            if let Some(part) = constant_part(extraction.operand(0), &indices(extraction)) {
                extraction.replace_and_erase(part);
                changed = true;
            }
        }
        changed
    }
}

fn constant_part(whole: Value, path: &[u32]) -> Option<Value> {
    if !whole.has_op(Op::InsertValue) {
        return path
            .iter()
            .try_fold(whole, |whole, &index| whole.element(index))
            .filter(|part| part.is_constant());
    }
    let place = indices(whole);
    match path.strip_prefix(&place[..]) {
        Some(rest) => constant_part(whole.operand(1), rest),
        None if place.starts_with(path) => None,
        None => constant_part(whole.operand(0), path),
    }
}

fn indices(instruction: Value) -> Vec<u32> {
    let count = unsafe { LLVMGetNumIndices(instruction.0) } as usize;
    unsafe { std::slice::from_raw_parts(LLVMGetIndices(instruction.0), count) }.to_vec()
}
