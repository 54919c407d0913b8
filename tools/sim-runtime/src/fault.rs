//! Stops the program with a message.

use std::ffi::c_int;
use std::ptr;

const EXIT_STATUS: c_int = 70;

/// Skips exit handlers, since libomptarget is in the middle of a launch.
pub fn stop(message: &str) -> ! {
    unsafe { libc::fflush(ptr::null_mut()) };
    exit_with(&["ompforge sim: error: ", message, "\n"])
}

/// Neither allocates nor panics. One call keeps the pieces together.
pub fn exit_with<const N: usize>(pieces: &[&str; N]) -> ! {
    let pieces = pieces.map(|piece| libc::iovec { iov_base: piece.as_ptr() as *mut _, iov_len: piece.len() });
    unsafe {
        libc::writev(libc::STDERR_FILENO, pieces.as_ptr(), N as c_int);
        libc::_exit(EXIT_STATUS)
    }
}
