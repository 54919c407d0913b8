//! Turns linked, optimized GPU bitcode into an x86-64 object for the simulator.
//!
//! The code keeps its shape and is not optimized again. Shared variables become fixed addresses, memory
//! accesses and GPU intrinsics become calls to the simulator's runtime, and each kernel gets a stub that
//! libomptarget's CPU device can call.

mod api;
mod atomics;
mod calls;
mod constants;
mod graph;
mod instruction;
mod intrinsics;
mod ir;
mod kernels;
mod locks;
mod lockstep;
mod memory;
mod ptx;
mod runtime;
mod speculation;
mod stack;
mod variables;

use std::collections::{HashMap, HashSet};
use std::ffi::{CStr, CString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr;

use anyhow::{Context, Result, bail, ensure};
use ompforge_abi::{Abi, SUPPORTED_LLVMS, Vendor};

use crate::api::{Machine, Module, Value, opcode};
use crate::kernels::Program;
use crate::memory::Accesses;
use crate::runtime::Runtime;
use crate::stack::Frames;

const HOST_TRIPLE: &CStr = c"x86_64-pc-linux-gnu";

pub struct Job<'a> {
    /// The shared library of the LLVM that wrote the bitcode.
    pub llvm: &'a Path,
    pub llvm_major: u32,
    pub bitcode: &'a [u8],
    /// The symbols that the simulator's runtime exports. They decide which intrinsics are supported.
    pub runtime_exports: HashSet<String>,
    /// Whether the runtime is told enough to find races and stray accesses.
    pub checked: bool,
    pub keep_debug_info: bool,
    pub object: &'a Path,
}

pub fn lower(job: Job) -> Result<()> {
    ensure!(Abi::find(job.llvm_major).is_some(), "the simulator needs LLVM {SUPPORTED_LLVMS}");
    api::load(job.llvm)?;
    let module = parse(job.bitcode)?;
    let amd = Vendor::of_triple(&ir::string(module.triple())) == Some(Vendor::Amd);
    finish_gpu_pipeline(module, amd)?;
    let kernels = kernels::find(module, amd);
    let machine = retarget(module);

    let runtime = Runtime::new(module, job.runtime_exports);
    let functions: Vec<_> = module.functions().into_iter().filter(|function| function.is_defined()).collect();
    let program = Program {
        checked: job.checked,
        llvm_major: job.llvm_major,
        frames: Frames::measure(module, &functions),
        shared: variables::place_shared(module)?,
        globals: if job.checked { variables::globals(module) } else { Vec::new() },
    };
    functions.iter().for_each(|&function| take_addresses_as_numbers(&runtime, function));
    if job.checked {
        locks::repair(&runtime, &functions);
    }
    let doubtful_loads =
        if job.checked { speculation::follow_doubtful_loads(&runtime, &functions) } else { HashMap::new() };
    let accesses = Accesses { runtime: &runtime, amd, checked: job.checked, doubtful_loads };
    program.frames.track_growth(&runtime);
    lockstep::mark_positions(&runtime, &functions, amd);
    for function in &functions {
        function.instructions().into_iter().for_each(|instruction| accesses.redirect(instruction));
        function
            .instructions()
            .into_iter()
            .try_for_each(|instruction| calls::redirect(&runtime, instruction))?;
    }
    calls::resolve_declarations(&runtime)?;
    kernels::add_stubs(&runtime, &kernels, &program);

    if !job.keep_debug_info {
        module.strip_debug_info();
    }
    module.check().context("the simulator made invalid IR")?;
    emit(machine, module, job.object)
}

fn parse(bitcode: &[u8]) -> Result<Module> {
    let buffer = api::buffer(bitcode.as_ptr(), bitcode.len(), c"device code".as_ptr());
    let (mut module, mut message) = (None, ptr::null());
    api::context().parse(buffer, &mut module, &mut message);
    let module = module.with_context(|| ir::string(message))?;
    module.check().context("the device code is invalid")?;
    Ok(module)
}

/// Does what the GPU back ends would do before choosing instructions, and gives each loop one latch.
fn finish_gpu_pipeline(module: Module, amd: bool) -> Result<()> {
    let options = [c"ompforge".as_ptr(), c"-expand-variadics-override=lowering".as_ptr()];
    api::parse_options(options.len() as i32, options.as_ptr(), ir::UNNAMED);
    module.run(c"globaldce,expand-variadics")?;
    answer_reflection(module);
    module.functions().into_iter().for_each(|function| function.allow_passes());
    module.run(c"scalarize-masked-mem-intrin")?;
    // Lanes in lockstep meet at a loop's header, so a loop may have only one.
    module.run(if amd { c"lower-switch,fix-irreducible,loop-simplify" } else { c"loop-simplify" })
}

/// NVIDIA's libraries ask which architecture they are in. The other questions are about options left off.
fn answer_reflection(module: Module) {
    let architecture = |function: Value| {
        function
            .attribute("target-cpu")?
            .trim_matches(|letter: char| !letter.is_ascii_digit())
            .parse::<u64>()
            .ok()
    };
    let version = module.functions().into_iter().filter_map(architecture).max().unwrap_or(0) * 10;
    let reflectors =
        [c"llvm.nvvm.reflect", c"__nvvm_reflect"].map(|name| module.function_named(name.as_ptr()));
    for call in reflectors.into_iter().flatten().flat_map(Value::users) {
        let answer = if call.operand(0).pointed_text() == "__CUDA_ARCH" { version } else { 0 };
        call.replace_and_erase(ir::number(32, answer));
    }
}

/// `ptrtoaddr` must give exactly a pointer's width, which is another on the CPU.
fn take_addresses_as_numbers(runtime: &Runtime, function: Value) {
    for old in function.instructions().into_iter().filter(|each| each.opcode() == opcode::PTR_TO_ADDRESS) {
        let new = runtime.before(old).cast(opcode::PTR_TO_INT, old.operand(0), old.ty(), ir::UNNAMED);
        old.replace_and_erase(new);
    }
}

fn retarget(module: Module) -> Machine {
    const UNOPTIMIZED: u32 = 0;
    const POSITION_INDEPENDENT: u32 = 2;
    const DEFAULT_CODE_MODEL: u32 = 0;
    api::initialize_target_info();
    api::initialize_target();
    api::initialize_target_mc();
    api::initialize_asm_printer();
    let (triple, cpu) = (HOST_TRIPLE.as_ptr(), c"x86-64".as_ptr());
    let target = api::target_named(cpu);
    let machine =
        target.machine(triple, cpu, ir::UNNAMED, UNOPTIMIZED, POSITION_INDEPENDENT, DEFAULT_CODE_MODEL);
    module.set_triple(triple);
    module.set_layout(machine.layout());
    for function in module.functions() {
        function.remove_attribute("target-cpu");
        function.remove_attribute("target-features");
        // A large frame must hit the guard rather than leap into the next fiber's stack.
        function.add_attribute("probe-stack", "inline-asm");
    }
    for list in [c"llvm.used", c"llvm.compiler.used"] {
        module.global_named(list.as_ptr()).inspect(|list| list.delete_global());
    }
    machine
}

fn emit(machine: Machine, module: Module, object: &Path) -> Result<()> {
    const OBJECT_FILE: u32 = 1;
    let mut message = ptr::null();
    match machine.emit(
        module,
        CString::new(object.as_os_str().as_bytes())?.as_ptr(),
        OBJECT_FILE,
        &mut message,
    ) {
        0 => Ok(()),
        _ => bail!("cannot write {}: {}", object.display(), ir::string(message)),
    }
}
