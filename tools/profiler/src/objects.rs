//! The loaded objects.

use std::ffi::{CStr, OsStr, OsString, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::{env, fs, slice};

struct Object {
    path: PathBuf,
    base: u64,
    end: u64,
}

fn loaded() -> Vec<Object> {
    extern "C" fn visit(object: *mut libc::dl_phdr_info, _: usize, all: *mut c_void) -> i32 {
        let (object, all) = unsafe { (&*object, &mut *all.cast::<Vec<Object>>()) };
        let name = OsStr::from_bytes(unsafe { CStr::from_ptr(object.dlpi_name) }.to_bytes());
        let path = if name.is_empty() { env::current_exe() } else { fs::canonicalize(name) };
        let segments = unsafe { slice::from_raw_parts(object.dlpi_phdr, object.dlpi_phnum.into()) };
        let end =
            object.dlpi_addr + segments.iter().map(|each| each.p_vaddr + each.p_memsz).max().unwrap_or(0);
        all.extend(path.map(|path| Object { path, base: object.dlpi_addr, end }));
        0
    }
    let mut all = Vec::new();
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut all).cast()) };
    all
}

pub fn all() -> Vec<OsString> {
    loaded().into_iter().map(|object| object.path.into()).collect()
}

/// The object that holds an address, and the address in its file's terms.
pub fn locate(address: u64) -> (OsString, u64) {
    let holders = loaded().into_iter().filter(|object| (object.base..object.end).contains(&address));
    holders
        .max_by_key(|object| object.base)
        .map_or_else(Default::default, |object| (object.path.into(), address - object.base))
}

/// The function that this library stands in front of. libomptarget may have come in through `dlopen`.
pub fn real_function(name: &CStr) -> usize {
    let is_libomptarget =
        |path: &PathBuf| path.file_name().is_some_and(|name| name.as_bytes().starts_with(b"libomptarget.so"));
    let next = unsafe { libc::dlsym(libc::RTLD_NEXT, name.as_ptr()) };
    let Some(path) =
        loaded().into_iter().map(|object| object.path).find(is_libomptarget).filter(|_| next.is_null())
    else {
        return next as usize;
    };
    let path = [path.as_os_str().as_bytes(), b"\0"].concat();
    unsafe {
        libc::dlsym(libc::dlopen(path.as_ptr().cast(), libc::RTLD_LAZY | libc::RTLD_NOLOAD), name.as_ptr())
            as usize
    }
}
