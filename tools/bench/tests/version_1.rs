//! Results that release 0.1.0 measured. Every later release must read all of them.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

const RESULTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/results-v1.json");

fn json(file: &Path) -> Value {
    serde_json::from_slice(&fs::read(file).unwrap()).unwrap()
}

#[test]
fn every_field_is_read_and_the_table_and_chart_are_drawn() {
    let [copy, chart] = ["v1.json", "v1.svg"].map(|name| Path::new(env!("CARGO_TARGET_TMPDIR")).join(name));
    let mut bench = Command::new(env!("CARGO_BIN_EXE_ompforge-bench"));
    let output =
        bench.args(["--from", RESULTS, "--json"]).arg(&copy).arg("--chart").arg(&chart).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    assert_eq!(json(&copy), json(RESULTS.as_ref()));

    let table = String::from_utf8_lossy(&output.stdout).split_whitespace().collect::<Vec<_>>().join(" ");
    let (on_19, on_22) = table.split_once("LLVM 22 on NVIDIA H200").unwrap();
    assert!(on_19.contains("| argmax | 0.1573 | 3.4089 | 0.1606 | 21.67 | 1.02 | 21.23 |"), "{table}");
    assert!(on_22.contains("| argmax | 0.1573 | 3.4092 | 0.1537 | 21.67 | 0.98 | 22.18 |"), "{table}");
    assert!(on_22.contains("| **Geometric mean of 16** |"), "{table}");

    // Two dots for each workload, and two in the legend.
    let chart = fs::read_to_string(chart).unwrap();
    assert_eq!(chart.matches("<circle").count(), 2 * 16 + 2);
    assert!(chart.contains("(NVIDIA H200, LLVM 22)") && chart.contains(">argmax<"));
}
