//! Makes the calls that libomptarget's CUDA plugin would, when its CPU device launches, copies or frees.
//!
//! That device takes its memory from `malloc` and copies with `memcpy`, and has no interface that tells of either.
//! So the library's own calls of them are redirected to here.

use std::cell::Cell;
use std::ffi::{CStr, c_void};
use std::sync::Mutex;
use std::sync::atomic::{AtomicPtr, AtomicU64, Ordering::Relaxed};
use std::thread::{self, ThreadId};
use std::{mem, ptr};

use ompforge_sim_abi::Kernel;

use super::calls::{self, Configuration, Packed, Shape, is_device_memory};
use super::stream::{self, Stream};
use crate::allocations::{self, Origin};
use crate::execution::Function;
use crate::statistics::{self, Count};
use crate::{fault, imports};

/// Defines the table, and a function that calls through each entry.
macro_rules! table {
    ($($name:ident = $call:ident($($argument:ident: $type:ty),*);)*) => {
        $(#[allow(clippy::too_many_arguments)]
        fn $name($($argument: $type),*) {
            static ENTRY: AtomicPtr<()> = AtomicPtr::new(calls::$call as *mut ());
            // The host runtime writes to it, unknown to the compiler.
            let entry = std::hint::black_box(&ENTRY).load(Relaxed);
            unsafe { mem::transmute::<*mut (), extern "C" fn($($type),*) -> i32>(entry)($($argument),*) };
        })*
    };
}

table! {
    set_context = cuCtxSetCurrent(context: usize);
    synchronize = cuStreamSynchronize(stream: &Stream);
    record_event = cuEventRecord(event: usize, stream: &Stream);
    wait_for_event = cuStreamWaitEvent(stream: &Stream, event: usize, flags: u32);
    upload = cuMemcpyHtoDAsync_v2(to: *mut u8, from: *const u8, bytes: usize, stream: &Stream);
    download = cuMemcpyDtoHAsync_v2(to: *mut u8, from: *const u8, bytes: usize, stream: &Stream);
    copy_within = cuMemcpyDtoDAsync_v2(to: *mut u8, from: *const u8, bytes: usize, stream: &Stream);
    copy_to_peer = cuMemcpyPeerAsync(
        to: *mut u8, context: usize, from: *const u8, own_context: usize, bytes: usize, stream: &Stream
    );
    note_pinned = cuMemAllocHost_v2(address: &mut *mut u8, bytes: usize);
    note_managed = cuMemAllocManaged(address: &mut *mut u8, bytes: usize, flags: u32);
    allocate_block = cuMemAlloc_v2(address: &mut *mut u8, bytes: usize);
    free_block = cuMemFree_v2(address: *mut u8);
    launch_kernel = cuLaunchKernel(
        function: &'static Function, bx: u32, by: u32, bz: u32, tx: u32, ty: u32, tz: u32,
        shared_bytes: u32, stream: &Stream, parameters: usize, packed: &Packed
    );
    launch_with = cuLaunchKernelEx(
        it: &Configuration, function: &'static Function, parameters: *const *const u64, packed: Option<&Packed>
    );
}

/// The devices that have run a kernel, as bits.
static DEVICES_IN_USE: AtomicU64 = AtomicU64::new(0);
static THREADS: Mutex<Vec<ThreadId>> = Mutex::new(Vec::new());

thread_local! {
    /// The device of the region that libomptarget is running.
    static DEVICE: Cell<Option<i64>> = const { Cell::new(None) };
    static IS_PINNING: Cell<bool> = const { Cell::new(false) };
}

unsafe extern "C" {
    fn __tgt_init_all_rtls();
}

pub fn redirect_calls() {
    let replacements =
        [(c"malloc", allocate as *const ()), (c"free", free as *const ()), (c"memcpy", copy as *const ())];
    for (name, replacement) in replacements {
        if !unsafe { imports::redirect(__tgt_init_all_rtls as *const c_void, name, replacement) } {
            fault::stop("cannot watch the memory of this libomptarget");
        }
    }
}

/// Another thread may be running kernels as the program ends.
pub fn check_all_ran() {
    if THREADS.lock().unwrap().len() <= 1 && stream::any_has_work() {
        fault::stop("the program ended with a kernel still queued; this is a fault in ompforge");
    }
}

pub fn on_device<T>(device: i64, region: impl FnOnce() -> T) -> T {
    let outer = DEVICE.replace(Some(device));
    let result = region();
    DEVICE.set(outer);
    result
}

fn context_of(device: i64) -> usize {
    device as usize + 1
}

/// Outside a region nothing tells which device is meant, so it might be any.
fn enter_device() -> Stream {
    let all = (0..64).filter(|device| DEVICES_IN_USE.load(Relaxed) >> device & 1 == 1);
    let devices: Vec<i64> = DEVICE.get().map_or_else(|| all.collect(), |device| vec![device]);
    devices.iter().for_each(|&device| set_context(context_of(device)));
    Stream::new(devices.last().map_or(0, |&device| context_of(device)))
}

