fn main() {
    // The loader keeps its tables on the heap, so it may be unable to bind a call while a crash is reported.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,now");
}
