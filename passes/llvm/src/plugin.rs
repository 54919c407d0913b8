//! Loading into LLVM: the entry point's data, the version check, and passes as closures.

use crate::sys::core::LLVMGetVersion;
use crate::{Function, LLVM_VERSION, Module, Value};
use llvm_plugin::{FunctionAnalysisManager, FunctionPassManager, LlvmFunctionPass, inkwell as old};
use llvm_plugin::{LlvmModulePass, ModuleAnalysisManager, ModulePassManager, PreservedAnalyses};
pub use llvm_plugin::{PassBuilder, PipelineParsing};
use std::ffi::{c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// What `llvmGetPassPluginInfo` returns. LLVM 22 added the last field.
#[repr(C)]
pub struct Info {
    api_version: u32,
    name: *const c_char,
    version: *const c_char,
    register: unsafe extern "C" fn(*mut c_void),
    #[cfg(feature = "llvm22")]
    before_code_generation: *const c_void,
}

pub trait Plugin {
    fn register(builder: &mut PassBuilder);
}

/// Defines the entry point of the library for a type that implements [`Plugin`].
#[macro_export]
macro_rules! export_plugin {
    ($plugin:ty) => {
        #[unsafe(no_mangle)]
        extern "C" fn llvmGetPassPluginInfo() -> $crate::plugin::Info {
            $crate::plugin::info::<$plugin>()
        }
    };
}

pub fn info<P: Plugin>() -> Info {
    unsafe extern "C" fn register<P: Plugin>(builder: *mut c_void) {
        unsafe { crate::gate::note_pipeline(builder) };
        P::register(&mut unsafe { PassBuilder::from_raw(builder) });
    }
    require_own_llvm();
    unsafe { crate::shim::ompforge_link_clang_hook() };
    Info {
        api_version: if LLVM_VERSION < 22 { 1 } else { 2 },
        name: c"ompforge".as_ptr(),
        version: concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast(),
        register: register::<P>,
        #[cfg(feature = "llvm22")]
        before_code_generation: std::ptr::null(),
    }
}

fn require_own_llvm() {
    let (mut major, mut minor, mut patch) = (0, 0, 0);
    unsafe { LLVMGetVersion(&mut major, &mut minor, &mut patch) };
    if major != LLVM_VERSION {
        fail(&format!(
            "this library was built for LLVM {LLVM_VERSION} but was loaded into LLVM {major}; \
             use libompforge-{major}.so"
        ));
    }
}

/// Ends the compiler with an error, for faults that arise before there is a module to report on.
pub fn fail(message: &str) -> ! {
    eprintln!("ompforge: error: {message}");
    std::process::exit(1)
}

/// Adds a module pass. `run` returns whether it changed the module. A panic in it is a compiler error.
pub fn add_pass(passes: &mut ModulePassManager, run: impl Fn(Module) -> bool + 'static) {
    passes.add_pass(Closure(run));
}

/// The same for a function pass.
pub fn add_function_pass(passes: &mut FunctionPassManager, run: impl Fn(Function) -> bool + 'static) {
    passes.add_pass(Closure(run));
}

struct Closure<F>(F);

// llvm-plugin is on an older inkwell: these are the only places where IR crosses over.
impl<F: Fn(Module) -> bool> LlvmModulePass for Closure<F> {
    fn run_pass(&self, module: &mut old::module::Module<'_>, _: &ModuleAnalysisManager) -> PreservedAnalyses {
        guarded(|| self.0(Module(module.as_mut_ptr().cast())))
    }
}

impl<F: Fn(Function) -> bool> LlvmFunctionPass for Closure<F> {
    fn run_pass(
        &self,
        function: &mut old::values::FunctionValue<'_>,
        _: &FunctionAnalysisManager,
    ) -> PreservedAnalyses {
        guarded(|| self.0(Function(Value(old::values::AsValueRef::as_value_ref(function).cast()))))
    }
}

fn guarded(run: impl FnOnce() -> bool) -> PreservedAnalyses {
    match catch_unwind(AssertUnwindSafe(run)) {
        Ok(true) => PreservedAnalyses::None,
        Ok(false) => PreservedAnalyses::All,
        // The module may be half edited, so LLVM must not go on with it.
        Err(_) => {
            fail("internal fault (see above); please report it, and build with --disable=all meanwhile")
        }
    }
}
