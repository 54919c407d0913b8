//! The copy of a scan's last element to its original variable.

use super::sweeps::is_element;
use crate::{Scan, runtime};
use ompforge_abi::Lowering;
use ompforge_llvm::{Builder, Dominators, Expression, Op, Uses, Value};

pub struct Total {
    pub element: Value,
    /// The last store that copies it, or a `memcpy`.
    pub end: Value,
    /// The original's address, as it can be had before the scan.
    original: Expression,
}

impl Total {
    /// `None` unless plain bytes are copied.
    pub fn read(element: Value, before_scan: Value, dominators: &Dominators) -> Option<Total> {
        let uses = Some(Uses::of(element)).filter(|uses| uses.is_complete() && uses.writes.is_empty())?;
        let copy = |&read: &Value| if read.is_memory_intrinsic() { Some(read) } else { store_of(read) };
        let copies: Vec<Value> = uses.reads.iter().map(copy).collect::<Option<_>>()?;
        let in_order: Vec<Value> =
            element.block().instructions().into_iter().filter(|each| copies.contains(each)).collect();
        let first = in_order.first().filter(|_| in_order.len() == copies.len() && is_element(element))?;
        let original = first.address().unwrap_or_else(|| first.operand(0));
        // A complex number is copied part by part.
        let (whole, offset) = element.module().base_and_offset(original);
        let original = if offset == 0 { whole } else { original }.before_spill();
        Some(Total {
            element,
            end: *in_order.last()?,
            original: Expression::at(original, before_scan, dominators)?,
        })
    }

    /// Puts a tile in the place of the buffer, with the original value as its total so far.
    pub fn start_tile(&self, b: &Builder, capacity: u64) {
        let (module, buffer, ty) = (b.module(), self.element.operand(0), self.element.stepped_type());
        let tile = Scan::new_tile(b, capacity, module.size_of(ty), module.alignment_of(ty));
        b.copy_bytes(
            b.element(tile, b.i64(Scan::CARRY), module.size_of(ty)),
            self.original.build(b),
            b.i64(module.size_of(ty)),
        );
        self.element.set_operand(1, b.i64(Scan::CARRY));

        let allocation = buffer.strip(&[Op::AddrSpaceCast]);
        buffer
            .users()
            .into_iter()
            .filter(|&user| runtime::lowering(user) == Some(Lowering::Free))
            .for_each(Value::erase);
        buffer.replace_and_erase(tile);
        if allocation != buffer && allocation.is_unused() {
            allocation.erase();
        }
    }
}

/// A `bool` is cut down to a bit on its way.
fn store_of(value: Value) -> Option<Value> {
    let [user] = value.users()[..] else { return None };
    match user.op()? {
        Op::Store => Some(user).filter(|store| store.operand(0) == value),
        Op::Trunc | Op::ICmp if user.ty().int_bits() == Some(1) => store_of(user),
        Op::ZExt if value.ty().int_bits() == Some(1) => store_of(user),
        _ => None,
    }
}
