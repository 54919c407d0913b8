//! Makes the recorder depend on `libcuda.so.1`, which the building machine need not have.

use std::env;

fn main() {
    let stand_in = format!("{}/empty-driver.so", env::var("OUT_DIR").expect("cargo sets it"));
    let mut compiler = cc::Build::new().get_compiler().to_command();
    compiler.args(["-shared", "-Wl,-soname,libcuda.so.1", "-xc", "/dev/null", "-o", &stand_in]);
    assert!(compiler.status().expect("a C compiler").success());
    println!("cargo::rustc-cdylib-link-arg=-Wl,--no-as-needed");
    println!("cargo::rustc-cdylib-link-arg={stand_in}");
    println!("cargo::rerun-if-changed=build.rs");
}
