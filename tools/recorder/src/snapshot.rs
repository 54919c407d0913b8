//! Saves the device memory that a launch can reach.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use anyhow::Result;
use ompforge_replay::driver::Driver;
use ompforge_replay::recording::Launch;

pub fn save_memory(driver: &Driver, launch: &Launch, file: &Path) -> Result<()> {
    let mut file = File::create(file)?;
    for region in &launch.regions {
        file.write_all(&driver.read(region.address, region.size)?)?;
    }
    Ok(())
}
