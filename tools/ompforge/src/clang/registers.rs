//! Makes `-Xcuda-ptxas -maxrregcount` hold. ptxas ignores it in a kernel with launch bounds, and clang
//! gives those to every OpenMP kernel.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use super::toolchain::cuda_path;
use super::{Additions, ClangCommand, Toolchain, Vendor};

const OVERRIDE: &str = "--override-directive-values";

pub fn hold_register_limit(clang: &ClangCommand, toolchain: &Toolchain, additions: &mut Additions) {
    if toolchain.vendors.contains(&Vendor::Nvidia) && has_limit(clang) {
        match obstacle(clang, toolchain) {
            Some(obstacle) => eprintln!("ompforge: warning: -maxrregcount will not hold: {obstacle}"),
            None => additions.compile.extend(["-Xcuda-ptxas", OVERRIDE].map(OsString::from)),
        }
    }
}

fn has_limit(clang: &ClangCommand) -> bool {
    let for_ptxas = clang.expanded.windows(2).filter(|pair| pair[0] == "-Xcuda-ptxas");
    let mut flags = for_ptxas.filter_map(|pair| pair[1].to_str()?.split('=').next());
    flags.any(|flag| matches!(flag, "-maxrregcount" | "--maxrregcount"))
}

fn obstacle(clang: &ClangCommand, toolchain: &Toolchain) -> Option<String> {
    if !toolchain.capabilities().wrapper_optimizes && clang.plan.optimizes_at_link_time(Vendor::Nvidia) {
        let version = toolchain.llvm_major;
        return Some(format!("with -foffload-lto, clang {version} passes no option to ptxas"));
    }
    let ptxas = match clang.values("--ptxas-path=").next_back() {
        Some(given) => PathBuf::from(given),
        None => cuda_path(clang).map_or("ptxas".into(), |cuda| cuda.join("bin/ptxas")),
    };
    let help = Command::new(&ptxas).arg("--help").output();
    let can_override = help.is_ok_and(|help| String::from_utf8_lossy(&help.stdout).contains(OVERRIDE));
    (!can_override).then(|| format!("{} has no {OVERRIDE}", ptxas.display()))
}
