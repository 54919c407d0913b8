//! A recording that release 0.1.0 wrote. Every later release must read all of it.

use std::fs;
use std::path::Path;

use ompforge_replay::recording::{LAUNCH, Launch};
use serde_json::Value;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../lit-tests/extract/Inputs/recording-v1");

#[test]
fn every_field_is_read() {
    let folder = Path::new(FOLDER);
    let written: Value = serde_json::from_slice(&fs::read(folder.join(LAUNCH)).unwrap()).unwrap();
    assert_eq!(serde_json::to_value(Launch::read(folder).unwrap()).unwrap(), written);
}
