//! Puts a stub in the place of each kernel. It hands the kernel's description and arguments to the runtime.

use std::collections::HashSet;
use std::ffi::CStr;

use ompforge_abi::{Abi, Architecture, Capabilities, MAX_BLOCK_SIZE, Vendor};

use crate::api::{Builder, Module, Value, linkage};
use crate::ir::{self, UNNAMED, c_string, number};
use crate::runtime::Runtime;
use crate::stack::Frames;
use crate::variables::{self, SharedVariables, Variable};

const C_CONVENTION: u32 = 0;
const KERNEL_CONVENTIONS: [u32; 2] = [71, 91];
const MAX_THREADS: u64 = MAX_BLOCK_SIZE as u64;
const NVIDIA_STACK_BYTES: u64 = 512 << 10;

/// The facts for an `ompforge_sim_abi::Kernel` that only the GPU's attributes hold.
pub struct Kernel {
    function: Value,
    /// A global constructor or destructor, which one thread runs.
    single: bool,
    amd: bool,
    warp_size: u64,
    max_threads: u64,
    frame_bytes: u64,
    max_stack_bytes: u64,
    references: HashSet<Value>,
}

/// The facts that are about the whole module.
pub struct Program {
    pub checked: bool,
    pub llvm_major: u32,
    pub frames: Frames,
    pub shared: SharedVariables,
    pub globals: Vec<Variable>,
}

pub fn find(module: Module, amd: bool) -> Vec<Kernel> {
    let is_kernel = |function: &Value| {
        let marked =
            KERNEL_CONVENTIONS.contains(&function.convention()) || function.attribute("kernel").is_some();
        marked && function.is_defined()
    };
    let kernels = module.functions().into_iter().filter(is_kernel).map(|function| (function, false));
    let lists = [c"llvm.global_ctors", c"llvm.global_dtors"];
    let singles =
        lists.into_iter().flat_map(|list| listed_functions(module, list)).map(|function| (function, true));
    let describe = |(function, single): (Value, bool)| {
        let field = |name, index| function.attribute(name)?.split(',').nth(index)?.parse().ok();
        let bound = field("amdgpu-flat-work-group-size", 1).or(field("nvvm.maxntid", 0));
        Kernel {
            function,
            single,
            amd,
            warp_size: if amd { wave_size(function) } else { 32 },
            max_threads: bound
                .or(annotation(module, function, "maxntidx"))
                .unwrap_or(MAX_THREADS)
                .min(MAX_THREADS),
            frame_bytes: field("amdgpu-lds-size", 0).unwrap_or(0),
            max_stack_bytes: if amd { amd_stack_bytes(function) } else { NVIDIA_STACK_BYTES },
            references: variables::referenced_by(function),
        }
    };
    kernels.chain(singles).map(describe).collect()
}

fn listed_functions(module: Module, list: &CStr) -> Vec<Value> {
    let entries = module.global_named(list.as_ptr()).map(|list| list.initializer().operands());
    entries.into_iter().flatten().filter_map(|entry| entry.operand(1).as_function()).collect()
}

fn wave_size(function: Value) -> u64 {
    let [processor, features] =
        ["target-cpu", "target-features"].map(|name| function.attribute(name).unwrap_or_default());
    Architecture::new(Vendor::Amd, &processor, &features).warp_size.into()
}

/// The lanes share what a wave's scratch size register can count.
fn amd_stack_bytes(function: Value) -> u64 {
    let processor = function.attribute("target-cpu").unwrap_or_default();
    let (bits, unit) = match processor.get(..5) {
        Some("gfx12") => (18, 256),
        Some("gfx11") => (15, 256),
        _ => (13, 1024),
    };
    ((1 << bits) - 1) * unit / wave_size(function)
}

/// LLVM 19 and 20 keep launch bounds in metadata.
fn annotation(module: Module, function: Value, key: &str) -> Option<u64> {
    let nodes = module.metadata(c"nvvm.annotations").into_iter().filter(|node| node.operand_count() == 3);
    let mut about = nodes.filter(|node| node.operand_or_null(0) == Some(function));
    about.find(|node| node.operand(1).as_metadata_text() == key).map(|node| node.operand(2).as_number())
}

