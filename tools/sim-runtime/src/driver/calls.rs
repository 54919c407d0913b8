//! The driver's functions, under its own names. A context is its device's number plus one.
#![allow(non_snake_case)]

use std::cell::Cell;
use std::ffi::{CStr, c_char};
use std::slice;

use super::stream::{Start, Stream, Work};
use crate::allocations::{self, Origin};
use crate::execution::Function;
use crate::exports::exports;
use crate::geometry::Geometry;
use crate::image::{self, Image};
use crate::settings::PROCESSORS;
use crate::statistics::{self, Count};

const OUT_OF_MEMORY: i32 = 2;
const NOT_FOUND: i32 = 500;
const PROCESSOR_COUNT: i32 = 16;
const PINNED_MEMORY: u32 = 1;
const DEVICE_MEMORY: u32 = 2;

thread_local!(static CONTEXT: Cell<usize> = const { Cell::new(0) });

#[repr(C)]
pub struct Shape {
    pub geometry: Geometry,
    pub shared_bytes: u32,
}

/// The list that the driver calls `extra`.
#[repr(C)]
pub struct Packed {
    pub buffer_tag: usize,
    pub buffer: *const u64,
    pub bytes_tag: usize,
    pub bytes: *const usize,
    pub end_tag: usize,
}

#[repr(C)]
pub struct Configuration<'a> {
    pub shape: Shape,
    pub stream: &'a Stream,
    pub _attributes: [usize; 2],
}

pub fn start(function: &'static Function, shape: &Shape, packed: &Packed) -> Start {
    let parameters = unsafe { slice::from_raw_parts(packed.buffer, *packed.bytes / 8) }.into();
    Start { function, geometry: shape.geometry, shared_bytes: shape.shared_bytes, parameters }
}

/// Stores a result, and succeeds.
pub fn give<T>(place: *mut T, value: T) -> i32 {
    unsafe { place.write(value) };
    0
}

pub fn memory_type(address: u64) -> u32 {
    match allocations::near(address).filter(|block| block.range.contains(&address)) {
        Some(block) if block.is_pinned => PINNED_MEMORY,
        Some(_) => DEVICE_MEMORY,
        None if image::holds(address) => DEVICE_MEMORY,
        None => 0,
    }
}

pub fn is_device_memory(address: u64) -> bool {
    memory_type(address) == DEVICE_MEMORY
}

/// The table's entries are found by value, so the compiler must not merge functions that do the same.
fn succeed_as(name: &str) -> i32 {
    std::hint::black_box(name);
    0
}

fn wait(stream: &Stream) -> i32 {
    stream.run();
    0
}

