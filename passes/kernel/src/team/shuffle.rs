//! Moves integers between the lanes of a warp.

use ompforge_gpu::Target;
use ompforge_llvm::{Builder, Value};

/// Shuffles an integer of up to 64 bits.
pub fn shuffle_down(b: &Builder, target: Target, value: Value, [lane, distance, lanes]: [Value; 3]) -> Value {
    // Padding is undefined, which the intrinsics do not accept.
    let (ty, value) = (value.ty(), b.freeze(value));
    let word = |word: Value| b.resize(target.shuffle_down(b, b.narrow(word), lane, distance, lanes), ty);
    if ty.int_bits() != Some(64) {
        return word(value);
    }
    b.or(word(value), b.shl(word(b.lshr(value, b.i64(32))), b.i64(32)))
}
