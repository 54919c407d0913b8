//! What a function does with one object in memory, and pointer arithmetic on it.

use crate::builder::UNNAMED;
use crate::sys::core::*;
use crate::{Builder, Function, Op, Value, reachable, shim};
use std::collections::HashSet;

/// Every instruction that a pointer reaches, by what it does there.
#[derive(Default)]
pub struct Uses {
    /// The pointer and all that is computed from it.
    pub derived: HashSet<Value>,
    pub reads: Vec<Value>,
    /// Includes atomic updates.
    pub writes: Vec<Value>,
    /// Calls that take it, other than memory intrinsics.
    pub calls: Vec<Value>,
    /// Where it is stored, returned or turned into an integer.
    pub escapes: Vec<Value>,
    pub lifetime_markers: Vec<Value>,
    /// Whether some derived pointer may also point into another object.
    pub mixed: bool,
}

impl Uses {
    pub fn of(object: Value) -> Uses {
        const DERIVING: [Op; 5] = [Op::GetElementPtr, Op::AddrSpaceCast, Op::BitCast, Op::Phi, Op::Select];
        let derives = |user: &Value| user.op().is_some_and(|op| DERIVING.contains(&op));
        let pointers = reachable([object], |pointer| pointer.users().into_iter().filter(derives));
        let mut uses = Uses { derived: pointers.iter().copied().collect(), ..Uses::default() };
        for &pointer in &pointers {
            let foreign = |input: &Value| input.ty().is_pointer() && !uses.derived.contains(input);
            uses.mixed |= pointer != object && pointer.operands().iter().any(foreign);
            pointer
                .users()
                .into_iter()
                .filter(|user| !derives(user))
                .for_each(|user| uses.add(pointer, user));
        }
        uses
    }

    fn add(&mut self, pointer: Value, user: Value) {
        let list = match user.op() {
            Some(Op::ICmp) => return,
            Some(Op::Load) => &mut self.reads,
            Some(Op::Store) if user.operand(0) != pointer => &mut self.writes,
            Some(Op::AtomicRMW | Op::AtomicCmpXchg) if !user.operands()[1..].contains(&pointer) => {
                &mut self.writes
            }
            _ if user.callee_starts_with("llvm.lifetime.") => &mut self.lifetime_markers,
            _ if user.is_memory_intrinsic() && user.operand(0) == pointer => &mut self.writes,
            _ if user.is_memory_intrinsic() => &mut self.reads,
            _ if user.is_call() => &mut self.calls,
            _ => &mut self.escapes,
        };
        list.push(user);
    }

    pub fn accesses(&self) -> impl Iterator<Item = Value> {
        self.reads.iter().chain(&self.writes).copied()
    }

    /// Whether `reads` and `writes` are all that can touch the object.
    pub fn is_complete(&self) -> bool {
        self.calls.is_empty() && self.escapes.is_empty()
    }
}

impl Value {
    /// Of a load, a store or a memory intrinsic: keeps only the alignment that its type needs.
    pub fn claim_natural_alignment(self) {
        if self.is_memory_intrinsic() {
            let pointers = (1..).zip(self.arguments()).filter(|(_, each)| each.ty().is_pointer());
            pointers.for_each(|(index, _)| unsafe {
                crate::sys::core::LLVMSetInstrParamAlignment(self.0, index, 1)
            });
        } else if !self.is_ordered() {
            let ty = if self.has_op(Op::Store) { self.operand(0).ty() } else { self.ty() };
            self.set_alignment(self.alignment().min(self.module().alignment_of(ty)));
        }
    }

    /// Whether this is a `memcpy`, `memmove` or `memset`.
    pub fn is_memory_intrinsic(self) -> bool {
        self.is(LLVMIsAMemIntrinsic)
    }

    /// Looks through a stack slot that is written once, as unoptimized code keeps every value.
    pub fn before_spill(self) -> Value {
        let slot = self.has_op(Op::Load).then(|| self.operand(0).strip(&[Op::AddrSpaceCast]));
        let uses = slot.filter(|slot| slot.has_op(Op::Alloca)).map(Uses::of).filter(Uses::is_complete);
        match uses.as_ref().map(|uses| &uses.writes[..]) {
            Some(&[store]) if store.has_op(Op::Store) && store.operand(0).ty() == self.ty() => {
                store.operand(0)
            }
            _ => self,
        }
    }

