//! Compiles the host runtime to bitcode with the clang beside `LLVM_CONFIG`.

use ompforge_abi::host::{MapType, RECORD_VARIABLE, SIMULATOR_PREFIX};
use ompforge_abi::overwrites::{MOST_LETTERS, MOST_LOOPS, MOST_STORES, Step};
use ompforge_abi::queueing::{
    MARK_OF_DEPENDENT, MOST_REGION_PARAMETERS, RUNNING_VARIABLE, SEPARATE_BIT, SEPARATE_OFFSET,
    SMALLEST_WATCHED,
};
use ompforge_abi::{Abi, Capabilities};
use ompforge_options::{COPY_RESULTS_VARIABLE, NO_QUEUE_VARIABLE};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::process::Command;
use std::{env, fs};

fn main() {
    println!("cargo::rerun-if-changed=runtime");
    println!("cargo::rerun-if-env-changed=LLVM_CONFIG");
    let tool =
        env::var_os("LLVM_CONFIG").expect("set LLVM_CONFIG to the llvm-config of the LLVM to build for");
    let ask = |question| Command::new(&tool).arg(question).output().expect("LLVM_CONFIG does not run").stdout;
    let [folder, version] = ["--bindir", "--version"].map(ask);
    let major = String::from_utf8_lossy(&version).split('.').next().and_then(|major| major.parse().ok());
    let bitcode = Path::new(&env::var_os("OUT_DIR").expect("cargo sets it")).join("runtime.bc");
    let status = Command::new(Path::new(String::from_utf8_lossy(&folder).trim()).join("clang"))
        .args(["-O2", "-Wall", "-Werror", "-ffreestanding", "-fPIC", "-fno-stack-protector", "-emit-llvm"])
        .arg("-fvisibility=hidden")
        .args(definitions(Abi::of(major.expect("a version number"))))
        .args(["-c", "runtime/runtime.c", "-o"])
        .arg(&bitcode)
        .status();
    assert!(status.expect("that LLVM has no clang").success());

    let mut hasher = DefaultHasher::new();
    fs::read(bitcode).expect("clang wrote it").hash(&mut hasher);
    println!("cargo::rustc-env=RUNTIME_VERSION={:08x}", hasher.finish() as u32);
}

/// What the runtime and the passes must agree on.
fn definitions(abi: &Abi) -> impl Iterator<Item = String> {
    let texts = [
        ("COPY_RESULTS_VARIABLE", COPY_RESULTS_VARIABLE),
        ("HOST_CALLS_VARIABLE", abi.host_calls_variable),
        ("NO_QUEUE_VARIABLE", NO_QUEUE_VARIABLE),
        ("RECORD_VARIABLE", RECORD_VARIABLE),
        ("RUNNING_VARIABLE", RUNNING_VARIABLE),
        ("SIMULATOR_PREFIX", SIMULATOR_PREFIX),
    ];
    let numbers = [
        ("MAP_ALWAYS", MapType::ALWAYS),
        ("MAP_ATTACH", MapType::ATTACH),
        ("MAP_FROM", MapType::FROM),
        ("MAP_IMPLICIT", MapType::IMPLICIT),
        ("MAP_INERT_IF_PRESENT", MapType::INERT_IF_PRESENT),
        ("MAP_LITERAL", MapType::LITERAL),
        ("MAP_MEMBER_OF", MapType::MEMBER_OF),
        ("MAP_PARAMETER", MapType::PARAMETER),
        ("MAP_PARENT_SHIFT", MapType::PARENT_SHIFT.into()),
        ("MAP_POINTER_AND_OBJECT", MapType::POINTER_AND_OBJECT),
        ("MAP_PRIVATE", MapType::PRIVATE),
        ("MAP_TO", MapType::TO),
        ("MARK_OF_DEPENDENT", MARK_OF_DEPENDENT.into()),
        ("MOST_LETTERS", MOST_LETTERS as u64),
        ("MOST_LOOPS", MOST_LOOPS as u64),
        ("MOST_REGION_PARAMETERS", MOST_REGION_PARAMETERS as u64),
        ("MOST_STORES", MOST_STORES as u64),
        ("SCRATCH_FIELDS_OFFSET", abi.configuration.scratch_offset),
        ("SEPARATE_BIT", SEPARATE_BIT),
        ("SEPARATE_OFFSET", SEPARATE_OFFSET),
        ("SMALLEST_WATCHED", SMALLEST_WATCHED),
        ("SCRATCH_IS_FOR_EACH_BLOCK", abi.configuration.has_scratch_for_each_block().into()),
        ("RECORD_IS_LAST", abi.launch_record.is_last.into()),
        ("RECORD_WORDS", abi.launch_record.bytes / 8),
        ("RECORD_SCRATCH_WORD", abi.launch_record.scratch / 8),
        ("RECORD_DESCRIBES_SHARED_MEMORY", abi.launch_record.describes_dynamic_memory.into()),
        ("LAUNCHES_WITH_CONFIGURATION", Capabilities::of(abi.llvm).launches_with_configuration.into()),
    ];
    let texts = texts.into_iter().map(|(name, text)| format!("-D{name}={text:?}"));
    let steps = Step::ALL.map(|step| format!("-DSTEP_{}={}", format!("{step:?}").to_uppercase(), step as u8));
    texts.chain(steps).chain(numbers.map(|(name, number)| format!("-D{name}={number}ul")))
}
