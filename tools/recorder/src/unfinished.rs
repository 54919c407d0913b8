//! The recorded launch between its start and the saving of its output.
//!
//! The recorder cannot wait for the kernel inside the launch, or while it is locked: a kernel may call the
//! host. LLVM 19 answers it from the thread that launched it, and 22 from a thread that may allocate.

use std::path::PathBuf;

use anyhow::{Context, Result};
use ompforge_replay::driver::{Driver, Handle};
use ompforge_replay::recording::Launch;

use crate::snapshot::save_memory;

pub struct Unfinished {
    pub launch: Launch,
    pub output: PathBuf,
    pub context: Handle,
    pub stream: Handle,
}

impl Unfinished {
    /// Waits for the kernel. Any thread may do this, whichever GPU it works with.
    pub fn finish(self, driver: &Driver) -> Result<()> {
        let own_context = driver.current_context()?;
        driver.set_context(self.context)?;
        let ended = driver.synchronize().context("the kernel failed");
        let saved = ended.and_then(|()| save_memory(driver, &self.launch, &self.output));
        saved.and(driver.set_context(own_context))
    }
}
