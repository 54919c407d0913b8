//! NVIDIA's `vprintf`, whose arguments are packed in a buffer.

use std::ffi::CString;

use crate::exports::exports;
use crate::memory;
use crate::thread::{self, Site, Thread};

const CONVERSIONS: &[u8] = b"%cdiouxXpeEfFgGaAs";

fn read<T: Copy>(thread: &Thread, address: u64) -> T {
    unsafe { memory::translate(thread, address, size_of::<T>() as u64).cast::<T>().read_unaligned() }
}

/// Copies a string, which may be in shared memory.
fn string(thread: &Thread, address: u64) -> CString {
    if address == 0 {
        return c"(null)".into();
    }
    let bytes = (address..).map(|address| read::<u8>(thread, address)).take_while(|&byte| byte != 0);
    CString::new(bytes.collect::<Vec<_>>()).unwrap()
}

struct Arguments<'a> {
    thread: &'a Thread,
    next: u64,
}

impl Arguments<'_> {
    fn take<T: Copy>(&mut self) -> T {
        let address = self.next.next_multiple_of(size_of::<T>() as u64);
        self.next = address + size_of::<T>() as u64;
        read(self.thread, address)
    }

    /// Prints text that ends in at most one conversion, which starts at `percent`.
    fn print(&mut self, piece: &[u8], percent: usize) {
        let (text, conversion) = piece.split_at(percent);
        let mut format = text.to_vec();
        for &byte in conversion {
            match byte {
                b'*' => format.extend(self.take::<i32>().to_string().bytes()),
                _ => format.push(byte),
            }
        }
        let format = CString::new(format).unwrap();
        let wide = conversion.iter().any(|byte| b"lzjtp".contains(byte));
        let format = format.as_ptr();
        unsafe {
            match conversion.last() {
                None | Some(b'%') => libc::printf(format),
                Some(b's') => libc::printf(format, string(self.thread, self.take()).as_ptr()),
                Some(letter) if b"eEfFgGaA".contains(letter) => libc::printf(format, self.take::<f64>()),
                _ if wide => libc::printf(format, self.take::<u64>()),
                _ => libc::printf(format, self.take::<u32>()),
            };
        }
    }
}

exports! {
    fn vprintf(format: u64, arguments: u64, site: Site) -> i32 {
        let thread = thread::at(site);
        let format = string(thread, format);
        let mut arguments = Arguments { thread, next: arguments };
        let (mut rest, mut conversions) = (format.as_bytes(), 0);
        while let Some(percent) = rest.iter().position(|&byte| byte == b'%') {
            let after = &rest[percent + 1..];
            let length = after.iter().position(|byte| !b"-+ #.*0123456789hlzjt".contains(byte));
            let Some(length) = length.filter(|&length| CONVERSIONS.contains(&after[length])) else {
                thread.fail(&format!("printf cannot print the format {format:?}"))
            };
            let (piece, later) = rest.split_at(percent + length + 2);
            arguments.print(piece, percent);
            conversions += i32::from(after[length] != b'%');
            rest = later;
        }
        arguments.print(rest, rest.len());
        conversions
    }

    /// From the GPU C library. LLVM 19's runtime for AMD refers to it until it is optimized.
    fn rpc_fprintf(_stream: u64, format: u64, arguments: u64, _bytes: u64, site: Site) -> i32 {
        vprintf(format, arguments, site)
    }
}
