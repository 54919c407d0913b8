//! The heart of clang's scan, in which one thread combines a buffer in place:
//!
//! ```text
//! for (distance = 1, round = 0; round != ceil(log2(n)); round++, distance *= 2)
//!   for (i = n - 1; i >= distance; i--) buffer[i] = buffer[i] OP buffer[i - distance];
//! ```
//!
//! It is read before any local becomes an SSA value. Only clang's own loops have phis then.

use crate::runtime;
use ompforge_abi::{Construct, Lowering, Query};
use ompforge_gpu::architecture_of;
use ompforge_llvm::{Block, Function, IntPredicate, Op, Value, reachable};
use ompforge_plan::Card;

pub struct Sweeps {
    /// Takes the logarithm of the length.
    pub start: Value,
    pub exit: Block,
    /// For each variable, the addresses of the later and the earlier element.
    pub pairs: Vec<[Value; 2]>,
    /// Follows the operators.
    count_down: Value,
    /// In a `parallel for`, the call that picks the thread. A lone `for` has none.
    pub guard: Option<Value>,
}

pub fn is_element(address: Value) -> bool {
    address.has_op(Op::GetElementPtr) && address.operands().len() == 2
}

/// LLVM folds constants even in an `optnone` function, and the logarithm is what a scan is found by.
pub fn protect_scans(function: Function) {
    Sweeps::all(function).iter().for_each(|sweeps| sweeps.start.add_call_flag("nobuiltin"));
}

impl Sweeps {
    pub fn all(function: Function) -> Vec<Sweeps> {
        let Some(logarithm) = function.module().function("llvm.log2.f64") else { return Vec::new() };
        function.calls_of(logarithm).into_iter().filter_map(Sweeps::read).collect()
    }

    fn read(start: Value) -> Option<Sweeps> {
        let [outer] = start.block().successors()[..] else { return None };
        let (&[_, distance], &[inner, latch]) = (&outer.phis()[..], &outer.successors()[..]) else {
            return None;
        };
        let (&[index], &[again, exit]) = (&inner.phis()[..], &latch.successors()[..]) else { return None };
        let doubles = distance.incoming_from(latch)?.has_op(Op::Shl)
            && distance.incoming_from(start.block())?.as_int() == Some(1);
        // An optimizer turns this comparison round.
        let is_as_emitted = outer.terminator().condition()?.int_predicate() == Some(IntPredicate::UGE);

        let addresses: Vec<Value> =
            inner.instructions().into_iter().filter(|&each| is_element(each)).collect();
        let is_pair = |&[later, earlier]: &[Value; 2]| {
            let is_behind =
                earlier.operand(1).has_op(Op::Sub) && earlier.operand(1).operands() == [index, distance];
            later.operand(1) == index && earlier.operand(0) == later.operand(0) && is_behind
        };
        let pairs: Vec<[Value; 2]> =
            addresses.chunks_exact(2).map(|pair| [pair[0], pair[1]]).take_while(is_pair).collect();
        let count_down = index.incoming().into_iter().find(|&(_, from)| from != outer)?.0;
        let are_all = index.users().len() == 2 * pairs.len() + 1 && !pairs.is_empty();

        let tests = start.block().predecessors().into_iter().filter_map(|from| from.terminator().condition());
        let picks_first = |call: &Value| {
            runtime::lowering(*call) == Some(Lowering::Construct(Construct::Query(Query::FirstThread)))
        };
        let guard = tests
            .flat_map(Value::operands)
            .find(picks_first)
            .filter(|_| start.block().predecessors().len() == 1);
        // A lone `for` has its barrier right here, even if it stands under `master`.
        let follows_call =
            std::iter::successors(start.previous(), |each| each.previous()).any(Value::is_call);
        let guard = guard.filter(|_| !follows_call);
        (again == outer && doubles && is_as_emitted && are_all).then_some(Sweeps {
            start,
            exit,
            pairs,
            count_down,
            guard,
        })
    }

    /// Each with the size of an element.
    pub fn buffers(&self) -> Vec<(Value, u64)> {
        self.pairs
            .iter()
            .map(|&[later, _]| (later.operand(0), later.module().size_of(later.stepped_type())))
            .collect()
    }

    /// The iterations in a tile, and whether that is known to be all.
    pub fn capacity(&self) -> (u64, bool) {
        let room = Card::of(&architecture_of(self.start.function())).memory.scan_tile_bytes;
        let most = (room / self.buffers().iter().map(|&(_, bytes)| bytes).sum::<u64>().max(1)).max(1);
        let length =
            self.start.operand(0).as_float().map(|length| length as u64).filter(|&length| length <= most);
        (length.unwrap_or(most), length.is_some())
    }

    /// Moves the operators into a function that takes the addresses of [`Sweeps::pairs`].
    pub fn extract_combiner(&self) -> Option<Function> {
        let (owner, addresses) = (self.start.function(), self.pairs.concat());
        let first = addresses.last()?.next()?.split_before();
        let rest = self.count_down.split_before();
        let step = Function::extract(&reachable([first], |block| {
            block.successors().into_iter().filter(|&next| next != rest)
        }))?;
        step.remove_attribute("kernel");

        let module = owner.module();
        let combiner =
            owner.helper("scan.combiner", module.void().function(&vec![module.pointer(0); addresses.len()]));
        let (b, call) = (combiner.define(), step.value().users()[0]);
        let like = |object: Value| b.local(object.allocated_type(), object.alignment());
        let inputs = like(call.operand(0).underlying_object());
        for store in call.block().instructions().into_iter().filter(|each| each.has_op(Op::Store)) {
            let (input, temporary) = (store.operand(0), store.operand(0).strip(&[Op::AddrSpaceCast]));
            let value = match addresses.iter().position(|&each| each == input) {
                Some(index) => combiner.parameters()[index],
                None => b.convert(temporary.has_op(Op::Alloca).then(|| like(temporary))?, input.ty()),
            };
            b.store(value, b.offset(inputs, b.i64(module.base_and_offset(store.operand(1)).1 as u64)));
        }
        b.call(step, &[b.convert(inputs, call.operand(0).ty())]).inline().then_some(combiner)
    }
}
