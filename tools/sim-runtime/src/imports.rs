//! Redirects the calls that one loaded library makes to a function of another.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::{mem, ptr, slice};

const RTLD_DL_LINKMAP: c_int = 2;
const PAGE_BYTES: usize = 4096;

/// Tags of the dynamic section.
const END: usize = 0;
const CALL_RELOCATION_BYTES: usize = 2;
const STRINGS: usize = 5;
const SYMBOLS: usize = 6;
const CALL_RELOCATIONS: usize = 23;

/// The start of glibc's `link_map`.
#[repr(C)]
struct LinkMap {
    base: usize,
    _name: *const c_char,
    dynamic: *const [usize; 2],
}

/// Returns whether the library that holds the address `inside` calls `name`.
///
/// # Safety
/// `replacement` must have that function's type.
pub unsafe fn redirect(inside: *const c_void, name: &CStr, replacement: *const ()) -> bool {
    unsafe {
        let Some(slot) = call_slot(inside, name) else { return false };
        let page = slot.map_addr(|address| address / PAGE_BYTES * PAGE_BYTES);
        let writable = libc::mprotect(page.cast(), PAGE_BYTES, libc::PROT_READ | libc::PROT_WRITE) == 0;
        if writable {
            slot.write(replacement);
        }
        writable
    }
}

unsafe fn call_slot(inside: *const c_void, name: &CStr) -> Option<*mut *const ()> {
    unsafe {
        let (mut found, mut library) = (mem::zeroed(), ptr::null_mut());
        libc::dladdr1(inside, &mut found, &mut library, RTLD_DL_LINKMAP);
        let library = library.cast::<LinkMap>().as_ref()?;
        let value = |wanted| {
            let entries = (0..).map(|index| *library.dynamic.add(index));
            entries.take_while(|&[tag, _]| tag != END).find(|&[tag, _]| tag == wanted).map(|[_, value]| value)
        };
        let (strings, symbols) =
            (value(STRINGS)? as *const c_char, value(SYMBOLS)? as *const libc::Elf64_Sym);
        let count = value(CALL_RELOCATION_BYTES)? / size_of::<libc::Elf64_Rela>();
        let relocations = slice::from_raw_parts(value(CALL_RELOCATIONS)? as *const libc::Elf64_Rela, count);
        let relocation = relocations.iter().find(|relocation| {
            let symbol = &*symbols.add((relocation.r_info >> 32) as usize);
            CStr::from_ptr(strings.add(symbol.st_name as usize)) == name
        })?;
        Some((library.base + relocation.r_offset as usize) as *mut _)
    }
}
