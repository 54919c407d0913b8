//! The calls that belong to a vendor.

use ompforge_llvm::Value;

/// Whether a call reveals, or depends on, how threads map to the hardware.
pub fn depends_on_geometry(call: Value) -> bool {
    const REGISTERS: &str = "llvm.nvvm.read.ptx.sreg.";
    const CLOCKS: [&str; 2] = ["llvm.nvvm.read.ptx.sreg.clock", "llvm.nvvm.read.ptx.sreg.globaltimer"];
    const AMD: [&str; 5] = [
        "llvm.amdgcn.work",
        "llvm.amdgcn.dispatch",
        "llvm.amdgcn.implicitarg",
        "llvm.amdgcn.mbcnt",
        "__ockl_",
    ];
    let any = |prefixes: &[&str]| prefixes.iter().any(|prefix| call.callee_starts_with(prefix));
    call.called_value().is_inline_assembly()
        || call.callee().is_some_and(|callee| callee.is_intrinsic() && callee.has_flag("convergent"))
        || (call.callee_starts_with(REGISTERS) && !any(&CLOCKS))
        || any(&AMD)
}

/// Whether the vendor's math library defines this name, or clang does for complex arithmetic.
pub fn is_math_library(name: &str) -> bool {
    const OTHERS: [&str; 5] = ["__nvvm_reflect", "__mulsc3", "__muldc3", "__divsc3", "__divdc3"];
    name.starts_with("__nv_") || name.starts_with("__ocml_") || OTHERS.contains(&name)
}
