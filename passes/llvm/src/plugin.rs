//! Loading into LLVM: the entry point's data, the version check, and passes as closures.

use crate::sys::core::LLVMGetVersion;
use crate::{CAPABILITIES, LLVM_VERSION, Module, shim};
use llvm_plugin::{LlvmModulePass, ModuleAnalysisManager, ModulePassManager, PreservedAnalyses};
pub use llvm_plugin::{PassBuilder, PipelineParsing};
use ompforge_abi::{Abi, SUPPORTED_LLVMS};
use std::ffi::{CStr, c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};

const USE_DRIVER: &str = "`ompforge cc` also works with a statically linked clang";
const LATER_FIELDS: usize = CAPABILITIES.plugin_interface as usize - 1;

/// What `llvmGetPassPluginInfo` returns. An LLVM that knows no last field leaves no room for it.
#[repr(C)]
pub struct Info {
    api_version: u32,
    name: *const c_char,
    version: *const c_char,
    register: unsafe extern "C" fn(*mut c_void),
    before_code_generation: [*const c_void; LATER_FIELDS],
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
    require_imports();
    unsafe { shim::ompforge_link_clang_hook() };
    Info {
        api_version: CAPABILITIES.plugin_interface,
        name: c"ompforge".as_ptr(),
        version: concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast(),
        register: register::<P>,
        before_code_generation: [std::ptr::null(); LATER_FIELDS],
    }
}

fn require_own_llvm() {
    if !unsafe { shim::ompforge_process_has(c"LLVMGetVersion".as_ptr()) } {
        fail(&format!(
            "this program's LLVM is hidden from plugins, or is not LLVM {SUPPORTED_LLVMS}; {USE_DRIVER}"
        ));
    }
    let (mut major, mut minor, mut patch) = (0, 0, 0);
    unsafe { LLVMGetVersion(&mut major, &mut minor, &mut patch) };
    if Abi::find(major).is_none() {
        fail(&format!("LLVM {major} is not supported; use LLVM {SUPPORTED_LLVMS}"));
    }
    if major != LLVM_VERSION {
        fail(&format!(
            "this library was built for LLVM {LLVM_VERSION} but was loaded into LLVM {major}; \
             use libompforge-{major}.so"
        ));
    }
}

fn require_imports() {
    let missing = unsafe { shim::ompforge_missing_import(c"_ZTVN4llvm".as_ptr()) };
    if !missing.is_null() {
        let name = unsafe { CStr::from_ptr(missing) }.to_string_lossy();
        fail(&format!("this program does not export {name}, which the plugin needs; {USE_DRIVER}"));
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

struct Closure<F>(F);

impl<F: Fn(Module) -> bool> LlvmModulePass for Closure<F> {
    fn run_pass(
        &self,
        module: &mut llvm_plugin::inkwell::module::Module<'_>,
        _: &ModuleAnalysisManager,
    ) -> PreservedAnalyses {
        // llvm-plugin is on an older inkwell: this is the one place where a module crosses over.
        let module = Module(module.as_mut_ptr().cast());
        if guarded(|| self.0(module)) { PreservedAnalyses::None } else { PreservedAnalyses::All }
    }
}

/// After a panic the module may be half edited, so LLVM must not go on with it.
pub(crate) fn guarded<T>(run: impl FnOnce() -> T) -> T {
    catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|_| {
        fail("internal fault (see above); please report it, and build with --disable=all meanwhile")
    })
}
