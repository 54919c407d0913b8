//! The user's settings.

use crate::fault;
use std::sync::LazyLock;

/// Reads a number from the environment.
pub fn setting(name: &str) -> Option<u64> {
    let text = std::env::var(name).ok().filter(|text| !text.is_empty())?;
    let number = text.trim().parse();
    Some(number.unwrap_or_else(|_| fault::stop(&format!("{name} must be a whole number, not '{text}'"))))
}

/// How many the card has, if not as many as an H100.
pub static PROCESSORS: LazyLock<Option<u32>> =
    LazyLock::new(|| setting("OMPFORGE_SIM_PROCESSORS").map(|count| count.clamp(1, 4096) as u32));
