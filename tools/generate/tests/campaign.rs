//! Drives the generator with a stand-in for `ompforge` whose programs fail on chosen seeds.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{env, fs};

const COMPILER: &str = "--llvm 22 --arch sm_90 --level 3";

fn folder(test: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("générés à part").join(test)
}

fn outcome(command: &mut Command) -> (bool, String) {
    let Output { status, stdout, .. } = command.output().unwrap();
    (status.success(), String::from_utf8(stdout).unwrap())
}

fn generate_with(test: &str, arguments: &str, variables: &[(&str, &str)]) -> (bool, String) {
    let stand_in = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stand-in");
    let path = env::var_os("PATH").unwrap();
    outcome(
        Command::new(env!("CARGO_BIN_EXE_ompforge-generate"))
            .args(arguments.split(' ').chain(COMPILER.split(' ')))
            .arg("--folder")
            .arg(folder(test))
            .env("PATH", env::join_paths([stand_in].into_iter().chain(env::split_paths(&path))).unwrap())
            .env("OMPFORGE_CLANG_22", "clang")
            .envs(variables.iter().copied()),
    )
}

fn generate(test: &str, arguments: &str) -> (bool, String) {
    generate_with(test, arguments, &[])
}

fn assert_has_line(report: &str, line: &str) {
    assert!(report.lines().any(|printed| printed == line), "{line} is not in {report}");
}

/// The first seed past the stand-in's own cases whose program holds `text`, and that program.
fn program_with(text: &str) -> (u32, String) {
    let mut programs = (10..500).map(|seed| (seed, generate("show", &format!("show {seed}")).1));
    programs.find(|(_, program)| program.contains(text)).unwrap()
}

#[test]
fn each_failure_is_traced_to_its_seed_and_compared_with_stock() {
    let (passed, report) = generate("failures", "check --count 8 --shrink 0");
    assert!(!passed);
    assert_has_line(&report, &format!("seed 1 {COMPILER}: wrong answer (FAIL: a sum); stock passes"));
    assert_has_line(&report, &format!("seed 2 {COMPILER}: crash (fault); stock fails too: crash (fault)"));
    assert_has_line(&report, &format!("seed 5 {COMPILER}: does not build (error: seed 5); stock passes"));
    assert_has_line(&report, "8 programs: 5 passed, 3 failed, 1 of them with stock too");
}

#[test]
fn a_fault_that_stock_shares_fails_the_run() {
    assert!(!generate("shared", "check --first 2 --count 3 --shrink 0").0);
    assert!(generate("shared", "check --first 3 --count 2 --strict").0);
}

#[test]
fn a_kernel_is_rewritten_unless_its_program_allows_that_refusal() {
    let check =
        |id| generate_with("remarks", "check --first 6 --count 2 --shrink 0", &[("STAND_IN_REMARK", id)]);
    assert!(check("OF100").0);
    for id in ["OF206", "OF210", "OF402"] {
        let (passed, report) = check(id);
        assert!(!passed && report.starts_with(&format!("seed 6 {COMPILER}: unexpected remark")), "{report}");
        assert!(report.contains(&format!("[{id}]")) && report.contains("1 passed, 1 failed"), "{report}");
    }
    assert!(check("OF110").1.contains("a kernel was neither rewritten nor refused"));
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

#[test]
fn a_race_is_shrunk_to_the_call_across_files_that_it_needs() {
    let (seed, program) = program_with("(double value)");
    let (arguments, race) =
        (format!("check --first {seed} --count 1"), [("STAND_IN_RACE", "#ifdef SECOND_FILE")]);
    let (passed, report) = generate_with("race", &arguments, &race);
    assert!(!passed && report.contains("data race (error: data race); stock passes"), "{report}");
    let small = fs::read_to_string(folder("race").join(format!("{seed}-small.c"))).unwrap();
    let stores = |text: &str| text.matches("] = mix(out[").count();
    assert!(stores(&program) > 0 && stores(&small) == 0, "{small}");
    assert!(
        small.contains("#ifdef SECOND_FILE") && small.contains("ompforge sim --check clang-22"),
        "{small}"
    );
    assert!(generate_with("race", &format!("{arguments} --no-check"), &race).0);
}

#[test]
fn shrinking_keeps_the_schedule_that_carried_state_relies_on() {
    let step = "< 0 ? 3 * ";
    let (seed, _) = program_with(step);
    let (_, small) = generate_with("state", &format!("shrink {seed}"), &[("STAND_IN_RACE", step)]);
    assert!(small.contains(step) && small.contains("static)"), "{small}");
    assert!(!small.contains(" num_teams(") && !small.contains(" thread_limit("), "{small}");
}

#[test]
fn a_bundle_finds_the_seed_that_fails_in_a_shared_process() {
    let run = |test: &str, seeds: &str| {
        let without = "--without environment,other-file,device-variable,library-name,time-steps,final-task";
        assert!(generate(test, &format!("bundle {seeds} {without}")).0);
        assert_eq!(fs::read_to_string(folder(test).join("index")).unwrap().lines().count(), 1);
        outcome(&mut Command::new(folder(test).join("run")))
    };
    assert_eq!(run("good", "--first 10 --count 4"), (true, "4 programs: 4 passed, 0 failed\n".into()));
    let (passed, report) = run("bad", "--count 5");
    assert!(!passed && report.contains("seed 1 in ") && report.contains("seed 2 in "), "{report}");
    assert_has_line(&report, "5 programs: 3 passed, 2 failed");
    let (passed, report) = run("company", "--first 7 --count 3");
    assert!(
        !passed && report.contains("in one process but not alone: status 0: FAIL: in company"),
        "{report}"
    );
}
