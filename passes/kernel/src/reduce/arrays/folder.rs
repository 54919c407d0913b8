//! A function that folds one element of many copies into the same element of the copy outside.

use ompforge_llvm::Function;
use ompforge_openmp::Array;

/// It takes that element, the first of those to fold in, their number, which is not zero, and the distance between them.
pub fn folder(array: &Array) -> Function {
    const LOADS_IN_FLIGHT: u32 = 8;
    let (module, bytes) = (array.call.module(), array.combination.element_bytes());
    let parameters = [module.pointer(0), module.pointer(0), module.int(32), module.int(64)];
    let function = array.call.function().helper("reduction.fold", module.void().function(&parameters));
    function.add_flags(&["alwaysinline"]);
    let (b, [into, first, count, stride]) =
        (function.define(), std::array::from_fn(|at| function.parameters()[at]));

    // With the total in registers, no load waits for a store.
    let is_moved = bytes <= 64 && array.combines_values;
    let total = if is_moved { b.generic(b.local(module.int(8).array(bytes), 64)) } else { into };
    is_moved.then(|| b.copy_bytes(total, into, b.i64(bytes)));
    b.repeat([b.i32(0)], |b, [index]| {
        b.call(array.combiner, &[total, b.offset(first, b.mul(b.widen(index), stride))]);
        let next = b.add(index, b.i32(1));
        (b.ult(next, count), [next])
    });
    let back = b.position().block().predecessors()[0].terminator();
    back.set_loop_hint("llvm.loop.unroll.count", if is_moved { LOADS_IN_FLIGHT } else { 1 });
    is_moved.then(|| b.copy_bytes(into, total, b.i64(bytes)));
    function
}
