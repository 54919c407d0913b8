//! Bitcode has no registers yet. Linking it alone, as the real link would, gives it some.

use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::clang::{Additions, ClangCommand, Toolchain, Vendor, joined};
use crate::offload_binary::Package;

/// Returns a shared library that holds the package's device code, linked with the device runtime.
pub fn link(package: &Package, clang: Option<&Path>) -> Result<Vec<u8>> {
    let clang: OsString = match clang {
        Some(clang) => clang.into(),
        None => {
            format!("clang-{}", producer(package.contents).context("name a compiler with --clang")?).into()
        }
    };
    let scratch = tempfile::tempdir()?;
    let [packed, object, library] = ["package", "host.o", "trial.so"].map(|name| scratch.path().join(name));
    fs::write(&packed, package.alone())?;
    let mut embed = Command::new(&clang);
    embed.args(["-c", "-xc", "/dev/null", "-Xclang"]).arg(joined("-fembed-offload-object=", &packed));
    run(embed.arg("-o").arg(&object))?;

    let mut words = vec![clang, object.into(), joined("-o", &library)];
    words.extend(["-fopenmp", "-O2", "-shared", &format!("--offload-arch={}", package.arch)].map(Into::into));
    if Vendor::of(&package.arch) == Some(Vendor::Amd) {
        words.extend(["-Xoffload-linker", "--unresolved-symbols=ignore-all"].map(Into::into));
    }
    let command = ClangCommand::read(words)?;
    let mut additions = Additions::default();
    additions.add_toolchain(&command, &Toolchain::find(&command)?)?;
    run(&mut additions.apply_to(&command))?;
    Ok(fs::read(library)?)
}

/// The major version in the bitcode's `llvm.ident`.
fn producer(bitcode: &[u8]) -> Option<u32> {
    String::from_utf8_lossy(bitcode).split_once("clang version ")?.1.split('.').next()?.parse().ok()
}

fn run(command: &mut Command) -> Result<()> {
    let program = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("cannot run {program}; name it with --clang"))?;
    let messages = String::from_utf8_lossy(&output.stderr);
    let reason = messages.lines().find(|line| line.contains("error")).unwrap_or("it gave no reason");
    ensure!(output.status.success(), "{program} failed: {reason}");
    Ok(())
}
