//! Records one kernel launch of an unchanged program.
//!
//! libomptarget opens `libcuda.so` and looks its functions up by name. This library is installed under
//! that name and depends on the real `libcuda.so.1`, so it gets the calls below and the driver the rest.

#![allow(non_snake_case)]

mod recorder;
mod snapshot;
mod unfinished;

use std::ffi::{CStr, c_char, c_void};
use std::sync::{LazyLock, Mutex, MutexGuard};

use anyhow::Result;
use ompforge_replay::driver::{self, Driver, Handle, NOT_READY, SUCCESS, Status};
use recorder::{Call, Recorder};
use unfinished::Unfinished;

const OUT_OF_MEMORY: Status = 2;

static DRIVER: LazyLock<Driver> = LazyLock::new(|| or_exit(Driver::load()));
static RECORDER: LazyLock<Mutex<Recorder>> = LazyLock::new(|| Mutex::new(or_exit(Recorder::new(&DRIVER))));
/// Whoever holds this keeps other threads' kernels and copies out of the recording.
static UNFINISHED: Mutex<Option<Unfinished>> = Mutex::new(None);

fn or_exit<T>(result: Result<T>) -> T {
    result.unwrap_or_else(|error| {
        complain(&error);
        std::process::exit(1)
    })
}

/// The program goes on without its recording.
fn complain(error: &anyhow::Error) {
    eprintln!("ompforge: error: while recording: {error:#}");
}

fn recorder() -> MutexGuard<'static, Recorder> {
    RECORDER.lock().expect("a panic ends the process")
}

/// Saves the output of the recorded launch, if it is under way and `is_due`.
fn finish_if(is_due: impl FnOnce(&mut Unfinished) -> bool) -> MutexGuard<'static, Option<Unfinished>> {
    let mut unfinished = UNFINISHED.lock().expect("a panic ends the process");
    if let Some(launch) = unfinished.take_if(is_due) {
        _ = launch.finish(&DRIVER).inspect_err(complain);
    }
    unfinished
}

/// Passes on a stream's status. The program must not hear of the kernel's end before the output is saved.
fn finish_with_stream(stream: Handle, status: Status) -> Status {
    if status != NOT_READY {
        drop(finish_if(|launch| launch.stream == stream));
    }
    status
}

#[unsafe(no_mangle)]
extern "C" fn cuStreamQuery(stream: Handle) -> Status {
    finish_with_stream(stream, unsafe { (DRIVER.cuStreamQuery)(stream) })
}

