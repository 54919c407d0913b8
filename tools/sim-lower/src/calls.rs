//! Redirects GPU intrinsics and library functions to the runtime, and refuses those that it lacks.

use anyhow::{Context, Result, bail};
use libloading::Library;
use ompforge_sim_abi::PREFIX;

use crate::api::{Module, Value, linkage, opcode};
use crate::intrinsics::call_intrinsic;
use crate::ir::{self, c_string};
use crate::ptx;
use crate::runtime::Runtime;

pub fn redirect(runtime: &Runtime, instruction: Value) -> Result<()> {
    match instruction.opcode() {
        opcode::UNREACHABLE => {
            runtime.before(instruction);
            runtime.call("unreachable", ir::void(), &[]);
            Ok(())
        }
        opcode::CALL => {
            let line = instruction.source_line().unwrap_or_else(|| "device code".into());
            redirect_call(runtime, instruction).context(line)
        }
        _ => Ok(()),
    }
}

fn redirect_call(runtime: &Runtime, call: Value) -> Result<()> {
    let (callee, arguments) = (call.callee(), call.arguments());
    let name = callee.name();
    runtime.before(call);
    let result = if let Some(text) = callee.as_asm_text() {
        ptx::translate(runtime, call, &text)?
    } else if let Some(intrinsic) = name.strip_prefix("llvm.") {
        match intrinsic.split('.').next().unwrap_or_default() {
            "nvvm" | "amdgcn" | "trap" | "readsteadycounter" | "readcyclecounter" => {
                call_intrinsic(runtime, intrinsic, call, &arguments)
                    .with_context(|| format!("the simulator does not support the intrinsic {name}"))?
            }
            // A GPU always fuses it.
            "fmuladd" => runtime.call_external(&name.replace("fmuladd", "fma"), call.ty(), &arguments),
            // It only tells AMD's back end that a variable is used.
            "donothing" => call,
            _ => return Ok(()),
        }
    } else if callee.as_function().is_some() && !callee.is_defined() && runtime.has(&name) {
        runtime.call(&name, call.ty(), &arguments)
    } else {
        let has_lines = callee.as_function().is_some_and(|function| function.subprogram().is_some());
        if !has_lines && !name.starts_with(PREFIX) && call.line() != 0 {
            runtime.call("note_line", ir::void(), &[]);
        }
        return Ok(());
    };
    call.replace_and_erase(result);
    Ok(())
}

/// Binds math functions and `stdout` to the C library's. Any other undefined symbol would fail a GPU's link too.
pub fn resolve_declarations(runtime: &Runtime) -> Result<()> {
    let module = runtime.module;
    for symbol in [module.functions(), module.globals()].concat() {
        let name = symbol.name();
        let ours = name.starts_with("llvm.") || name.starts_with(PREFIX);
        if ours || name == "stdout" || symbol.is_defined() || symbol.first_use().is_none() {
            continue;
        }
        if symbol.as_function().is_some() && runtime.has(&name) {
            define_as_call(runtime, symbol, &name);
            continue;
        }
        match math_function(&name)?.filter(|_| symbol.as_function().is_some()) {
            Some(host_name) => bind(module, symbol, &host_name),
            None if symbol.linkage() == linkage::EXTERNAL_WEAK => symbol.replace_uses(symbol.ty().zero()),
            None => bail!("undefined symbol in device code: {name}"),
        }
    }
    Ok(())
}

/// For a function that the runtime serves, whose address is taken.
fn define_as_call(runtime: &Runtime, function: Value, name: &str) {
    function.set_name(c_string(&format!("{name}.served")).as_ptr());
    function.set_linkage(linkage::INTERNAL);
    let builder = runtime.start_function(function);
    let arguments: Vec<_> = (0..function.parameter_count()).map(|index| function.parameter(index)).collect();
    let result = runtime.call(name, function.value_type().result(), &arguments);
    match result.ty() == ir::void() {
        true => builder.return_void(),
        false => builder.return_value(result),
    };
}

fn bind(module: Module, declaration: Value, host_name: &str) {
    const DEFAULT_VISIBILITY: u32 = 0;
    let host_name = c_string(host_name);
    // The device link may have taken it to be in the same image.
    declaration.set_visibility(DEFAULT_VISIBILITY);
    match module.function_named(host_name.as_ptr()) {
        Some(existing) if existing == declaration => {}
        Some(existing) if !existing.is_defined() => declaration.replace_uses(existing),
        // A header's wrapper of that name, which may be the caller, gives the name up.
        wrapper => {
            wrapper.inspect(|wrapper| wrapper.set_name(c"wrapper".as_ptr()));
            declaration.set_name(host_name.as_ptr());
        }
    }
}

/// The name in the C math library of a function such as `__ocml_exp_f32` or `expf`.
fn math_function(name: &str) -> Result<Option<String>> {
    let amd = name.strip_prefix("__ocml_").and_then(|rest| rest.rsplit_once('_'));
    let host_name = match amd {
        Some((function, "f32")) => format!("{function}f"),
        Some((function, "f64")) => function.into(),
        _ => name.into(),
    };
    let [math, c] = ["libm.so.6", "libc.so.6"].map(|library| unsafe { Library::new(library) });
    let has = |library: Library| unsafe { library.get::<*const ()>(host_name.as_bytes()) }.is_ok();
    // A search of the math library covers the C library too.
    let found = has(math?) && (amd.is_some() || !has(c?));
    Ok(found.then_some(host_name))
}
