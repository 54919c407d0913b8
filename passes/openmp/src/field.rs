//! A *field* is a number or an address in memory that stays the same for as long as a kernel runs.
//!
//! In a draft it is a call without effects, so what is computed from it counts as computed from the arguments.

use ompforge_gpu::GLOBAL_ADDRESS_SPACE;
use ompforge_llvm::{Builder, Function, Type, Value};
use std::collections::HashMap;

const PREFIX: &str = "ompforge.field.";
/// No descriptor is longer: three words, three for each of 15 dimensions, and the type's addendum.
const MOST_BYTES: u64 = 512;

/// `base` is a parameter, which may be null, or a global. `None` for a type that no field has.
pub(crate) fn at(b: &Builder, base: Value, offset: i64, ty: Type) -> Option<Value> {
    let module = b.module();
    let suffix = if ty == module.pointer(0) { "ptr".into() } else { format!("i{}", ty.int_bits()?) };
    let offset = u64::try_from(offset).ok().filter(|&offset| offset < MOST_BYTES || !base.is_argument())?;
    let arguments = [b.generic(base), b.i64(offset)];
    let (name, ty) = (format!("{PREFIX}{suffix}"), ty.function(&arguments.map(Value::ty)));
    Some(b.call(module.declare(&name, ty, &["memory", "nounwind", "willreturn", "speculatable"]), &arguments))
}

pub(crate) fn is_field(value: Value) -> bool {
    value.callee_starts_with(PREFIX)
}

/// A field, as it is loaded when the kernel starts.
pub struct Field {
    pub load: Value,
    /// The memory that it lies in, and where.
    pub base: Value,
    pub offset: u64,
}

/// Loads each field once. Call this once barriers are placed, since these loads need none.
pub fn load_fields(function: Function) -> Vec<Field> {
    let calls = function.instructions_where(|&each| is_field(each));
    if calls.is_empty() {
        return Vec::new();
    }
    let b = function.prologue();
    let (mut bases, mut loads, mut fields) = (HashMap::new(), HashMap::new(), Vec::new());
    for &call in &calls {
        let (base, offset) = (call.operand(0), call.operand(1));
        let start = *bases.entry(base).or_insert_with(|| readable(&b, base));
        // What a kernel is handed lies neither on a stack nor in shared memory.
        let ty = if call.ty().is_pointer() { b.module().pointer(GLOBAL_ADDRESS_SPACE) } else { call.ty() };
        let load = || {
            let load = b.load(ty, b.offset(start, offset));
            fields.push(Field { load, base, offset: offset.as_int().expect("a constant") as u64 });
            b.convert(load, call.ty())
        };
        call.replace_uses(*loads.entry((base, offset, call.ty())).or_insert_with(load));
    }
    calls.into_iter().for_each(Value::erase);
    fields
}

/// An optional argument that is absent has no descriptor, and the program then uses none of its fields.
fn readable(b: &Builder, base: Value) -> Value {
    const NAME: &str = "ompforge.absent";
    if base.is_constant() {
        return base;
    }
    let module = b.module();
    let stand_in = module.global(NAME).unwrap_or_else(|| {
        let zeros = module.int(64).array(MOST_BYTES / 8 + 1).zero();
        module.add_global(NAME, zeros, GLOBAL_ADDRESS_SPACE)
    });
    b.select(b.is_zero(base), b.generic(stand_in.value()), base)
}
