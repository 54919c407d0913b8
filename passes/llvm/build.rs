//! Compiles the C++ shim and the clang hook against the LLVM that `LLVM_CONFIG` names.

use std::process::Command;
use std::{env, fs};

fn llvm_config(question: &str) -> String {
    let tool = env::var_os("LLVM_CONFIG").expect("set LLVM_CONFIG to the llvm-config of LLVM 19 or 22");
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
        // This code only forwards calls; optimizing LLVM's headers would double the build time.
        .opt_level(0)
        .files(sources.filter(|path| path.extension().is_some_and(|ending| ending == "cpp")));
    build
}

fn main() {
    println!("cargo::rerun-if-env-changed=LLVM_CONFIG");
    let hook = compiler("clang").compile_intermediates();
    for object in &hook {
        let weakened = Command::new("objcopy").arg("--weaken").arg(object).status();
        assert!(weakened.expect("objcopy does not run").success());
    }
    compiler("shim").objects(hook).compile("ompforge-shim");
}