pub fn add_stubs(runtime: &Runtime, kernels: &[Kernel], program: &Program) {
    let module = runtime.module;
    let in_slots = variables::table(module, &program.shared.in_slots);
    let globals = variables::table(module, &program.globals);
    for kernel in kernels {
        let (body, name) = (kernel.function, kernel.function.name());
        body.set_name(c_string(&format!("{name}.thread")).as_ptr());
        body.set_convention(C_CONVENTION);
        // libomptarget passes every argument as a word.
        let takes_list = Capabilities::of(program.llvm_major).calls_cpu_kernels_with_list && !kernel.single;
        let words =
            if takes_list { vec![ir::pointer()] } else { vec![ir::int(64); body.parameter_count() as usize] };
        let stub = module.add_function(c_string(&name).as_ptr(), ir::signature(ir::void(), &words));
        if kernel.single {
            stub.set_linkage(linkage::INTERNAL);
            body.replace_uses(stub);
        }
        let used = program.shared.among(&kernel.references);
        let slot_bytes: u64 = used.in_slots.iter().map(|variable| variable.bytes).sum();
        let fields = [
            module.add_string(&name),
            add_entry(runtime, body),
            number(64, body.parameter_count().into()),
            number(64, kernel.amd.into()),
            number(64, program.checked.into()),
            library(program.llvm_major, body),
            number(64, kernel.warp_size),
            number(64, kernel.max_threads),
            number(64, kernel.frame_bytes),
            number(64, kernel.frame_bytes + slot_bytes),
            number(64, program.frames.depth(body)),
            number(64, kernel.max_stack_bytes),
            number(64, body.attached_number("llvm.amdgcn.lds.kernel.id").unwrap_or(u32::MAX.into())),
            in_slots,
            variables::table(module, &used.in_frame),
            globals,
        ];
        let description = module.add_data(ir::record(&fields));
        let builder = runtime.start_function(stub);
        let arguments = collect_arguments(builder, stub, body.parameter_count(), takes_list);
        runtime.call(
            if kernel.single { "launch_single" } else { "launch" },
            ir::void(),
            &[description, arguments],
        );
        builder.return_void();
    }
}

fn library(llvm: u32, body: Value) -> Value {
    let (abi, capabilities) = (Abi::of(llvm), Capabilities::of(llvm));
    let fields = [
        capabilities.extends_shared_memory.into(),
        capabilities.launches_with_configuration.into(),
        abi.configuration.has_scratch_for_each_block().into(),
        abi.launch_record.describes_dynamic_memory.into(),
        abi.launch_record.parameter(body.parameter_count() as usize) as u64,
        abi.launch_record.scratch,
    ];
    ir::record(&fields.map(|field| number(64, field)))
}

/// Copies them to an array, from the stub's parameters or through its list of pointers.
fn collect_arguments(builder: Builder, stub: Value, count: u32, takes_list: bool) -> Value {
    let arguments = builder.alloca(ir::int(64).array(count.into()), UNNAMED);
    for index in 0..count {
        let argument = if takes_list {
            let address = builder.load(ir::pointer(), word(builder, stub.parameter(0), index), UNNAMED);
            builder.load(ir::int(64), address, UNNAMED)
        } else {
            stub.parameter(index)
        };
        builder.store(argument, word(builder, arguments, index));
    }
    arguments
}

/// Adds the function that each thread starts in.
fn add_entry(runtime: &Runtime, body: Value) -> Value {
    let entry =
        runtime.module.add_function(c"ompforge.entry".as_ptr(), ir::signature(ir::void(), &[ir::pointer()]));
    entry.set_linkage(linkage::INTERNAL);
    let builder = runtime.start_function(entry);
    let load =
        |index| builder.load(body.parameter(index).ty(), word(builder, entry.parameter(0), index), UNNAMED);
    let arguments: Vec<_> = (0..body.parameter_count()).map(load).collect();
    builder.invoke(body, ir::void(), &arguments);
    builder.return_void();
    entry
}

fn word(builder: Builder, words: Value, index: u32) -> Value {
    builder.element(ir::int(64), words, &number(64, index.into()), 1, UNNAMED)
}
