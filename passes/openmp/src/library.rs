//! Functions that are known without their bodies, because no program may define their names.
//!
//! ISO C reserves its own library's names, and all that start with two underscores. POSIX's, such as
//! `stat` or `y1`, are the program's to use.

use ompforge_abi::library::is_math;
use ompforge_gpu::is_math_library;
use ompforge_llvm::{Function, Op, Value};

const HEAP: [&str; 5] = ["malloc", "calloc", "realloc", "aligned_alloc", "free"];
/// None of these calls back into the program.
const OTHERS: &str = "abort exit memchr memcmp memcpy memmove memset strcat strchr strcmp strcpy strlen strncat \
    strncmp strncpy strrchr strstr printf vprintf fprintf sprintf snprintf puts fputs putchar fwrite fflush";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Library {
    /// From numbers to a number. Device code has no `errno`, so this has no effect.
    Arithmetic,
    Heap,
    /// Touches memory, but never asks the runtime or waits for another thread.
    Other,
}

impl Library {
    pub fn of(call: Value) -> Option<Library> {
        let callee = call.callee()?;
        let name = callee.name();
        if !(is_math_library(&name) || callee.is_declaration()) {
            return None;
        }
        let is_math = is_math_library(&name) || is_math(&name);
        let has_pointers =
            call.ty().is_pointer() || call.arguments().iter().any(|each| each.ty().is_pointer());
        match is_math {
            true => Some(if has_pointers { Library::Other } else { Library::Arithmetic }),
            false if HEAP.contains(&name.as_str()) => Some(Library::Heap),
            false => OTHERS.split(' ').any(|each| each == name).then_some(Library::Other),
        }
    }
}

/// If a call gives the larger or the smaller of its two floating-point arguments, whether it is the larger.
pub(crate) fn float_extreme(call: Value) -> Option<bool> {
    // clang's headers wrap the vendor's library, and C++'s overloads wrap those.
    const MOST_WRAPPERS: usize = 4;
    let calls = std::iter::successors(Some(call), |outer| wrapped_call(outer.callee()?));
    calls.take(MOST_WRAPPERS + 1).find_map(named_extreme)
}

fn named_extreme(call: Value) -> Option<bool> {
    let callee = call.callee().filter(|callee| callee.is_intrinsic() || Library::of(call).is_some())?;
    let name = callee.name();
    let stem = ["llvm.", "__nv_", "__ocml_"].iter().find_map(|prefix| name.strip_prefix(prefix));
    match stem.unwrap_or(&name) {
        "fmax" | "fmaxf" | "fmax_f32" | "fmax_f64" | "maxnum.f32" | "maxnum.f64" => Some(true),
        "fmin" | "fminf" | "fmin_f32" | "fmin_f64" | "minnum.f32" | "minnum.f64" => Some(false),
        _ => None,
    }
}

/// The call in a function that does nothing but hand it its parameters, and return its result.
fn wrapped_call(wrapper: Function) -> Option<Value> {
    let [body] = wrapper.has_final_body().then(|| wrapper.blocks())?[..] else { return None };
    let call = Some(body.terminator().operands().first()?.before_spill()).filter(|each| each.is_call())?;
    let is_spill =
        |each: &Value| each.address().is_some_and(|address| address.underlying_object().has_op(Op::Alloca));
    let is_alone =
        body.instructions().iter().all(|each| *each == call || !each.may_write() || is_spill(each));
    let forwards = call.arguments().into_iter().map(Value::before_spill).eq(wrapper.parameters());
    (is_alone && forwards).then_some(call)
}
