//! The device's half of `omp-queue`: tells the host which kernels it may queue, and makes those announce themselves.
//!
//! It reads kernels once they are optimized, when pointers no longer pass through the stack.

use crate::{finish, overlap};
use ompforge_abi::queueing::{
    MARK_OF_DEPENDENT, MOST_REGION_PARAMETERS, Queueable, RUNNING_VARIABLE, SEPARATE_OFFSET,
};
use ompforge_abi::{Advice, Vendor};
use ompforge_gpu::{
    CONSTANT_ADDRESS_SPACE, GLOBAL_ADDRESS_SPACE, Target, architecture_of, wait_for_previous_kernel,
};
use ompforge_llvm::{Function, Location, Module, Op, Value};
use ompforge_openmp::{Kernel, Reach};
use ompforge_plan::Card;

/// On a rewritten kernel that this pass has yet to read. It holds [`Queueable::brief_iterations`].
const CANDIDATE: &str = "ompforge-queue-candidate";
/// Beside it: the formulas of what it overwrites through its parameters.
const OVERWRITES: &str = "ompforge-overwrites";

/// Only NVIDIA's driver has a queue.
pub fn nominate(kernel: Function, brief_iterations: u32, overwrites: &str) {
    if architecture_of(kernel).vendor == Vendor::Nvidia {
        kernel.set_attribute(CANDIDATE, &brief_iterations.to_string());
        kernel.set_attribute(OVERWRITES, overwrites);
    }
}

/// Returns whether the module changed.
pub fn prepare_for_queue(module: Module) -> bool {
    let mut changed = false;
    for kernel in Kernel::all(module) {
        let Some(brief_iterations) = kernel.function.attribute(CANDIDATE) else { continue };
        let overwrites = kernel.function.attribute(OVERWRITES).unwrap_or_default();
        [CANDIDATE, OVERWRITES].iter().for_each(|key| kernel.function.remove_attribute(key));
        changed = true;
        if let Err((reason, at)) = prepare(&kernel, brief_iterations.parse().unwrap_or(0), &overwrites) {
            let text = format!("the host waits for every launch of this kernel: {reason}");
            kernel.report_missed(Location::of(at), "OF701", &text);
        }
    }
    changed
}

fn prepare(kernel: &Kernel, brief_iterations: u32, overwrites: &str) -> Result<(), (String, Value)> {
    let reach = Reach::of(kernel).map_err(|(contact, at)| (contact.to_string(), at))?;
    let parameters = kernel.region_parameters();
    if parameters.len() > MOST_REGION_PARAMETERS {
        return Err((format!("it has over {MOST_REGION_PARAMETERS} parameters"), kernel.function.value()));
    }
    let bits = |is_set: &dyn Fn(&Value) -> bool| {
        parameters.iter().rev().fold(0, |bits, each| bits << 1 | u64::from(is_set(each)))
    };
    // flang passes numbers as pointers. A kernel that turns one back into an address chases it.
    let is_number = |each: &Value| each.users().iter().all(|user| user.has_op(Op::PtrToInt));
    let pointers = bits(&|each| each.ty().is_pointer() && !is_number(each));
    let written = bits(&|each| reach.written.contains(each));
    let queueable = Queueable { pointers, written, chases: reach.chases, brief_iterations };
    let card = Card::of(&architecture_of(kernel.function));
    let is_tuned = finish::is_due(kernel.function);
    let separate = if is_tuned { overlap::add_version_for_pointers(kernel, &card) } else { Vec::new() };
    let mark = queueable.mark(&kernel.function.name());
    announce(kernel.function, &reach.code, &parameters, mark, bits(&|each| separate.contains(each)));
    kernel.advise_host(Advice::Queue(queueable));
    if !overwrites.is_empty() && !reach.chases {
        kernel.advise_of_overwrites(overwrites);
    }
    Ok(())
}

fn announce(kernel: Function, code: &[Function], inputs: &[Value], mark: u32, separate: u64) {
    let (b, module) = (kernel.prologue(), kernel.module());
    let target = Target::of(kernel).expect("it was rewritten");
    let mark = if wait_for_previous_kernel(&b, code, inputs) { mark | MARK_OF_DEPENDENT } else { mark };
    let pointer = module.pointer(GLOBAL_ADDRESS_SPACE);
    let variable = module.global(RUNNING_VARIABLE).unwrap_or_else(|| {
        let variable = module.add_global(RUNNING_VARIABLE, pointer.zero(), CONSTANT_ADDRESS_SPACE);
        variable.share_with_host();
        variable
    });
    let place = b.load(pointer, variable.value());
    let is_first = b.is_zero(b.or(target.thread_id(&b), target.block_id(&b)));
    b.if_then(b.and(is_first, b.not(b.is_zero(place))), |b| {
        b.store(b.i32(mark), place).set_volatile();
        if separate != 0 {
            b.store(b.i64(separate), b.offset(place, b.i64(SEPARATE_OFFSET))).set_volatile();
        }
    });
}
