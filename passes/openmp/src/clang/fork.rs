//! The call that opens a parallel region.

use super::lists::stores_into_list;
use crate::{Obstacle, Refusal};
use ompforge_llvm::{Builder, Function, Op, Value};

pub struct Fork {
    pub call: Value,
    /// Zero serializes the region.
    pub condition: Value,
    /// -1 without a `num_threads` clause.
    pub threads: Value,
    pub body: Function,
    /// The stores that pass the body's arguments, in order, after its two thread ids.
    pub captures: Vec<Value>,
}

impl Fork {
    pub fn read(call: Value) -> Result<Fork, Refusal> {
        let read = || {
            let [_, _, condition, threads, _, body, _, list, count, ref strict @ ..] = call.arguments()[..]
            else {
                return None;
            };
            let body = body.strip(&[Op::AddrSpaceCast]).as_function().filter(|body| body.can_inline())?;
            let captures = stores_into_list(list, call).or_else(|| only_capture(list, call))?;
            let fits =
                count.as_int()? as usize == captures.len() && body.parameters().len() == captures.len() + 2;
            let lenient = strict.iter().all(|flag| flag.is_zero());
            (fits && lenient).then_some(Fork { call, condition, threads, body, captures })
        };
        read().ok_or_else(|| Obstacle::unknown_shape("a parallel region").at(call))
    }

    /// Calls the runtime's `fork` function on a `body` that takes two thread ids and `argument`.
    pub fn build(b: &Builder, fork: Function, threads: Value, body: Function, argument: Value) {
        let pointer = b.module().pointer(0);
        let list = b.local(pointer, 8);
        b.store(argument, list);
        let (none, unset) = (pointer.zero(), b.i32(u32::MAX));
        let arguments = [
            none,
            b.i32(0),
            b.i32(1),
            threads,
            unset,
            body.value(),
            none,
            b.generic(list),
            b.i64(1),
            b.i32(0),
        ];
        b.call(fork, &arguments[..fork.parameters().len()]);
    }
}

/// In the body of a loop, flang gets its list of one address from the function around, and fills it right here.
fn only_capture(list: Value, fork: Value) -> Option<Vec<Value>> {
    let list = list.strip(&[Op::AddrSpaceCast]);
    let store =
        std::iter::successors(fork.previous(), |each| each.previous()).find(|each| each.may_write())?;
    let fills = store.has_op(Op::Store) && store.operand(1).strip(&[Op::AddrSpaceCast]) == list;
    (fills && list.has_op(Op::Load)).then(|| vec![store])
}
