//! `omp-fp-strict`: device arithmetic that rounds where the source says, like a host without FMA.
//!
//! ```text
//! %r = call fast double @llvm.fmuladd(%a, %b, %c)   =>   %p = <%a * %b, rounded and never fused>
//! %q = fdiv arcp afn float %x, %y                        %r = fadd double %p, %c
//!                                                        %q = fdiv float %x, %y
//! ```
//!
//! It covers the named functions, the target regions in them and all that these reach in the module, or
//! else all device code. It first runs before anything is inlined, so the protection travels with each
//! instruction, and again after the optimizer, which turns some divisions into products.
//! It leaves calls of `fma`, the vendors' math libraries and the order of parallel reductions as they are.

use ompforge_abi::symbol;
use ompforge_gpu::{is_gpu_module, is_math_library, rounding};
use ompforge_llvm::{Builder, Diagnostic, Function, Location, Module, Op, Value};
use ompforge_options::Options;
use std::cell::Cell;
use std::collections::HashSet;

const MARK: &str = "ompforge-fp-strict";
const MULTIPLY_ADD: &str = "llvm.fmuladd.";
const LIBERTIES: [&str; 8] = [
    "unsafe-fp-math",
    "approx-func-fp-math",
    "no-infs-fp-math",
    "no-nans-fp-math",
    "no-signed-zeros-fp-math",
    "less-precise-fpmad",
    "denormal-fp-math",
    "denormal-fp-math-f32",
];

pub fn run(module: Module, options: &Options) -> bool {
    let patterns = options.fp_strict.as_deref().unwrap_or_default();
    let mut changed = false;
    for function in covered(module, patterns) {
        changed |= make_strict(function);
    }
    changed
}

/// The device functions with a body that are not a vendor's math library.
fn user_code(module: Module) -> Vec<Function> {
    let mut functions = if is_gpu_module(module) { module.functions() } else { Vec::new() };
    functions.retain(|function| !function.is_declaration() && !is_math_library(&function.name()));
    functions
}

fn covered(module: Module, patterns: &[String]) -> Vec<Function> {
    let mut functions = user_code(module);
    if patterns.is_empty() {
        return functions;
    }
    let is_named = |function: &&Function| patterns.iter().any(|name| symbol::matches(name, &function.name()));
    let mut pending: Vec<Value> =
        functions.iter().filter(is_named).map(|function| function.value()).collect();
    let mut reached = HashSet::new();
    // Outlined regions and virtual functions are reached through their addresses.
    while let Some(value) = pending.pop().map(Value::resolve_alias) {
        if !reached.insert(value) {
            continue;
        }
        let body = value.as_function().map(Function::instructions).unwrap_or_default();
        let operands = body.into_iter().chain([value]).flat_map(Value::operands);
        pending.extend(operands.filter(|operand| operand.is_constant()));
        pending.extend(value.as_global().and_then(|global| global.initializer()));
    }
    functions.retain(|function| reached.contains(&function.value()));
    functions
}

fn make_strict(function: Function) -> bool {
    let is_new = function.attribute(MARK).is_none();
    function.set_attribute(MARK, "");
    LIBERTIES.iter().for_each(|liberty| function.remove_attribute(liberty));
    let mut tightened = function.instructions();
    tightened.retain(|&instruction| tighten(instruction));
    if is_new && !tightened.is_empty() {
        let name = symbol::Origin::of(&function.name()).label();
        let text = format!("floating-point arithmetic in {name} is kept as written");
        function.diagnose(Diagnostic::Made, Location::of(function.value()), "OF600", &text);
    }
    is_new || !tightened.is_empty()
}

/// Returns whether the instruction changed or was replaced.
fn tighten(instruction: Value) -> bool {
    let had_liberties = instruction.drop_fast_math();
    let build = || Builder::before(instruction);
    let product = || rounding::rounded_product(&build(), instruction.operand(0), instruction.operand(1));
    let strict = if rounding::is_fusible_product(instruction) {
        product()
    } else if instruction.callee_starts_with(MULTIPLY_ADD) {
        build().binary(Op::FAdd, product(), instruction.operand(2))
    } else if rounding::is_approximate_root(instruction) {
        build().intrinsic("llvm.sqrt", &[instruction.ty()], &[instruction.operand(0)])
    } else {
        return had_liberties;
    };
    instruction.replace_and_erase(strict);
    true
}

/// Gives the remarks that are about the source as clang emitted it. It changes nothing.
pub fn survey(module: Module, options: &Options) {
    thread_local!(static SURVEYED: Cell<Option<Module>> = const { Cell::new(None) });
    // The driver may load the plugin twice.
    if SURVEYED.replace(Some(module)) == Some(module) {
        return;
    }
    let functions = user_code(module);
    functions
        .iter()
        .copied()
        .filter(|function| function.wants_analysis_remarks())
        .for_each(list_contractions);
    let Some(first) = functions.first() else { return };
    for pattern in options.fp_strict.iter().flatten() {
        if !functions.iter().any(|function| symbol::matches(pattern, &function.name())) {
            let text = format!("--fp-strict names '{pattern}', which is no device function of this file");
            first.diagnose(Diagnostic::Missed, Location::of(first.value()), "OF602", &text);
        }
    }
}

fn list_contractions(function: Function) {
    // Clang keeps variables in memory, which hides a product that an earlier statement made.
    let copy = function.duplicate();
    copy.run_passes("sroa");
    let mut places: Vec<_> = copy.instructions().into_iter().filter(may_fuse).map(Location::of).collect();
    places.dedup();
    copy.erase();
    for place in places {
        let text = "a product may be fused into this sum and skip its rounding; --fp-strict prevents that";
        function.diagnose(Diagnostic::Analysis, place, "OF601", text);
    }
}

fn may_fuse(instruction: &Value) -> bool {
    let is_product = |term: Value| term.has_op(Op::FMul) && term.allows_contraction();
    let is_sum = matches!(instruction.op(), Some(Op::FAdd | Op::FSub)) && instruction.allows_contraction();
    instruction.callee_starts_with(MULTIPLY_ADD)
        || is_sum && instruction.operands().into_iter().any(|term| is_product(term.strip(&[Op::FNeg])))
}
