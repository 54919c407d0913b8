//! The part of NVIDIA's driver interface that recording and replay use.

use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr::null_mut;

use anyhow::{Context, Result, bail};
use libloading::Library;

/// A `CUresult`.
pub type Status = i32;
/// A context, module, function or stream.
pub type Handle = usize;

pub const SUCCESS: Status = 0;
pub const NOT_READY: Status = 600;
pub const STACK_LIMIT: u32 = 0;
pub const HEAP_LIMIT: u32 = 2;
/// Keys in `cuLaunchKernel`'s last argument.
pub const PARAMETER_BUFFER: usize = 1;
pub const PARAMETER_SIZE: usize = 2;

macro_rules! driver {
    ($(fn $name:ident($($parameter:ty),*);)*) => {
        #[allow(non_snake_case)]
        pub struct Driver {
            $(pub $name: unsafe extern "C" fn($($parameter),*) -> Status,)*
            library: Library,
        }

        impl Driver {
            pub fn load() -> Result<Driver> {
                let library = unsafe { Library::new("libcuda.so.1") }.context("there is no NVIDIA driver")?;
                Ok(Driver { $($name: *unsafe { library.get(stringify!($name).as_bytes()) }?,)* library })
            }
        }
    };
}

driver! {
    fn cuInit(u32);
    fn cuGetErrorString(Status, *mut *const c_char);
    fn cuDevicePrimaryCtxRetain(*mut Handle, i32);
    fn cuCtxSetCurrent(Handle);
    fn cuCtxGetCurrent(*mut Handle);
    fn cuCtxGetDevice(*mut i32);
    fn cuCtxGetLimit(*mut usize, u32);
    fn cuCtxSetLimit(u32, usize);
    fn cuCtxSynchronize();
    fn cuStreamQuery(Handle);
    fn cuStreamSynchronize(Handle);
    fn cuMemAddressReserve(*mut u64, usize, usize, u64, u64);
    fn cuMemCreate(*mut u64, usize, *const c_void, u64);
    fn cuMemMap(u64, usize, usize, u64, u64);
    fn cuMemSetAccess(u64, usize, *const c_void, usize);
    fn cuMemFree_v2(u64);
    fn cuMemcpyDtoH_v2(*mut u8, u64, usize);
    fn cuMemcpyHtoD_v2(u64, *const u8, usize);
    fn cuMemcpyHtoDAsync_v2(u64, *const u8, usize, Handle);
    fn cuMemcpyDtoDAsync_v2(u64, u64, usize, Handle);
    fn cuModuleLoadDataEx(*mut Handle, *const u8, u32, *mut c_void, *mut c_void);
    fn cuModuleGetFunction(*mut Handle, Handle, *const c_char);
    fn cuModuleGetGlobal_v2(*mut u64, *mut usize, Handle, *const c_char);
    fn cuFuncSetAttribute(Handle, u32, i32);
    fn cuLaunchKernel(Handle, u32, u32, u32, u32, u32, u32, u32, Handle, *mut c_void, *const usize);
}

impl Driver {
    /// A function that older drivers lack.
    ///
    /// # Safety
    /// `T` is its type.
    pub unsafe fn newer_function<T: Copy>(&self, name: &str) -> Result<T> {
        let found = unsafe { self.library.get(name.as_bytes()) };
        Ok(*found.with_context(|| format!("NVIDIA's driver is too old to have {name}"))?)
    }
}

/// Calls the driver, and turns a bad status into an error.
macro_rules! call {
    ($driver:expr, $name:ident($($argument:expr),*)) => {
        $driver.check(stringify!($name), unsafe { ($driver.$name)($($argument),*) })
    };
}
pub(crate) use call;

impl Driver {
    pub fn check(&self, function: &str, status: Status) -> Result<()> {
        let mut text = std::ptr::null();
        match status {
            SUCCESS => Ok(()),
            _ if unsafe { (self.cuGetErrorString)(status, &mut text) } != SUCCESS || text.is_null() => {
                bail!("{function}: error {status}")
            }
            _ => bail!("{function}: {}", unsafe { CStr::from_ptr(text) }.to_string_lossy()),
        }
    }

    pub fn open_first_gpu(&self) -> Result<()> {
        let mut context = 0;
        call!(self, cuInit(0))?;
        call!(self, cuDevicePrimaryCtxRetain(&mut context, 0))?;
        self.set_context(context)
    }

    pub fn current_context(&self) -> Result<Handle> {
        let mut context = 0;
        call!(self, cuCtxGetCurrent(&mut context)).map(|()| context)
    }

    pub fn set_context(&self, context: Handle) -> Result<()> {
        call!(self, cuCtxSetCurrent(context))
    }

    pub fn current_device(&self) -> Result<i32> {
        let mut device = 0;
        call!(self, cuCtxGetDevice(&mut device)).map(|()| device)
    }

    pub fn limit(&self, which: u32) -> Result<usize> {
        let mut bytes = 0;
        call!(self, cuCtxGetLimit(&mut bytes, which)).map(|()| bytes)
    }

    pub fn synchronize(&self) -> Result<()> {
        call!(self, cuCtxSynchronize())
    }

    pub fn read(&self, address: u64, size: usize) -> Result<Vec<u8>> {
        let mut bytes = vec![0; size];
        call!(self, cuMemcpyDtoH_v2(bytes.as_mut_ptr(), address, size)).map(|()| bytes)
    }

    pub fn write(&self, address: u64, bytes: &[u8]) -> Result<()> {
        call!(self, cuMemcpyHtoD_v2(address, bytes.as_ptr(), bytes.len()))
    }

    pub fn load_module(&self, mut image: Vec<u8>) -> Result<Handle> {
        let mut module = 0;
        // PTX ends at a NUL.
        image.push(0);
        call!(self, cuModuleLoadDataEx(&mut module, image.as_ptr(), 0, null_mut(), null_mut()))
            .map(|()| module)
    }

    pub fn function(&self, module: Handle, name: &str) -> Result<Handle> {
        let (mut function, name) = (0, CString::new(name)?);
        call!(self, cuModuleGetFunction(&mut function, module, name.as_ptr())).map(|()| function)
    }

    /// The address and size of a module's variable.
    pub fn variable(&self, module: Handle, name: &str) -> Option<(u64, usize)> {
        let (mut address, mut size, name) = (0, 0, CString::new(name).ok()?);
        call!(self, cuModuleGetGlobal_v2(&mut address, &mut size, module, name.as_ptr())).ok()?;
        Some((address, size))
    }
}