exports! {
    fn cuCtxSetCurrent(context: usize) -> i32 {
        CONTEXT.set(context);
        0
    }

    fn cuCtxGetDevice(device: *mut i32) -> i32 {
        give(device, CONTEXT.get() as i32 - 1)
    }

    fn cuDeviceGetAttribute(value: *mut u32, attribute: i32) -> i32 {
        give(value, PROCESSORS.filter(|_| attribute == PROCESSOR_COUNT).unwrap_or(0))
    }

    fn cuGetErrorString(_status: i32, text: *mut *const c_char) -> i32 {
        give(text, c"not found".as_ptr())
    }

    fn cuStreamCreate(stream: *mut &Stream) -> i32 {
        give(stream, Stream::create(CONTEXT.get()))
    }

    fn cuStreamGetCtx(stream: &Stream, context: *mut usize) -> i32 {
        give(context, stream.context)
    }

    fn cuStreamQuery(stream: &Stream) -> i32 {
        wait(stream)
    }

    fn cuStreamSynchronize(stream: &Stream) -> i32 {
        wait(stream)
    }

    /// Whoever asks for this polls the value next.
    fn cuStreamWriteValue32_v2(stream: &Stream, address: *mut u32, value: u32) -> i32 {
        stream.run();
        give(address, value)
    }

    fn cuEventRecord() -> i32 {
        succeed_as("record")
    }

    fn cuStreamWaitEvent() -> i32 {
        succeed_as("wait")
    }

    fn cuMemAlloc_v2(address: *mut *mut u8, bytes: usize) -> i32 {
        let memory = allocations::allocate(bytes, Origin::Host);
        statistics::add(Count::Allocations, 1);
        if memory.is_null() { OUT_OF_MEMORY } else { give(address, memory) }
    }

    fn cuMemHostAlloc(address: *mut *mut u8, bytes: usize) -> i32 {
        give(address, allocations::pin(allocations::allocate(bytes, Origin::Host)))
    }

    /// libomptarget's CPU device has made the block already.
    fn cuMemAllocHost_v2(address: &mut *mut u8) -> i32 {
        allocations::pin(*address);
        0
    }

    fn cuMemAllocManaged(address: &mut *mut u8) -> i32 {
        allocations::pin(*address);
        succeed_as("managed")
    }

    fn cuMemFree_v2(address: *mut u8) -> i32 {
        allocations::starting_at(address, Origin::Host).into_iter().for_each(allocations::free);
        0
    }

    fn cuMemHostRegister_v2() -> i32 {
        0
    }

    fn cuMemcpyHtoDAsync_v2(to: usize, from: usize, bytes: usize, stream: &Stream) -> i32 {
        statistics::add(Count::BytesToDevice, bytes as u64);
        stream.push(Work::Copy { to, from, bytes });
        0
    }

    fn cuMemcpyDtoHAsync_v2(to: usize, from: usize, bytes: usize, stream: &Stream) -> i32 {
        statistics::add(Count::BytesFromDevice, bytes as u64);
        stream.push(Work::Copy { to, from, bytes });
        0
    }

    fn cuMemcpyDtoDAsync_v2(to: usize, from: usize, bytes: usize, stream: &Stream) -> i32 {
        stream.push(Work::Copy { to, from, bytes });
        0
    }

    fn cuMemcpyPeerAsync(to: usize, _to_context: usize, from: usize, _from_context: usize, bytes: usize, stream: &Stream) -> i32 {
        stream.push(Work::Copy { to, from, bytes });
        0
    }

    fn cuMemsetD8Async(start: *mut u8, value: u8, bytes: usize, stream: &Stream) -> i32 {
        stream.run();
        unsafe { start.write_bytes(value, bytes) };
        0
    }

    fn cuFuncGetModule(module: *mut &Function, function: &'static Function) -> i32 {
        give(module, function)
    }

    fn cuModuleGetGlobal_v2(address: *mut *mut u8, _bytes: usize, module: &Function, name: *const c_char) -> i32 {
        let found: *mut u8 = Image::around(module.kernel).symbol(unsafe { CStr::from_ptr(name) });
        if found.is_null() { NOT_FOUND } else { give(address, found) }
    }

    fn cuLaunchKernel(
        function: &'static Function, bx: u32, by: u32, bz: u32, tx: u32, ty: u32, tz: u32,
        shared_bytes: u32, stream: &Stream, _parameters: usize, packed: &Packed
    ) -> i32 {
        let geometry = Geometry { blocks: [bx, by, bz], threads: [tx, ty, tz] };
        stream.push(Work::Start(start(function, &Shape { geometry, shared_bytes }, packed)));
        0
    }

    fn cuLaunchKernelEx(it: &Configuration, function: &'static Function, each: *const *const u64, packed: Option<&Packed>) -> i32 {
        let Shape { geometry, shared_bytes } = it.shape;
        let listed = || (0..function.kernel.parameter_count as usize).map(|index| unsafe { **each.add(index) });
        it.stream.push(Work::Start(match packed {
            Some(packed) => start(function, &it.shape, packed),
            None => Start { function, geometry, shared_bytes, parameters: listed().collect() },
        }));
        0
    }
}
