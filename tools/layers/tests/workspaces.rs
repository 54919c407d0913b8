//! Runs the check on small workspaces of two crates, `app` and `base`.

use std::fs;
use std::process::Command;

const RULES: &str = "[crates]\napp = [\"base\"]\nbase = []\n";
const APP: &str = "[package]\nname = \"app\"\nedition = \"2024\"\n";
const TWO_MODULES: (&str, &str) = ("app/src/lib.rs", "mod a;\nmod b;\n");
const A_USES_B: (&str, &str) = ("app/src/a.rs", "use crate::b::B;\npub struct A(B);\n");

/// The exit status and the messages. `files` replace those of a clean workspace.
fn check(files: &[(&str, &str)]) -> (i32, String) {
    let folder = tempfile::tempdir().unwrap();
    let clean = [
        ("Cargo.toml", "[workspace]\nresolver = \"3\"\nmembers = [\"app\", \"base\"]\n"),
        ("layers.toml", RULES),
        ("app/Cargo.toml", &format!("{APP}[dependencies]\nbase = {{ path = \"../base\" }}\n")),
        ("app/src/lib.rs", ""),
        ("base/Cargo.toml", &APP.replace("app", "base")),
        ("base/src/lib.rs", ""),
    ];
    for (name, text) in clean.iter().chain(files) {
        let file = folder.path().join(name);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    }
    let output = Command::new(env!("CARGO_BIN_EXE_ompforge-layers")).arg(folder.path()).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8(output.stderr).unwrap())
}

#[track_caller]
fn assert_clean(files: &[(&str, &str)]) {
    assert_eq!(check(files), (0, String::new()));
}

#[track_caller]
fn assert_violation(files: &[(&str, &str)], expected: &str) {
    let (status, messages) = check(files);
    assert!(status == 1 && messages.contains(expected), "status {status}:\n{messages}");
}

fn with_group(modules: &str) -> String {
    format!("{RULES}[independent.emitters]\ncrate = \"app\"\nmodules = {modules}\n")
}

#[test]
fn layered_code_passes() {
    assert_clean(&[TWO_MODULES, A_USES_B, ("app/src/b.rs", "pub struct B(base::Thing);")]);
}

#[test]
fn a_dependency_must_be_allowed() {
    let rules = ("layers.toml", "[crates]\napp = []\nbase = []\n");
    let expected = "app/Cargo.toml:5: error: `app` may not depend on `base`\n  layers.toml:2:";
    assert_violation(&[rules], expected);
    let renamed = format!("{APP}[dev-dependencies]\nalias = {{ package = \"base\", path = \"../base\" }}\n");
    assert_violation(&[rules, ("app/Cargo.toml", &renamed)], expected);
}

#[test]
fn every_crate_must_be_listed() {
    assert_violation(
        &[("layers.toml", "[crates]\napp = [\"base\"]\n")],
        "base/Cargo.toml:2: error: layers.toml does not list the crate `base`",
    );
}