pub fn launch(kernel: &'static Kernel, device: i64, shape: Shape, parameters: &[u64]) {
    static FUNCTIONS: Mutex<Vec<&'static Function>> = Mutex::new(Vec::new());
    let function = {
        let mut all = FUNCTIONS.lock().unwrap();
        let known = all.iter().copied().find(|each| ptr::eq(each.kernel, kernel) && each.device == device);
        known.unwrap_or_else(|| {
            all.push(Box::leak(Box::new(Function { kernel, device })));
            all[all.len() - 1]
        })
    };
    {
        let (mut threads, this) = (THREADS.lock().unwrap(), thread::current().id());
        if threads.len() < 2 && !threads.contains(&this) {
            threads.push(this);
        }
    }
    DEVICES_IN_USE.fetch_or(1 << device, Relaxed);
    statistics::add(Count::LibomptargetLaunches, 1);
    let (stream, bytes) = (Stream::new(context_of(device)), size_of_val(parameters));
    let packed =
        Packed { buffer_tag: 1, buffer: parameters.as_ptr(), bytes_tag: 2, bytes: &bytes, end_tag: 0 };
    let ([bx, by, bz], [tx, ty, tz]) = (shape.geometry.blocks, shape.geometry.threads);
    wait_for_event(&stream, 0, 0);
    if kernel.library.launches_with_configuration == 0 {
        launch_kernel(function, bx, by, bz, tx, ty, tz, shape.shared_bytes, &stream, 0, &packed);
    } else {
        let each: Vec<*const u64> = parameters.iter().map(ptr::from_ref).collect();
        launch_with(
            &Configuration { shape, stream: &stream, _attributes: [0; 2] },
            function,
            each.as_ptr(),
            None,
        );
    }
    synchronize(&stream);
}

/// Runs `launch` with the address of a new block in `field`, which is device memory.
pub fn with_block(field: *mut *mut u8, bytes: usize, launch: impl FnOnce()) {
    let block = allocate(bytes);
    copy(field.cast(), (&raw const block).cast(), size_of_val(&block));
    launch();
    free(block);
}

extern "C" fn allocate(bytes: usize) -> *mut u8 {
    if IS_PINNING.get() {
        return allocations::allocate(bytes, Origin::Host);
    }
    let mut memory = ptr::null_mut();
    enter_device();
    allocate_block(&mut memory, bytes);
    memory
}

extern "C" fn free(memory: *mut u8) {
    match allocations::starting_at(memory, Origin::Host) {
        Some(block) if block.is_pinned => allocations::free(block),
        Some(_) => {
            enter_device();
            free_block(memory);
        }
        None if allocations::near(memory as u64).is_some() => fault::stop(&format!(
            "free of {memory:p}, which is not the start of a live block of device memory"
        )),
        // It also frees what LLVM's containers have allocated.
        None => unsafe { libc::free(memory.cast()) },
    }
}

extern "C" fn copy(to: *mut u8, from: *const u8, bytes: usize) -> *mut u8 {
    let [to_device, from_device] = [to as u64, from as u64].map(is_device_memory);
    if !to_device && !from_device {
        unsafe { ptr::copy(from, to, bytes) };
        return to;
    }
    let stream = enter_device();
    if to_device && from_device && DEVICES_IN_USE.load(Relaxed).count_ones() > 1 {
        copy_to_peer(to, stream.context, from, stream.context, bytes, &stream);
    } else if to_device && from_device {
        copy_within(to, from, bytes, &stream);
    } else if to_device {
        upload(to, from, bytes, &stream);
        record_event(0, &stream);
    } else {
        download(to, from, bytes, &stream);
    }
    // A region's uploads may wait on the queue with its kernel. On libomptarget's own stream they need not.
    if to_device && DEVICE.get().is_some() {
        stream.run()
    } else {
        synchronize(&stream)
    }
    to
}

/// The link puts these in front of libomptarget's.
fn allocate_visible(name: &CStr, bytes: usize, device: i32) -> *mut u8 {
    let real = unsafe {
        mem::transmute::<*mut c_void, extern "C" fn(usize, i32) -> *mut u8>(libc::dlsym(
            libc::RTLD_NEXT,
            name.as_ptr(),
        ))
    };
    IS_PINNING.set(true);
    let memory = real(bytes, device);
    IS_PINNING.set(false);
    memory
}

#[unsafe(no_mangle)]
extern "C" fn llvm_omp_target_alloc_host(bytes: usize, device: i32) -> *mut u8 {
    let mut memory = allocate_visible(c"llvm_omp_target_alloc_host", bytes, device);
    note_pinned(&mut memory, bytes);
    memory
}

#[unsafe(no_mangle)]
extern "C" fn llvm_omp_target_alloc_shared(bytes: usize, device: i32) -> *mut u8 {
    let mut memory = allocate_visible(c"llvm_omp_target_alloc_shared", bytes, device);
    note_managed(&mut memory, bytes, 0);
    memory
}
