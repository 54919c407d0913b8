//! Finds the runtime's export for a GPU intrinsic.

use crate::api::Value;
use crate::ir::{self, number};
use crate::runtime::Runtime;

/// PTX's rounding modifiers, with C's `FE_TOWARDZERO`, `FE_DOWNWARD` and `FE_UPWARD`.
const ROUNDING_MODES: [(&str, u64); 3] = [("rz", 0xc00), ("rm", 0x400), ("rp", 0x800)];
const IGNORED_MODIFIERS: [&str; 4] = ["rn", "ftz", "approx", "full"];

/// Calls the export for a name such as `nvvm.shfl.sync.idx.i32` or `nvvm.fma.rz.ftz.f`, if there is one.
pub fn call_intrinsic(runtime: &Runtime, name: &str, call: Value, arguments: &[Value]) -> Option<Value> {
    let exact = name.replace('.', "_");
    if runtime.has(&exact) {
        return Some(runtime.call(&exact, call.ty(), arguments));
    }
    let (mut words, mut rounding) = (Vec::new(), None);
    for word in name.split('.').filter(|word| !IGNORED_MODIFIERS.contains(word)) {
        match (word, ROUNDING_MODES.iter().find(|(modifier, _)| *modifier == word)) {
            (_, Some(&(_, mode))) => rounding = Some(mode),
            ("f32", _) => words.push("f"),
            ("f64", _) => words.push("d"),
            _ => words.push(word),
        }
    }
    let plain = Some(words.join("_")).filter(|plain| runtime.has(plain))?;
    let round = |mode| runtime.call_external("fesetround", ir::int(32), &[number(32, mode)]);
    rounding.map(round);
    let result = runtime.call(&plain, call.ty(), arguments);
    rounding.map(|_| round(0));
    Some(result)
}
