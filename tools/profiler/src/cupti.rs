//! NVIDIA's tracing library. Its records grow with each release, but only at their ends.

use std::alloc::{self, Layout};
use std::ffi::{CStr, CString, c_char, c_void};
use std::os::unix::ffi::OsStringExt;
use std::sync::OnceLock;
use std::{env, mem, ptr};

use ompforge_profile_events::{CUPTI_VARIABLE, KernelRun, Span, Transfer};

use crate::constructs;
use crate::log::log;

const COPY: u32 = 1;
const CONCURRENT_KERNEL: u32 = 10;
const TO_DEVICE: u8 = 1;
const FROM_DEVICE: u8 = 2;
const DRIVER_CALLS: u32 = 1;
const ON_ENTRY: u32 = 0;
const FORCED: u32 = 1;
/// The calls that libomptarget makes for a construct.
const WATCHED: [&CStr; 4] =
    [c"cuLaunchKernel", c"cuLaunchKernelEx", c"cuMemcpyHtoDAsync_v2", c"cuMemcpyDtoHAsync_v2"];
const MOST_CALL_NUMBERS: u32 = 1000;
const BUFFER: Layout = Layout::new::<[u64; 1 << 20]>();

#[repr(C)]
struct KernelRecord {
    _kind_and_cache: [u16; 3],
    registers: u16,
    _partitions: [u32; 2],
    start: u64,
    end: u64,
    _completed: u64,
    device: u32,
    _context: u32,
    stream: u32,
    blocks: [u32; 3],
    threads: [u32; 3],
    _memory: [u32; 4],
    call: u32,
    _grid: u64,
    name: *const c_char,
}

#[repr(C)]
struct CopyRecord {
    _kind: u32,
    direction: u8,
    _memory_kinds: [u8; 3],
    bytes: u64,
    start: u64,
    end: u64,
    device: u32,
    _context: u32,
    stream: u32,
    call: u32,
}

#[repr(C)]
struct Callback {
    site: u32,
    _names_and_context: [usize; 5],
    _context_number: u32,
    _data: usize,
    call: u32,
}

static LIBRARY: OnceLock<usize> = OnceLock::new();

/// Calls one of its functions, all of which take words and return a status.
macro_rules! call {
    ($name:literal $(, $argument:expr)*) => {{
        let found = LIBRARY.get().map_or(ptr::null_mut(), |&library| unsafe { libc::dlsym(library as _, $name.as_ptr()) });
        match found.is_null() {
            true => Err(format!("CUPTI has no {}", $name.to_string_lossy())),
            false => {
                let function: extern "C" fn($(call!(@word $argument)),*) -> i32 = unsafe { mem::transmute::<*mut c_void, _>(found) };
                match function($($argument as usize),*) {
                    0 => Ok(()),
                    status => Err(format!("CUPTI's {} fails with status {status}", $name.to_string_lossy())),
                }
            }
        }
    }};
    (@word $argument:expr) => { usize };
}

pub fn start() -> Result<(), String> {
    let path = CString::new(env::var_os(CUPTI_VARIABLE).unwrap_or_default().into_vec()).expect("no NUL");
    let library = unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_NOW) };
    if library.is_null() {
        return Err(unsafe { CStr::from_ptr(libc::dlerror()) }.to_string_lossy().into());
    }
    LIBRARY.get_or_init(|| library as usize);
    call!(c"cuptiActivityRegisterCallbacks", give_buffer as *const (), take_buffer as *const ())?;
    call!(c"cuptiActivityEnable", CONCURRENT_KERNEL)?;
    call!(c"cuptiActivityEnable", COPY)?;

    let mut subscriber = 0usize;
    call!(c"cuptiSubscribe", &raw mut subscriber, on_call as *const (), 0)?;
    for number in 1..MOST_CALL_NUMBERS {
        let mut name: *const c_char = ptr::null();
        let is_known =
            call!(c"cuptiGetCallbackName", DRIVER_CALLS, number, &raw mut name).is_ok() && !name.is_null();
        if is_known && WATCHED.contains(&unsafe { CStr::from_ptr(name) }) {
            call!(c"cuptiEnableCallback", 1, subscriber, DRIVER_CALLS, number)?;
        }
    }
    Ok(())
}

pub fn flush() {
    _ = call!(c"cuptiActivityFlushAll", FORCED);
}

extern "C" fn on_call(_data: usize, _domain: u32, _number: u32, callback: &Callback) {
    if callback.site == ON_ENTRY {
        constructs::note_call(callback.call);
    }
}

extern "C" fn give_buffer(buffer: &mut *mut u8, bytes: &mut usize, most_records: &mut usize) {
    (*buffer, *bytes, *most_records) = (unsafe { alloc::alloc(BUFFER) }, BUFFER.size(), 0);
}

extern "C" fn take_buffer(_context: usize, _stream: u32, buffer: *mut u8, _bytes: usize, filled: usize) {
    let mut record: *const u32 = ptr::null();
    while call!(c"cuptiActivityGetNextRecord", buffer, filled, &raw mut record).is_ok() {
        match unsafe { *record } {
            CONCURRENT_KERNEL => note_kernel(unsafe { &*record.cast() }),
            COPY => note_copy(unsafe { &*record.cast() }),
            _ => {}
        }
    }
    unsafe { alloc::dealloc(buffer, BUFFER) };
}

fn note_kernel(it: &KernelRecord) {
    let (log, name) = (&mut *log(), unsafe { CStr::from_ptr(it.name) }.to_bytes());
    let name = log.kernel_numbers.get(name).copied().unwrap_or_else(|| {
        log.events.kernel_names.push(String::from_utf8_lossy(name).into());
        *log.kernel_numbers.entry(name.into()).or_insert(log.events.kernel_names.len() - 1)
    });
    let (span, blocks) =
        (Span { start: it.start, end: it.end }, it.blocks.iter().map(|&size| u64::from(size)).product());
    let (call, device, stream, threads, registers) =
        (it.call, it.device, it.stream, it.threads.iter().product(), it.registers);
    log.events.kernels.push(KernelRun { span, name, call, device, stream, blocks, threads, registers });
}

fn note_copy(it: &CopyRecord) {
    if [TO_DEVICE, FROM_DEVICE].contains(&it.direction) {
        let (span, is_to_device) = (Span { start: it.start, end: it.end }, it.direction == TO_DEVICE);
        let (call, device, stream, bytes) = (it.call, it.device, it.stream, it.bytes);
        log().events.copies.push(Transfer { span, call, device, stream, bytes, is_to_device });
    }
}