    /// Moves every use of a pointer to `new`, which may be in another address space.
    /// Returns false, having moved only some, at a use that needs the old address space.
    #[must_use]
    pub fn relocate(self, new: Value) -> bool {
        if self.ty() == new.ty() {
            self.replace_uses(new);
            return true;
        }
        while let Some(&user) = self.users().first() {
            let b = Builder::before(user);
            let operands: Vec<Value> =
                user.operands().iter().map(|&o| if o == self { new } else { o }).collect();
            if user.has_op(Op::AddrSpaceCast) {
                user.replace_uses(b.convert(new, user.ty()));
            } else if user.has_op(Op::GetElementPtr) {
                let (ty, indices, count) =
                    (user.stepped_type().0, operands[1..].as_ptr(), operands.len() - 1);
                let step = unsafe { LLVMBuildGEP2(b.raw(), ty, new.0, indices as _, count as _, UNNAMED) };
                if !user.relocate(Value(step)) {
                    return false;
                }
            } else if user.address() == Some(self) {
                unsafe { LLVMSetOperand(user.0, user.has_op(Op::Store).into(), new.0) };
                continue;
            } else if user.is_memory_intrinsic() {
                let name = user.callee().expect("an intrinsic").name();
                let overloaded = operands[..3].iter().map(|operand| operand.ty());
                let overloads: Vec<_> = overloaded.filter(|ty| ty.int_bits() != Some(8)).collect();
                b.intrinsic(&name[..name.find(".p").expect("a pointer type")], &overloads, &operands[..4]);
            } else {
                return false;
            }
            user.erase();
        }
        true
    }
}

impl Builder {
    /// `left - right` in bytes, with no pointer turned into an integer. `None` without a common base.
    pub fn distance(&self, left: Value, right: Value) -> Option<Value> {
        let ancestry = |pointer| {
            let is_step = |each: Value| each.has_op(Op::GetElementPtr) || each.has_op(Op::AddrSpaceCast);
            reachable([pointer], |each| is_step(each).then(|| each.operand(0)))
        };
        let (left, right) = (ancestry(left), ancestry(right));
        let base = left.iter().find(|each| right.contains(each))?;
        let bytes = |steps: &[Value]| {
            let steps =
                steps.iter().take_while(|&each| each != base).filter(|each| each.has_op(Op::GetElementPtr));
            steps.fold(self.i64(0), |sum, step| {
                let bytes = Value(unsafe { shim::ompforge_step_bytes(self.raw(), self.module().0, step.0) });
                self.add(sum, self.cast(Op::SExt, bytes, sum.ty()))
            })
        };
        Some(self.sub(bytes(&left), bytes(&right)))
    }
}

impl Function {
    /// Turns `*(c ? p : q)`, as `std::max` leaves it, into `c ? *p : *q` where both were read just before.
    pub fn choose_values_not_addresses(self) {
        for load in self.with_op(Op::Load).into_iter().filter(|load| !load.is_ordered()) {
            let choice = load.operand(0);
            let earlier = || {
                let before = std::iter::successors(load.previous(), |each| each.previous());
                before.take_while(|each| !each.may_write()).filter(|each| each.has_op(Op::Load))
            };
            let value_at = |index| {
                earlier().find(|each| each.operand(0) == choice.operand(index) && each.ty() == load.ty())
            };
            if choice.has_op(Op::Select)
                && let (Some(yes), Some(no)) = (value_at(1), value_at(2))
            {
                load.replace_and_erase(Builder::before(load).select(choice.operand(0), yes, no));
            }
        }
    }

    /// Computes differences of pointers from their indices, so that they do not count as escapes.
    pub fn fold_pointer_differences(self) {
        let all = self.instructions_where(|each| matches!(each.op(), Some(Op::Sub | Op::SDiv | Op::Mul)));
        let (differences, scalings): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|each| each.has_op(Op::Sub));
        for difference in differences.into_iter().filter(|each| each.ty().int_bits() == Some(64)) {
            let [left, right] = [0, 1].map(|index| difference.operand(index));
            if left.has_op(Op::PtrToInt)
                && right.has_op(Op::PtrToInt)
                && let Some(bytes) = Builder::before(difference).distance(left.operand(0), right.operand(0))
            {
                difference.replace_and_erase(bytes);
            }
        }
        // clang divides them by a size that it leaves as a constant expression.
        for scaled in scalings {
            if scaled.operand(1).is_constant() {
                scaled.set_operand(
                    1,
                    Value(unsafe { shim::ompforge_fold(scaled.operand(1).0, self.module().0) }),
                );
            }
        }
    }
}