#[unsafe(no_mangle)]
extern "C" fn cuStreamSynchronize(stream: Handle) -> Status {
    finish_with_stream(stream, unsafe { (DRIVER.cuStreamSynchronize)(stream) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuMemcpyHtoDAsync_v2(to: u64, from: *const u8, size: usize, stream: Handle) -> Status {
    let _turn = finish_if(|_| true);
    unsafe { (DRIVER.cuMemcpyHtoDAsync_v2)(to, from, size, stream) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuMemcpyDtoDAsync_v2(to: u64, from: u64, size: usize, stream: Handle) -> Status {
    let _turn = finish_if(|_| true);
    unsafe { (DRIVER.cuMemcpyDtoDAsync_v2)(to, from, size, stream) }
}

#[unsafe(no_mangle)]
extern "C" fn cuMemAlloc_v2(address: &mut u64, size: usize) -> Status {
    let allocated = recorder().allocate(size).inspect_err(complain);
    allocated.map(|given| *address = given).map_or(OUT_OF_MEMORY, |()| SUCCESS)
}

#[unsafe(no_mangle)]
extern "C" fn cuMemFree_v2(address: u64) -> Status {
    // Like the driver's, this waits for whatever still uses the memory.
    let status = unsafe { (DRIVER.cuCtxSynchronize)() };
    if recorder().free(address) { status } else { unsafe { (DRIVER.cuMemFree_v2)(address) } }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuModuleLoadDataEx(
    module: &mut Handle,
    image: *const u8,
    count: u32,
    options: *mut c_void,
    values: *mut c_void,
) -> Status {
    let status = unsafe { (DRIVER.cuModuleLoadDataEx)(module, image, count, options, values) };
    if let (SUCCESS, Some(image)) = (status, unsafe { cubin_at(image) }) {
        _ = recorder().note_module(*module, image).inspect_err(complain);
    }
    status
}

/// The driver is told no size. A cubin ends with its tables of sections and segments.
unsafe fn cubin_at<'a>(start: *const u8) -> Option<&'a [u8]> {
    use object::{LittleEndian as Order, elf};
    let header = unsafe { &*start.cast::<elf::FileHeader64<Order>>() };
    let end = |offset: u64, count: u16, size: u16| offset as usize + usize::from(count) * usize::from(size);
    let sections = end(header.e_shoff.get(Order), header.e_shnum.get(Order), header.e_shentsize.get(Order));
    let segments = end(header.e_phoff.get(Order), header.e_phnum.get(Order), header.e_phentsize.get(Order));
    (header.e_ident.magic == elf::ELFMAG)
        .then(|| unsafe { std::slice::from_raw_parts(start, sections.max(segments)) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuModuleGetFunction(
    function: &mut Handle,
    module: Handle,
    name: *const c_char,
) -> Status {
    let status = unsafe { (DRIVER.cuModuleGetFunction)(function, module, name) };
    if status == SUCCESS {
        recorder().note_kernel(*function, module, &unsafe { CStr::from_ptr(name) }.to_string_lossy());
    }
    status
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuLaunchKernel(
    function: Handle,
    gx: u32,
    gy: u32,
    gz: u32,
    bx: u32,
    by: u32,
    bz: u32,
    dynamic_shared: u32,
    stream: Handle,
    parameters: *mut c_void,
    extra: *const usize,
) -> Status {
    let call = Call {
        function,
        grid: [gx, gy, gz],
        block: [bx, by, bz],
        dynamic_shared,
        stream,
        arguments: unsafe { arguments(extra) },
    };
    record_around(&call, || unsafe {
        (DRIVER.cuLaunchKernel)(function, gx, gy, gz, bx, by, bz, dynamic_shared, stream, parameters, extra)
    })
}

/// The start of the driver's `CUlaunchConfig`.
#[repr(C)]
struct Configuration {
    grid: [u32; 3],
    block: [u32; 3],
    dynamic_shared: u32,
    stream: Handle,
}

type LaunchWithConfiguration =
    unsafe extern "C" fn(&Configuration, Handle, *const *const u8, *const usize) -> Status;

#[unsafe(no_mangle)]
unsafe extern "C" fn cuLaunchKernelEx(
    configuration: &Configuration,
    function: Handle,
    parameters: *const *const u8,
    extra: *const usize,
) -> Status {
    let launch: LaunchWithConfiguration = or_exit(unsafe { DRIVER.newer_function("cuLaunchKernelEx") });
    let listed =
        extra.is_null().then(|| unsafe { pack(function, parameters) }.inspect_err(complain).ok()).flatten();
    let &Configuration { grid, block, dynamic_shared, stream } = configuration;
    let arguments = listed.as_deref().or_else(|| unsafe { arguments(extra) });
    let call = Call { function, grid, block, dynamic_shared, stream, arguments };
    record_around(&call, || unsafe { launch(configuration, function, parameters, extra) })
}

/// Lays out a kernel's parameters, to each of which `parameters` points. The driver knows how many there are.
unsafe fn pack(function: Handle, parameters: *const *const u8) -> Result<Vec<u8>> {
    let describe: unsafe extern "C" fn(Handle, usize, &mut usize, &mut usize) -> Status =
        unsafe { DRIVER.newer_function("cuFuncGetParamInfo") }?;
    let (mut packed, mut index, mut offset, mut size) = (Vec::new(), 0, 0, 0);
    while !parameters.is_null() && unsafe { describe(function, index, &mut offset, &mut size) } == SUCCESS {
        packed.resize(offset, 0);
        packed.extend(unsafe { std::slice::from_raw_parts(*parameters.add(index), size) });
        index += 1;
    }
    Ok(packed)
}

fn record_around(call: &Call, launch: impl FnOnce() -> Status) -> Status {
    let mut unfinished = finish_if(|_| true);
    let recording = start_recording(call).inspect_err(complain);
    let status = launch();
    *unfinished = recording.ok().flatten().filter(|_| status == SUCCESS);
    status
}

fn start_recording(call: &Call) -> Result<Option<Unfinished>> {
    if !recorder().note_launch(call.function)? {
        return Ok(None);
    }
    // An earlier kernel may need the recorder in order to end.
    DRIVER.synchronize()?;
    recorder().start(call)
}

/// libomptarget passes one buffer and then its size, if it packs them.
unsafe fn arguments<'a>(extra: *const usize) -> Option<&'a [u8]> {
    match *unsafe { extra.cast::<[usize; 4]>().as_ref() }? {
        [driver::PARAMETER_BUFFER, 0, ..] => Some(&[]),
        [driver::PARAMETER_BUFFER, buffer, driver::PARAMETER_SIZE, size] => {
            Some(unsafe { std::slice::from_raw_parts(buffer as *const u8, *(size as *const usize)) })
        }
        _ => None,
    }
}
