//! Stops the program with a message.

use std::ffi::c_int;
use std::sync::OnceLock;
use std::{mem, panic, ptr};

use crate::exports;
use crate::thread::{self, Site};

const EXIT_STATUS: c_int = 70;
const SIGNALS: [c_int; 5] = [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGTRAP];
const SIGNAL_STACK_BYTES: usize = 1 << 16;

static HOST_HANDLERS: OnceLock<[libc::sigaction; SIGNALS.len()]> = OnceLock::new();

/// Skips exit handlers, since libomptarget is in the middle of a launch.
pub fn stop(message: &str) -> ! {
    unsafe { libc::fflush(ptr::null_mut()) };
    eprintln!("ompforge sim: error: {message}");
    unsafe { libc::_exit(EXIT_STATUS) }
}

/// Turns a crash in device code on this host thread, or a panic of the simulator's, into a message.
pub fn catch_crashes() {
    HOST_HANDLERS.get_or_init(|| {
        // Nothing can unwind through device code or libomptarget.
        panic::set_hook(Box::new(|panic| {
            let problem = format!("internal fault: the simulator {}", panic.to_string().replace('\n', " "));
            thread::running().map_or_else(|| stop(&problem), |thread| thread.fail(&problem))
        }));
        SIGNALS.map(install_handler)
    });
    // A fiber that has overflowed its stack has no room for the handler.
    unsafe {
        let mut stack: libc::stack_t = mem::zeroed();
        libc::sigaltstack(ptr::null(), &mut stack);
        if stack.ss_flags & libc::SS_DISABLE != 0 {
            let memory = vec![0u8; SIGNAL_STACK_BYTES].leak();
            stack = libc::stack_t { ss_sp: memory.as_mut_ptr().cast(), ss_flags: 0, ss_size: memory.len() };
            libc::sigaltstack(&stack, ptr::null_mut());
        }
    }
}

fn install_handler(signal: c_int) -> libc::sigaction {
    unsafe {
        let (mut action, mut previous): (libc::sigaction, libc::sigaction) = mem::zeroed();
        action.sa_sigaction = on_signal as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        libc::sigaction(signal, &action, &mut previous);
        previous
    }
}

extern "C" fn on_signal(signal: c_int, info: &libc::siginfo_t) {
    let address = unsafe { info.si_addr() } as usize;
    match thread::running() {
        Some(thread) if signal == libc::SIGFPE => thread.fail("integer division by zero"),
        Some(thread) if matches!(signal, libc::SIGILL | libc::SIGTRAP) => thread.fail("trap"),
        Some(_) if crate::stacks::contains(address) => thread::current().fail("stack overflow"),
        Some(thread) => thread.fail(&format!("illegal memory access at {address:#x}")),
        // The host's own fault: it happens again on return, under the host's handler.
        None => {
            for (&signal, action) in SIGNALS.iter().zip(HOST_HANDLERS.wait()) {
                unsafe { libc::sigaction(signal, action, ptr::null_mut()) };
            }
            // A breakpoint is not run again.
            if signal == libc::SIGTRAP {
                unsafe { libc::raise(signal) };
            }
        }
    }
}

exports! {
    fn trap(site: Site) {
        thread::at(site).fail("trap")
    }

    fn unreachable(site: Site) {
        thread::at(site).fail("reached code that the compiler took to be unreachable")
    }
}
