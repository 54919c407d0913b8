//! Division for a loop's set-up.
//!
//! NVIDIA divides 64-bit numbers in a called routine, and a call raises the register count of the
//! whole kernel. Numbers that large occur only in loops long enough to hide a bit-by-bit division.

use ompforge_llvm::{Builder, Function, Module, Value};

const NAME: &str = "ompforge_divide";
const PURE: &[&str] = &["alwaysinline", "memory", "nounwind", "willreturn"];

pub fn divide(b: &Builder, dividend: Value, divisor: Value) -> Value {
    if dividend.ty().int_bits() != Some(64) || divisor.is_constant() {
        return b.udiv(dividend, divisor);
    }
    b.call(b.module().function(NAME).unwrap_or_else(|| define(b.module())), &[dividend, divisor])
}

/// The quotient and the remainder.
pub fn split(b: &Builder, dividend: Value, divisor: Value) -> (Value, Value) {
    let quotient = divide(b, dividend, divisor);
    (quotient, b.sub(dividend, b.mul(quotient, divisor)))
}

/// The same, and cheap garbage if it is not `wanted`. The branch lies in a function, so that no block is split.
pub fn split_if(b: &Builder, wanted: Value, dividend: Value, divisor: Value) -> (Value, Value) {
    let (module, ty) = (b.module(), dividend.ty());
    let name = format!("{NAME}_if_{}", ty.int_bits().expect("an integer"));
    let function = module.function(&name).unwrap_or_else(|| {
        let function = module.add_function(&name, ty.function(&[wanted.ty(), ty, ty]));
        function.add_flags(PURE);
        let (b, inputs) = (function.define(), function.parameters());
        let [quotient] =
            b.if_else(b.freeze(inputs[0]), |b| [divide(b, inputs[1], inputs[2])], |_| [ty.zero()]);
        b.position().set_operand(0, quotient);
        function
    });
    let quotient = b.call(function, &[wanted, dividend, divisor]);
    (quotient, b.sub(dividend, b.mul(quotient, divisor)))
}

fn define(module: Module) -> Function {
    let wide = module.int(64);
    let function = module.add_function(NAME, wide.function(&[wide; 2]));
    function.add_flags(PURE);
    let b = function.define();
    let [dividend, divisor] = [0, 1].map(|index| b.freeze(function.parameters()[index]));
    let short = |b: &Builder| [b.widen(b.udiv(b.narrow(dividend), b.umax(b.narrow(divisor), b.i32(1))))];
    let long = |b: &Builder| {
        let [quotient, ..] = b.repeat_rolled([b.i64(0), dividend, b.i64(63)], |b, [quotient, rest, bit]| {
            let fits = b.widen(b.ule(divisor, b.lshr(rest, bit)));
            let (quotient, rest) =
                (b.or(quotient, b.shl(fits, bit)), b.sub(rest, b.shl(b.mul(fits, divisor), bit)));
            (b.not(b.is_zero(bit)), [quotient, rest, b.sub(bit, b.i64(1))])
        });
        [quotient]
    };
    let [quotient] = b.if_else(b.ule(b.or(dividend, divisor), b.i64(u32::MAX.into())), short, long);
    b.position().set_operand(0, quotient);
    function
}
