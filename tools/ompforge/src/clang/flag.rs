//! Flags that end in a path, which need not be text.

use std::ffi::{OsStr, OsString};
use std::path::Path;

pub fn joined(flag: &str, path: &Path) -> OsString {
    [OsStr::new(flag), path.as_os_str()].into_iter().collect()
}
