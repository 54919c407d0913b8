//! The `spin` option: the host polls for a kernel's end, as CUDA programs do, instead of sleeping.
//!
//! libomptarget asks NVIDIA's driver for a sleeping wait when it first uses a device, so the request
//! to spin follows a launch. Where that driver is not loaded, nothing happens.

use ompforge_llvm::{AtomicRMWBinOp, Builder, Function, Module};
use ompforge_openmp::Launch;

const NAME: &str = "ompforge_spin";
const RTLD_LAZY_NOLOAD: u32 = 5;
const CU_CTX_SCHED_SPIN: u32 = 1;

/// Returns whether the module changed.
pub fn run(host: Module) -> bool {
    let launches = Launch::all(host);
    if launches.is_empty() || host.function(NAME).is_some() {
        return false;
    }
    let spin = define(host);
    launches.iter().for_each(|launch| _ = Builder::after(launch.call).call(spin, &[]));
    true
}

fn define(host: Module) -> Function {
    let (int, pointer) = (host.int(32), host.pointer(0));
    let function = host.add_function(NAME, host.void().function(&[]));
    let b = function.define();
    let text = |text| host.add_global("spin.name", host.string(text), 0).value();
    let done = host.add_global("spin.done", int.zero(), 0).value();
    b.return_if(b.not(b.is_zero(b.atomic(AtomicRMWBinOp::Xchg, done, b.i32(1), ""))), |_| {});

    let open = host.declare("dlopen", pointer.function(&[pointer, int]), &[]);
    let driver = b.call(open, &[text("libcuda.so.1"), b.i32(RTLD_LAZY_NOLOAD)]);
    b.return_if(b.is_zero(driver), |_| {});
    let find = host.declare("dlsym", pointer.function(&[pointer; 2]), &[]);
    let set_flags = b.call(find, &[driver, text("cuDevicePrimaryCtxSetFlags_v2")]);
    b.return_if(b.is_zero(set_flags), |_| {});
    // The first number that is no device gives an error.
    b.repeat([b.i32(0)], |b, [device]| {
        let error = b.call_pointer(int.function(&[int; 2]), set_flags, &[device, b.i32(CU_CTX_SCHED_SPIN)]);
        (b.is_zero(error), [b.add(device, b.i32(1))])
    });
    function
}
