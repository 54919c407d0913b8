//! What the process has done so far.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex, MutexGuard};

use ompforge_profile_events::{Events, Place};

#[derive(Default)]
pub struct Log {
    pub events: Events,
    pub kernel_numbers: HashMap<Vec<u8>, usize>,
    pub place_numbers: HashMap<Place, usize>,
}

static LOG: LazyLock<Mutex<Log>> = LazyLock::new(Mutex::default);

pub fn log() -> MutexGuard<'static, Log> {
    LOG.lock().expect("a panic ends the process")
}

/// CUPTI's own clock.
pub fn now() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    unsafe { libc::clock_gettime(libc::CLOCK_REALTIME, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}
