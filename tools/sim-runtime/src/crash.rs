//! Turns a crash, a trap or a panic in a launch into a message.

use std::cell::Cell;
use std::ffi::c_int;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::{mem, panic, ptr};

use crate::exports::exports;
use crate::fault::{exit_with, stop};
use crate::stacks;
use crate::thread::{self, Site};

const SIGNALS: [c_int; 6] =
    [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGTRAP, libc::SIGABRT];
const SIGNAL_STACK_BYTES: usize = 1 << 16;
const CRASHED: &str = "ompforge sim: error: the simulator crashed in a launch\n";
const CAUSE: &str =
    "  device code that writes out of bounds can cause this, and `ompforge sim --check` finds that\n";

static HOST_HANDLERS: OnceLock<[libc::sigaction; SIGNALS.len()]> = OnceLock::new();

/// Not thread-local, since finding such a variable can crash once the heap is damaged.
static CRASHING: AtomicBool = AtomicBool::new(false);

thread_local!(static IN_LAUNCH: Cell<bool> = const { Cell::new(false) });

/// Turns any crash or panic during `launch` into a message.
pub fn guard(launch: impl FnOnce()) {
    HOST_HANDLERS.get_or_init(|| {
        // Nothing can unwind through device code or libomptarget.
        panic::set_hook(Box::new(|panic| {
            CRASHING.store(true, SeqCst);
            let problem = format!("the simulator {}", panic.to_string().replace('\n', " "));
            let problem = thread::running().map(|thread| thread.locate(&problem)).unwrap_or(problem);
            stop(&format!("{problem}\n{}", CAUSE.trim_end()))
        }));
        SIGNALS.map(install_handler)
    });
    provide_signal_stack();
    IN_LAUNCH.set(true);
    launch();
    IN_LAUNCH.set(false);
}

/// A fiber that has overflowed its stack has no room for the handler.
fn provide_signal_stack() {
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
        // Writing the message may crash too.
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_NODEFER;
        libc::sigaction(signal, &action, &mut previous);
        previous
    }
}

extern "C" fn on_signal(signal: c_int, info: &libc::siginfo_t) {
    if CRASHING.swap(true, SeqCst) {
        exit_with(&[CRASHED, CAUSE]);
    }
    if !IN_LAUNCH.get() {
        return leave_to_host(signal, info);
    }
    let Some(thread) = thread::running().filter(|_| signal != libc::SIGABRT) else {
        exit_with(&[CRASHED, CAUSE])
    };
    let address = unsafe { info.si_addr() } as usize;
    match signal {
        libc::SIGFPE => thread.fail("integer division by zero"),
        libc::SIGILL | libc::SIGTRAP => thread.fail("trap"),
        _ if stacks::contains(address) => thread.fail("stack overflow"),
        _ => thread.fail(&format!("illegal memory access at {address:#x}")),
    }
}

/// A faulting instruction runs again on return, under the host's handler. Other signals must be sent again.
fn leave_to_host(signal: c_int, info: &libc::siginfo_t) {
    for (&signal, action) in SIGNALS.iter().zip(HOST_HANDLERS.wait()) {
        unsafe { libc::sigaction(signal, action, ptr::null_mut()) };
    }
    if signal == libc::SIGTRAP || info.si_code <= 0 {
        unsafe { libc::raise(signal) };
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
