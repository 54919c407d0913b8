//! A loaded device image, and the set-up that libomptarget does for a GPU but not for its CPU device.

use std::ffi::{CStr, CString, c_void};
use std::mem;
use std::sync::Mutex;

use ompforge_sim_abi::Kernel;

use crate::allocations::{self, Origin};
use crate::geometry::Configuration;
use crate::settings::setting;

const FILE_PREFIX: &[u8] = b"/tmp/tmpfile_";
const AMD_POOL_BYTES: u64 = 512 << 20;

/// Host threads may launch an image's first kernels at the same time.
static SETTING_UP: Mutex<()> = Mutex::new(());

/// The start of the device runtime's `DeviceEnvironmentTy`.
#[repr(C)]
struct DeviceEnvironment {
    _debug_kind: u32,
    devices: u32,
    device: u32,
    _dynamic_shared_bytes: u32,
    clock_frequency: u64,
}

/// What LLVM 19's runtime allocates from on AMD.
#[repr(C)]
struct MemoryPool {
    start: *mut u8,
    bytes: u64,
}

pub struct Image(*mut c_void);

impl Image {
    pub fn around(kernel: &Kernel) -> Image {
        unsafe {
            let mut found: libc::Dl_info = mem::zeroed();
            libc::dladdr((&raw const *kernel).cast(), &mut found);
            let image = Image(libc::dlopen(found.dli_fname, libc::RTLD_LAZY | libc::RTLD_NOLOAD));
            // libomptarget writes each image to a file and never removes it.
            if CStr::from_ptr(found.dli_fname).to_bytes().starts_with(FILE_PREFIX) {
                libc::unlink(found.dli_fname);
            }
            image
        }
    }

    pub fn symbol<T>(&self, name: &CStr) -> *mut T {
        unsafe { libc::dlsym(self.0, name.as_ptr()).cast() }
    }

    pub fn configuration(&self, kernel: &Kernel) -> Option<&Configuration> {
        let name = CString::new(format!("{}_kernel_environment", kernel.name())).ok()?;
        unsafe { self.symbol::<Configuration>(&name).as_ref() }
    }

    pub fn prepare(&self, devices: u32, device: u32) {
        self.prepare_heap();
        let _lock = SETTING_UP.lock();
        if let Some(environment) =
            unsafe { self.symbol::<DeviceEnvironment>(c"__omp_rtl_device_environment").as_mut() }
        {
            (environment.devices, environment.device) = (devices, device);
            environment.clock_frequency = 1_000_000_000;
        }
    }

    pub fn prepare_heap(&self) {
        let _lock = SETTING_UP.lock();
        let pool = unsafe { self.symbol::<MemoryPool>(c"__omp_rtl_device_memory_pool").as_mut() };
        if let Some(pool) = pool.filter(|pool| pool.start.is_null()) {
            pool.bytes = setting("LIBOMPTARGET_HEAP_SIZE").unwrap_or(AMD_POOL_BYTES);
            pool.start = allocations::allocate(pool.bytes as usize, Origin::Heap);
        }
    }
}

impl Drop for Image {
    fn drop(&mut self) {
        unsafe { libc::dlclose(self.0) };
    }
}

/// Whether an address lies in some device image, as that of a `declare target` variable does.
pub fn holds(address: u64) -> bool {
    extern "C" fn visit(object: *mut libc::dl_phdr_info, _: usize, address: *mut c_void) -> i32 {
        let (object, address) = (unsafe { &*object }, address as u64);
        let segments = unsafe { std::slice::from_raw_parts(object.dlpi_phdr, object.dlpi_phnum.into()) };
        let holds_it = |segment: &libc::Elf64_Phdr| {
            segment.p_type == libc::PT_LOAD
                && address.wrapping_sub(object.dlpi_addr + segment.p_vaddr) < segment.p_memsz
        };
        (unsafe { CStr::from_ptr(object.dlpi_name) }.to_bytes().starts_with(FILE_PREFIX)
            && segments.iter().any(holds_it))
        .into()
    }
    unsafe { libc::dl_iterate_phdr(Some(visit), address as *mut c_void) != 0 }
}
