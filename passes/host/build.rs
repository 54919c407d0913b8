//! Compiles the host runtime to bitcode with the clang beside `LLVM_CONFIG`.

use ompforge_abi::host::{MapType, RECORD_VARIABLE};
use ompforge_options::COPY_RESULTS_VARIABLE;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::process::Command;
use std::{env, fs};

fn main() {
    println!("cargo::rerun-if-changed=runtime");
    println!("cargo::rerun-if-env-changed=LLVM_CONFIG");
    let tool = env::var_os("LLVM_CONFIG").expect("set LLVM_CONFIG to the llvm-config of LLVM 19 or 22");
    let folder = Command::new(tool).arg("--bindir").output().expect("LLVM_CONFIG does not run").stdout;
    let bitcode = Path::new(&env::var_os("OUT_DIR").expect("cargo sets it")).join("runtime.bc");
    let status = Command::new(Path::new(String::from_utf8_lossy(&folder).trim()).join("clang"))
        .args(["-O2", "-Wall", "-Werror", "-ffreestanding", "-fPIC", "-fno-stack-protector", "-emit-llvm"])
        .arg(format!("-DCOPY_RESULTS_VARIABLE={COPY_RESULTS_VARIABLE:?}"))
        .arg(format!("-DRECORD_VARIABLE={RECORD_VARIABLE:?}"))
        .arg(format!("-DMAP_ATTACH={}", MapType::ATTACH))
        .args(["-c", "runtime/runtime.c", "-o"])
        .arg(&bitcode)
        .status();
    assert!(status.expect("that LLVM has no clang").success());

    let mut hasher = DefaultHasher::new();
    fs::read(bitcode).expect("clang wrote it").hash(&mut hasher);
    println!("cargo::rustc-env=RUNTIME_VERSION={:08x}", hasher.finish() as u32);
}
