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
    // It stays empty if the process ends without its exit handlers.
    save(&[]);
    unsafe { libc::atexit(finish) };
    1
}

extern "C" fn finish() {
    // A forked child has a copy of its parent's log.
    if log().events.process == process::id() {
        cupti::flush();
        let events = Events { objects: objects::all(), ..mem::take(&mut *log()).events };
        save(&rmp_serde::to_vec(&events).expect("plain data"));
    }
}

fn save(bytes: &[u8]) {
    let Some(folder) = env::var_os(FOLDER_VARIABLE) else { return };
    if let Err(error) = fs::write(Path::new(&folder).join(process::id().to_string()), bytes) {
        eprintln!("ompforge: error: cannot save the profile: {error}");
    }
}
