//! Drives the generator with a stand-in for `ompforge` whose programs fail on chosen seeds.

use std::env;
use std::path::Path;
use std::process::{Command, Output};

fn generate(test: &str, arguments: &str) -> (bool, String) {
    let stand_in = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stand-in");
    let path = env::var_os("PATH").unwrap();
    let Output { status, stdout, .. } = Command::new(env!("CARGO_BIN_EXE_ompforge-generate"))
        .args(arguments.split(' '))
        .args(["--llvm", "22", "--arch", "sm_90", "--without", "runtime-length", "--folder"])
        .arg(Path::new(env!("CARGO_TARGET_TMPDIR")).join(test))
        .env("PATH", env::join_paths([stand_in].into_iter().chain(env::split_paths(&path))).unwrap())
        .env("OMPFORGE_CLANG_22", "clang")
        .output()
        .unwrap();
    (status.success(), String::from_utf8(stdout).unwrap())
}

#[test]
fn each_failure_is_traced_to_its_seed_and_compared_with_stock() {
    let (passed, report) = generate("failures", "check --count 8");
    assert!(!passed);
    for line in [
        "seed 1 --llvm 22 --arch sm_90 --level 3: wrong answer (FAIL: a sum); stock passes",
        "seed 2 --llvm 22 --arch sm_90 --level 3: crash (fault); stock fails too: crash (fault)",
        "seed 5 --llvm 22 --arch sm_90 --level 3: does not build (error: seed 5); stock passes",
        "8 programs: 5 passed, 2 failed, 1 failed with stock too",
    ] {
        assert!(report.lines().any(|printed| printed == line), "{line} is not in {report}");
    }
}

#[test]
fn a_fault_that_stock_shares_fails_only_a_strict_run() {
    let (passed, report) = generate("lenient", "check --first 2 --count 3");
    assert!(passed && report.contains("the plugin rewrote 1 of "), "{report}");
    assert!(!generate("strict", "check --first 2 --count 3 --strict").0);
}

#[test]
fn a_seed_names_one_program_and_shrinking_removes_from_it() {
    let (_, program) = generate("show", "show 1");
    assert_eq!(program, generate("show", "show 1").1);
    assert!(program.contains("#pragma omp target"));
    // The stand-in fails seed 1 whatever it holds, so every kernel can go.
    let (passed, small) = generate("shrink", "shrink 1");
    assert!(passed && small.contains("offload1") && !small.contains("#pragma omp target"));
}
