//! Compiles the C++ shim against the LLVM that `LLVM_CONFIG` names.

use std::process::Command;
use std::{env, fs};

fn llvm_config(question: &str) -> String {
    let tool = env::var_os("LLVM_CONFIG").expect("set LLVM_CONFIG to the llvm-config of LLVM 19 or 22");
    let answer = Command::new(tool).arg(question).output().expect("LLVM_CONFIG does not run");
    String::from_utf8_lossy(&answer.stdout).trim().into()
}

fn main() {
    println!("cargo::rerun-if-env-changed=LLVM_CONFIG");
    println!("cargo::rerun-if-changed=shim");
    let sources = fs::read_dir("shim").expect("the shim folder").flatten().map(|entry| entry.path());
    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .flag("-fno-rtti")
        .flag("-isystem")
        .flag(llvm_config("--includedir"))
        .define("NDEBUG", None)
        // The shim only forwards calls; optimizing LLVM's headers would double the build time.
        .opt_level(0)
        .files(sources.filter(|path| path.extension().is_some_and(|ending| ending == "cpp")))
        .compile("ompforge-shim");
}
