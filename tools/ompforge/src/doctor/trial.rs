//! Builds a small program for one GPU, and runs it if that GPU is here.

use std::ffi::OsString;
use std::process::{Command, Output, Stdio};
use std::{env, fs};

use anyhow::{Context, Result};

use super::findings::Findings;
use super::parts;
use crate::clang::{ClangCommand, Toolchain, Vendor, rocm};

const MOST_LINES: usize = 6;

pub fn examine(
    findings: &mut Findings,
    compiler_and_flags: &[OsString],
    vendor: Vendor,
    architecture: &str,
    is_here: bool,
) -> Result<()> {
    let folder = tempfile::tempdir().context("cannot create a temporary folder")?;
    let (source, program) = (folder.path().join("trial.c"), folder.path().join("trial"));
    fs::write(&source, include_str!("trial.c"))?;
    let mut words = compiler_and_flags.to_vec();
    let flags = ["-O2", "-fopenmp", &format!("--offload-arch={architecture}"), "-Rpass=ompforge", "-o"];
    words.extend(flags.map(OsString::from));
    words.extend([program.clone().into(), source.into(), "-lm".into()]);

    let (clang, toolchain) = (ClangCommand::read(words.clone())?, Toolchain::of(&words[0])?);
    parts::of_gpu(findings, &clang, &toolchain, vendor);
    if !findings.is_sound() {
        return Ok(());
    }
    let has_math = vendor == Vendor::Nvidia || rocm::math_library(&clang, &toolchain).is_some();
    let build = Command::new(env::current_exe()?)
        .arg("cc")
        .args(words)
        .args(has_math.then_some("-DWITH_MATH"))
        .output()?;
    if !build.status.success() {
        findings.problem(format!("a small program does not build\n{}", complaints(&build)));
    } else if !String::from_utf8_lossy(&build.stderr).contains("[OF100]") {
        findings.problem("a small program builds, but its kernel is not rewritten\nCheck OMPFORGE_OPTIONS.");
    } else if is_here {
        let run =
            Command::new(program).env("OMP_TARGET_OFFLOAD", "mandatory").stdin(Stdio::null()).output()?;
        match run.status.success() {
            true => findings.good("a small program builds, and runs correctly on the GPU"),
            false => findings.problem(format!(
                "a small program builds, but fails on the GPU ({})\n{}\n\
                 Check that the GPU's driver is as new as its toolkit. LIBOMPTARGET_INFO=-1 makes a program say more.",
                run.status,
                complaints(&run)
            )),
        }
    } else {
        findings.good("a small program builds, and its kernel is rewritten");
        findings.note("it was not run, since this machine shows no such GPU");
    }
    Ok(())
}

/// The lines that name an error, or else the first few.
fn complaints(output: &Output) -> String {
    let text = String::from_utf8_lossy(&output.stderr);
    let has_errors = text.contains("error");
    let lines = text.lines().filter(|line| !has_errors || line.contains("error"));
    lines.take(MOST_LINES).collect::<Vec<_>>().join("\n")
}
