//! Traces an unchanged program for `ompforge profile`.
//!
//! The loader puts this library in front of libomptarget, so it sees each construct. NVIDIA's driver starts it too,
//! and CUPTI then tells it of each kernel and copy.

mod constructs;
mod cupti;
mod log;
mod objects;

use std::path::Path;
use std::{env, fs, mem, process};

use ompforge_profile_events::{Events, FOLDER_VARIABLE};

use log::log;

/// The driver calls this in a process that uses it.
#[unsafe(export_name = "InitializeInjection")]
extern "C" fn start() -> i32 {
    let problem = cupti::start().err();
    log().events.problem = problem;
    log().events.process = process::id();
    unsafe { libc::atexit(finish) };
    1
}

extern "C" fn finish() {
    // A forked child has a copy of its parent's log.
    let Some(folder) = env::var_os(FOLDER_VARIABLE).filter(|_| log().events.process == process::id()) else {
        return;
    };
    cupti::flush();
    let events = Events { objects: objects::all(), ..mem::take(&mut *log()).events };
    let bytes = rmp_serde::to_vec(&events).expect("plain data");
    if let Err(error) = fs::write(Path::new(&folder).join(events.process.to_string()), bytes) {
        eprintln!("ompforge: error: cannot save the profile: {error}");
    }
}
