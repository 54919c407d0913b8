//! What the host has asked of the device, for `OMPFORGE_SIM_STATS`.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::settings::setting;

#[derive(Clone, Copy)]
pub enum Count {
    Launches,
    Waits,
    Allocations,
    BytesToDevice,
    BytesFromDevice,
    LibomptargetLaunches,
    GraphLaunches,
}

const NAMES: [&str; 7] = [
    "launches",
    "waits",
    "allocations",
    "bytes_to_device",
    "bytes_from_device",
    "libomptarget_launches",
    "graph_launches",
];

static COUNTS: [AtomicU64; NAMES.len()] = [const { AtomicU64::new(0) }; _];

pub fn add(count: Count, more: u64) {
    COUNTS[count as usize].fetch_add(more, Relaxed);
}

pub fn print() {
    if setting("OMPFORGE_SIM_STATS").is_some_and(|level| level > 0) {
        let field = |(name, count): (&&str, &AtomicU64)| format!("\"{name}\": {}", count.load(Relaxed));
        unsafe { libc::fflush(std::ptr::null_mut()) };
        eprintln!("{{{}}}", NAMES.iter().zip(&COUNTS).map(field).collect::<Vec<_>>().join(", "));
    }
}
