//! The `spin` option: the host polls for a kernel's end, as CUDA programs do, instead of sleeping.
//!
//! libomptarget asks NVIDIA's driver for a sleeping wait when it first uses a device, so the request
//! to spin follows a launch, and is for the device of that launch. Where that driver is not loaded,
//! nothing happens.

use crate::Offload;
use ompforge_llvm::{AtomicRMWBinOp, Builder, Function, Linkage, Module, Value};

const NAME: &str = "ompforge_spin";
const RTLD_LAZY_NOLOAD: u32 = 5;
const CU_CTX_SCHED_SPIN: u32 = 1;
const CU_CTX_SCHED_MASK: u32 = 7;
/// A primary context always has this. It is not among the flags that one can ask for.
const CU_CTX_MAP_HOST: u32 = 8;
const DRIVER_CALLS: [&str; 3] =
    ["cuCtxGetDevice", "cuDevicePrimaryCtxGetState", "cuDevicePrimaryCtxSetFlags_v2"];

/// Returns whether the module changed.
pub fn spin_after_launches(offload: &Offload) -> bool {
    let (host, launches) = (offload.module, &offload.launches);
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
    let [get_device, get_state, set_flags] = find_driver_calls(&b);
    let [device, flags, is_active] = [(); 3].map(|()| b.local(int, 4));
    let succeed_or_return = |error| b.return_if(b.not(b.is_zero(error)), |_| {});

    // The launch has made its device's context the current one of this thread.
    succeed_or_return(b.call_pointer(int.function(&[pointer]), get_device, &[device]));
    let device = b.load(int, device);
    succeed_or_return(b.call_pointer(
        int.function(&[int, pointer, pointer]),
        get_state,
        &[device, flags, is_active],
    ));
    let flags = b.load(int, flags);
    let spins = b.is_zero(b.xor(b.and(flags, b.i32(CU_CTX_SCHED_MASK)), b.i32(CU_CTX_SCHED_SPIN)));
    b.return_if(b.or(spins, b.is_zero(b.load(int, is_active))), |_| {});
    let others = b.and(flags, b.i32(!(CU_CTX_SCHED_MASK | CU_CTX_MAP_HOST)));
    b.call_pointer(int.function(&[int; 2]), set_flags, &[device, b.or(others, b.i32(CU_CTX_SCHED_SPIN))]);
    function
}

/// The first launch looks them up. The function returns while one is missing.
fn find_driver_calls(b: &Builder) -> [Value; 3] {
    let host = b.module();
    let (int, pointer) = (host.int(32), host.pointer(0));
    let text = |text| host.add_global("spin.name", host.string(text), 0).value();
    let slots = DRIVER_CALLS.map(|_| host.add_global("spin.call", pointer.zero(), 0).value());
    let searched = host.add_global("spin.searched", int.zero(), 0).value();
    b.if_then(b.is_zero(b.atomic(AtomicRMWBinOp::Xchg, searched, b.i32(1), "")), |b| {
        let [open, find] = ["dlopen", "dlsym"].map(|name| from_any_loaded_library(b, name));
        let arguments = [text("libcuda.so.1"), b.i32(RTLD_LAZY_NOLOAD)];
        let driver = b.call_pointer(pointer.function(&[pointer, int]), open, &arguments);
        b.return_if(b.is_zero(driver), |_| {});
        for (name, slot) in DRIVER_CALLS.into_iter().zip(slots) {
            let call = b.call_pointer(pointer.function(&[pointer; 2]), find, &[driver, text(name)]);
            b.atomic(AtomicRMWBinOp::Xchg, slot, call, "");
        }
    });
    slots.map(|slot| {
        let call = b.atomic_load(pointer, slot, "");
        b.return_if(b.is_zero(call), |_| {});
        call
    })
}

/// Before glibc 2.34 `dlopen` is in libdl. libomptarget loads that, and a weak reference needs no `-ldl`.
fn from_any_loaded_library(b: &Builder, name: &str) -> Value {
    let host = b.module();
    let address = host.function(name).map(Function::value).unwrap_or_else(|| {
        let symbol = host.add_global(name, host.int(8).zero(), 0);
        symbol.make_declaration();
        symbol.set_linkage(Linkage::ExternalWeak);
        symbol.value()
    });
    // Code may only call a symbol that was added as a local one. Its address must come from data.
    let slot = host.add_global("spin.loader", address, 0);
    host.keep_alive(&[slot]);
    b.return_if(b.is_zero(b.load(address.ty(), slot.value())), |_| {});
    address
}
