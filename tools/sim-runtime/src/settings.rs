//! The user's settings.

use crate::fault;

/// Reads a number from the environment.
pub fn setting(name: &str) -> Option<u64> {
    let text = std::env::var(name).ok().filter(|text| !text.is_empty())?;
    let number = text.trim().parse();
    Some(number.unwrap_or_else(|_| fault::stop(&format!("{name} must be a whole number, not '{text}'"))))
}
