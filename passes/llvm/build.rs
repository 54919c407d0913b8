//! Compiles the C++ shim and the clang hook against the LLVM that `LLVM_CONFIG` names.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

fn llvm_config(question: &str) -> String {
    let tool =
        env::var_os("LLVM_CONFIG").expect("set LLVM_CONFIG to the llvm-config of the LLVM to build for");
    let answer = Command::new(tool).arg(question).output().expect("LLVM_CONFIG does not run");
    String::from_utf8_lossy(&answer.stdout).trim().into()
}

fn compiler(folder: &str) -> cc::Build {
    println!("cargo::rerun-if-changed={folder}");
    let sources = fs::read_dir(folder).expect("a source folder").flatten().map(|entry| entry.path());
    let mut build = cc::Build::new();
    build
        .cpp(true)
        .std("c++17")
        .flag("-fno-rtti")
        .flag("-isystem")
        .flag(llvm_config("--includedir"))
        .define("NDEBUG", None)
        .define("OMPFORGE_SHIM", None)
        // This code only forwards calls; optimizing LLVM's headers would double the build time.
        .opt_level(0)
        .files(sources.filter(|path| path.extension().is_some_and(|ending| ending == "cpp")));
    build
}

fn weakened(build: cc::Build, flags: &[&str]) -> Vec<PathBuf> {
    let objects = build.compile_intermediates();
    for object in &objects {
        let status = Command::new("objcopy").args(flags).arg(object).status();
        assert!(status.expect("objcopy does not run").success());
    }
    objects
}

/// Cargo's feature picks the bindings, and must agree.
fn write_version() {
    let version = llvm_config("--version");
    let major = version.split('.').next().unwrap_or_default();
    let has_feature = env::var_os(format!("CARGO_FEATURE_LLVM{major}")).is_some();
    assert!(has_feature, "LLVM_CONFIG belongs to LLVM {version}, but the feature llvm{major} is not set");
    let folder = env::var_os("OUT_DIR").expect("cargo sets it");
    fs::write(Path::new(&folder).join("version"), major).expect("cargo's folder can be written");
}

fn main() {
    println!("cargo::rerun-if-env-changed=LLVM_CONFIG");
    write_version();
    let mut hook = compiler("clang");
    hook.define("DIMENSION_MARKER", format!("{:?}", ompforge_abi::host::DIMENSION_MARKER).as_str());
    let hook = weakened(hook, &["--weaken"]);
    // The loader wants these at once, and would refuse another LLVM before the plugin can name the right library.
    let shim = weakened(compiler("shim"), &["--wildcard", "--weaken-symbol=_ZTVN4llvm*"]);
    cc::Build::new().cpp(true).objects(shim).objects(hook).compile("ompforge-shim");
}
