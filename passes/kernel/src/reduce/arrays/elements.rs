//! A loop over an array that threads share out.

use ompforge_llvm::{Builder, Value};
use ompforge_openmp::{Array, Marker};

/// Among `width` threads. `body` gets each element's offset in bytes.
pub fn for_each_element(b: &Builder, array: &Array, width: Value, body: impl FnOnce(&Builder, Value)) {
    let element = b.i64(array.combination.element_bytes());
    let [first, step] = [Marker::Thread.get(b), width].map(|count| b.mul(b.widen(count), element));
    b.for_range(first, array.item.size(b), step, body);
}
