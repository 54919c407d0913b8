//! `ompforge check-lds`: checks AMDGPU IR against the LDS sizes in its code object.

mod judge;

use std::collections::HashMap;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{self, Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

use crate::clang::{Toolchain, Vendor};
use crate::{installation, report};

const FOUND_FAULTS: u8 = 3;

/// Check that each AMD kernel's LDS variables are disjoint, aligned and inside its frame
#[derive(clap::Args)]
pub struct Arguments {
    /// Use the LLVM of this clang
    #[arg(long, default_value = "clang")]
    clang: OsString,
    /// The GPU to compile for, where the IR names none
    #[arg(long, default_value = "gfx90a")]
    arch: String,
    /// LLVM IR or bitcode. If it is not lowered yet, the back end's own lowering is checked
    ir: PathBuf,
    /// The code object or program made from it [default: compile the IR with llc]
    code_object: Option<PathBuf>,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let toolchain = Toolchain::of(&arguments.clang)?;
    check_arch(&toolchain, &arguments.arch)?;
    let ir = path::absolute(&arguments.ir)?;
    let llc = |flag: &str| {
        output(
            Command::new(toolchain.bin.join("llc"))
                .args([flag, "-o", "-", "-mcpu", &arguments.arch])
                .arg(&ir),
        )
    };
    let mut kernels = read_kernels(&toolchain, &ir)?;
    ensure!(!kernels.is_empty(), "{} has no AMD kernel", ir.display());
    if kernels.iter().any(judge::Kernel::awaits_lowering) {
        let lowered = temporary(ir_in_mir(&llc("-stop-after=amdgpu-lower-module-lds")?).as_bytes())?;
        kernels = read_kernels(&toolchain, lowered.path())?;
    }
    let sizes = match &arguments.code_object {
        Some(file) => frame_sizes(file)?,
        None => frame_sizes(temporary(&llc("-filetype=obj")?)?.path())?,
    };
    let (text, faults) = judge::report(&kernels, &sizes);
    io::stdout().write_all(text.as_bytes())?;
    Ok(if faults == 0 { ExitCode::SUCCESS } else { ExitCode::from(FOUND_FAULTS) })
}

/// For a processor that it does not know, llc only warns and compiles for a generic one.
fn check_arch(toolchain: &Toolchain, arch: &str) -> Result<()> {
    let mut llc = Command::new(toolchain.bin.join("llc"));
    let help =
        llc.args(["-mtriple", Vendor::Amd.triple(), "-mcpu=help"]).output().context("cannot run llc")?;
    ensure!(
        String::from_utf8_lossy(&help.stderr).contains(&format!("Select the {arch} processor.")),
        "--arch {arch} is no AMD GPU that LLVM {} knows; check-lds takes one such as gfx90a",
        toolchain.llvm_major
    );
    Ok(())
}

fn read_kernels(toolchain: &Toolchain, ir: &Path) -> Result<Vec<judge::Kernel>> {
    let mut opt = Command::new(toolchain.bin.join("opt"));
    opt.arg("-load-pass-plugin").arg(installation::plugin(toolchain.llvm_major)?);
    let facts = output(opt.args(["-passes=lds-facts", "-disable-output"]).arg(ir))?;
    judge::read_facts(&String::from_utf8_lossy(&facts)).context("cannot read opt's answer")
}

/// A machine IR file starts with the module, as an indented YAML document.
fn ir_in_mir(mir: &[u8]) -> String {
    let text = String::from_utf8_lossy(mir);
    text.lines().skip(1).take_while(|&line| line != "...").collect::<Vec<_>>().join("\n")
}

fn output(command: &mut Command) -> Result<Vec<u8>> {
    let name = command.get_program().display().to_string();
    let answer = command.output().with_context(|| format!("cannot run {name}"))?;
    let messages = String::from_utf8_lossy(&answer.stderr);
    ensure!(
        answer.status.success(),
        "{name} failed: {}",
        messages.lines().take(3).collect::<Vec<_>>().join("\n")
    );
    eprint!("{messages}");
    Ok(answer.stdout)
}

fn frame_sizes(file: &Path) -> Result<HashMap<String, u64>> {
    let kernels = report::read(file, None).context("cannot read the code object")?;
    let on_amd = kernels.into_iter().filter(|kernel| Vendor::of(&kernel.arch) == Some(Vendor::Amd));
    Ok(on_amd.map(|kernel| (kernel.name.escape_debug().collect(), kernel.shared)).collect())
}

fn temporary(contents: &[u8]) -> Result<NamedTempFile> {
    let mut file = NamedTempFile::new()?;
    file.write_all(contents)?;
    Ok(file)
}