#[test]
fn rules_must_name_what_exists() {
    let gone = format!("{RULES}gone = []\n");
    assert_violation(&[("layers.toml", &gone)], "layers.toml:4: error: the workspace has no crate `gone`");
    let group = with_group(r#"["gone"]"#);
    assert_violation(&[("layers.toml", &group)], "layers.toml:6: error: `app` has no module `gone`");
}

#[test]
fn a_circle_is_shown_step_by_step() {
    let expected = "\
app/src/a.rs:1: error: import circle among `a`, `b`
  app/src/a.rs:1: `a` uses `crate::b::B` of `b`
  app/src/b.rs:2: `b` uses `super::a::A` of `a`
";
    let b = ("app/src/b.rs", "pub struct B;\nuse super::a::A;\n");
    assert_eq!(check(&[TWO_MODULES, A_USES_B, b]), (1, expected.into()));
}

#[test]
fn every_spelling_closes_a_circle() {
    for spelling in [
        "use crate::{a::{self as other}};",
        "use crate::a::*;",
        "pub use crate::a::A;",
        "fn f() { use super::a::A; }",
        "fn f() -> Vec<crate::a::A> { todo!() }",
        "fn f() { println!(\"{}\", size_of::<super::a::A>()) }",
        "macro_rules! m { () => { $crate::a::A } }",
        "use super::*; fn f(_: a::A) {}",
        "mod inner { fn f(_: super::super::a::A) {} }",
    ] {
        let b = format!("pub struct B;\n{spelling}");
        assert_violation(&[TWO_MODULES, A_USES_B, ("app/src/b.rs", &b)], "\n  app/src/b.rs:2: `b");
    }
}

#[test]
fn a_reexport_hides_no_circle() {
    for reexport in ["pub use a::A as Alias;", "pub use a::*; pub use A as Alias;"] {
        let root = format!("mod a; mod b; {reexport}");
        let b = ("app/src/b.rs", "pub struct B(crate::Alias);");
        assert_violation(&[("app/src/lib.rs", &root), A_USES_B, b], "`b` uses `crate::Alias` of `a`");
    }
}

#[test]
fn circles_are_found_at_every_level_and_in_every_file_layout() {
    assert_violation(
        &[
            ("app/src/main.rs", "mod outer;"),
            ("app/src/outer.rs", "mod a; mod b; #[path = \"elsewhere.rs\"] mod c;"),
            ("app/src/outer/a/mod.rs", "use super::b;"),
            ("app/src/outer/b.rs", "use super::c;"),
            ("app/src/elsewhere.rs", "use super::a;"),
        ],
        "import circle among `outer::a`, `outer::b`, `outer::c`",
    );
}

#[test]
fn a_module_answers_for_its_children() {
    let root = "mod a { pub mod x { use crate::b::y; } pub mod y {} } \
                mod b { pub mod x { use crate::a::y; } pub mod y {} }";
    assert_violation(&[("app/src/lib.rs", root)], "import circle among `a`, `b`");
}

#[test]
fn parent_and_child_may_not_use_each_other() {
    let child = ("app/src/a.rs", "pub fn run(_: crate::Plan) {}");
    assert_clean(&[("app/src/lib.rs", "mod a; pub use a::run; pub struct Plan;"), child]);
    for call in ["fn f() { self::a::run(Plan) }", "pub use a::run; fn f() { run(Plan) }"] {
        let root = format!("mod a; pub struct Plan; {call}");
        assert_violation(&[("app/src/lib.rs", &root), child], "import circle among `crate`, `a`");
    }
}

#[test]
fn lookalikes_are_no_imports() {
    for lookalike in [
        "use super::*; fn f(a: u8) -> u8 { a }",
        "use crate::fmt::Debug;",
        "/// See [`crate::a::A`].\nconst TEXT: &str = \"crate::a::A\";",
        "#[cfg(test)] mod tests { use crate::a::A; }",
    ] {
        let root = ("app/src/lib.rs", "mod a; mod b; use std::fmt; pub struct Top(a::A);");
        assert_clean(&[root, A_USES_B, ("app/src/b.rs", &format!("pub struct B;\n{lookalike}"))]);
    }
}

#[test]
fn a_function_may_share_its_modules_name() {
    let root = ("app/src/lib.rs", "mod a; mod b; pub use a::a; pub use b::*;");
    let a = ("app/src/a.rs", "use super::*; pub fn a() { b() }");
    assert_clean(&[root, a, ("app/src/b.rs", "pub fn b() {}")]);
    assert_violation(&[root, a, ("app/src/b.rs", "pub fn b() { crate::a() }")], "among `a`, `b`");
}

#[test]
fn independent_modules_share_only_what_lies_outside_the_group() {
    let rules = with_group(r#"["a", "b"]"#);
    let root = ("app/src/lib.rs", "mod a; mod b; mod team { pub struct Team; }");
    let b = ("app/src/b.rs", "pub use crate::team::Team;");
    let files = |a| [("layers.toml", rules.as_str()), root, b, ("app/src/a.rs", a)];
    assert_clean(&files("use crate::team::Team;"));
    assert_violation(
        &files("mod inner {\nuse crate::b::Team;\n}"),
        "app/src/a.rs:2: error: `a` may not import `b`: `a::inner` uses `crate::b::Team` of `b`\n  \
         layers.toml:6: both are in the group `emitters`",
    );
}

#[test]
fn unreadable_input_is_an_error() {
    for (file, expected) in [
        (("layers.toml", "[crate]"), "unknown field `crate`"),
        (("app/src/lib.rs", "mod missing;"), "cannot read app/src/missing.rs"),
        (("app/src/lib.rs", "\nfn 1() {}"), "app/src/lib.rs:2: expected identifier"),
    ] {
        let (status, messages) = check(&[file]);
        assert!(status == 2 && messages.contains(expected), "status {status}:\n{messages}");
    }
}
