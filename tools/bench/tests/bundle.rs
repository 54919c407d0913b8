//! Runs a bundle of shell scripts that stand in for GPU programs.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

/// Fills a bundle from `(path, script)` pairs and runs it. A shell writes the files, since executing
/// a file that another test's thread still holds open for writing would fail.
fn run(test: &str, programs: &[(&str, &str)], arguments: &[&str]) -> (PathBuf, Output) {
    let bundle = Path::new(env!("CARGO_TARGET_TMPDIR")).join(test);
    let _ = fs::remove_dir_all(&bundle);
    fs::create_dir_all(&bundle).unwrap();
    let shell = |script: &str, values: &[&str]| {
        Command::new("sh").args(["-ec", script, "sh"]).args(values).current_dir(&bundle).output().unwrap()
    };
    for (path, script) in programs.iter().chain([&("nvidia-smi", "echo 'A<B'")]) {
        shell(r#"printf '#!/bin/sh\n%s\n' "$2" >new; install -D new "programs/$1""#, &[path, script]);
    }
    shell(r#"cp "$1" run; mv programs/nvidia-smi ."#, &[env!("CARGO_BIN_EXE_ompforge-bench")]);
    let output = shell(r#"PATH=.:$PATH ./run "$@""#, arguments);
    (bundle, output)
}

fn has_row(output: &Output, row: &str) -> bool {
    let squeeze = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
    String::from_utf8_lossy(&output.stdout).lines().any(|line| squeeze(line) == row)
}

#[test]
fn prints_ratios_and_means_and_draws_them() {
    let programs = [
        ("cuda/twins", "echo dot 1 ms RAN; echo gemv 2 ms RAN"),
        ("stock-22/dot", "echo dot 2 ms PASS"),
        ("stock-22/gemv", "echo gemv 16 ms PASS"),
        ("ompforge-22/dot", "echo dot 1 ms PASS"),
        ("ompforge-22/gemv", "echo gemv 2 ms PASS"),
    ];
    let (bundle, output) = run("means", &programs, &["--chart", "chart.svg"]);
    assert!(output.status.success(), "{output:?}");
    assert!(has_row(&output, "| gemv | 2.0000 | 16.0000 | 2.0000 | 8.00 | 1.00 | 8.00 |"));
    assert!(has_row(&output, "| **Geometric mean of 2** | | | | 4.00 | 1.00 | 4.00 |"));
    let chart = fs::read_to_string(bundle.join("chart.svg")).unwrap();
    assert!(chart.contains(">8.00<") && chart.contains("A&lt;B"));
}

#[test]
fn shows_each_kind_of_failure_and_withholds_the_mean() {
    let programs = [
        ("stock-19/dot.failed", ""),
        ("stock-19/gemv", "exec sleep 60"),
        ("ompforge-19/dot", "echo dot 1 ms FAIL; exit 1"),
        ("ompforge-19/gemv", "echo gemv 1 ms PASS; exit 139"),
    ];
    let (_, output) = run("failures", &programs, &["--timeout", "3"]);
    assert!(has_row(&output, "| dot | does not build | wrong answer | - |"));
    assert!(has_row(&output, "| gemv | times out | crashes | - |"));
    assert!(has_row(&output, "| **Geometric mean of 2** | | | - |"));
    let message = "error: these did not pass: ompforge-19/dot, ompforge-19/gemv\n";
    assert!(!output.status.success() && output.stderr.ends_with(message.as_bytes()));
}
