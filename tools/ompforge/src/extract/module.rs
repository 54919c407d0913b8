//! Cuts one kernel, with all that it reaches, out of the device IR of a whole build.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use ompforge_abi::symbol::{self, ENVIRONMENT_SUFFIX, Origin};
use ompforge_options::probe;
use tempfile::TempDir;

use super::listing::listed;
use crate::clang::joined;
use crate::shell;

/// Lists that would keep every other kernel's data alive.
const KEEP_LISTS: [&str; 4] =
    ["@llvm.used ", "@llvm.compiler.used ", "@llvm.global_ctors ", "@llvm.global_dtors "];

/// The IR of each device compile and device link of one build.
pub struct Capture {
    folder: TempDir,
    units: Vec<Unit>,
}

struct Unit {
    file: PathBuf,
    is_link: bool,
    arch: String,
    kernels: BTreeSet<String>,
}

pub struct Extracted {
    pub kernel: String,
    pub text: String,
}

impl Capture {
    pub fn of_build(build: &str, unoptimized: bool) -> Result<Capture> {
        let mut capture = Capture { folder: tempfile::tempdir()?, units: Vec::new() };
        let status = shell::probed_build(build, capture.folder.path()).status().context("cannot run sh")?;
        let ending = if unoptimized { probe::UNOPTIMIZED } else { probe::OPTIMIZED };
        let files = fs::read_dir(&capture.folder)?.map(|entry| Ok(entry?.path()));
        for file in files.collect::<Result<BTreeSet<_>>>()? {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            let is_link = name.starts_with(probe::LINK_KEY);
            // A link starts from what the compiles have optimized.
            if name.ends_with(ending) && !(unoptimized && is_link) {
                capture.units.push(capture.unit(file, is_link)?);
            }
        }
        // A back end that crashes is one of the reasons to extract a kernel.
        match (capture.units.is_empty(), status.success()) {
            (true, true) => bail!(shell::NOT_PROBED),
            (true, false) => {
                bail!("the build failed before any device code was ready; --unoptimized needs less")
            }
            (false, false) => eprintln!("ompforge: warning: the build failed; using what it had compiled"),
            (false, true) => {}
        }
        Ok(capture)
    }

    fn unit(&self, file: PathBuf, is_link: bool) -> Result<Unit> {
        let text = output(self.tool("llvm-dis").arg(&file).args(["-o", "-"]))?;
        let globals = text.lines().filter_map(|line| line.strip_prefix('@')?.split(' ').next());
        let kernels = globals.filter_map(|name| name.trim_matches('"').strip_suffix(ENVIRONMENT_SUFFIX));
        let (arch, kernels) = (attribute(&text, "target-cpu").into(), kernels.map(String::from).collect());
        Ok(Unit { file, is_link, arch, kernels })
    }

    fn tool(&self, name: &str) -> Command {
        let tools = self.folder.path().join(probe::TOOLS);
        Command::new(tools.canonicalize().unwrap_or(tools).join(name))
    }

    pub fn extract(&self, pattern: &str, arch: Option<&str>) -> Result<Extracted> {
        let (home, kernel) = self.find(pattern, arch)?;
        let mut link = self.tool("llvm-link");
        link.args(["-S", "-o", "-"]).arg(&home.file);
        if !home.is_link {
            link.arg(self.library_for(home)?).arg("--only-needed");
        }
        let whole = output(&mut link)?;
        let lines = whole.lines().filter(|line| !KEEP_LISTS.iter().any(|list| line.starts_with(list)));
        let source = self.folder.path().join("whole.ll");
        fs::write(&source, lines.collect::<Vec<_>>().join("\n"))?;
        // The host reads and writes variables by name. The first cut finds those that the kernel reaches,
        // and the second leaves them visible, so that no optimizer takes them for constants.
        let roots = format!("{kernel}\n{kernel}{ENVIRONMENT_SUFFIX}\n");
        let reached = self.cut(&source, &roots)?;
        let variables = reached.lines().filter_map(|line| line.strip_prefix('@')?.split(" = ").next());
        let variables: Vec<_> = variables.map(|name| name.trim_matches('"')).collect();
        Ok(Extracted { kernel: kernel.clone(), text: self.cut(&source, &(roots + &variables.join("\n")))? })
    }

    fn find(&self, pattern: &str, arch: Option<&str>) -> Result<(&Unit, &String)> {
        let all = || self.units.iter().flat_map(|unit| unit.kernels.iter().map(move |kernel| (unit, kernel)));
        let describe =
            |(unit, kernel): (&Unit, &String)| format!("{} for {}", Origin::of(kernel).label(), unit.arch);
        let is_wanted = |(unit, kernel): &(&Unit, &String)| {
            symbol::matches(pattern, kernel) && arch.is_none_or(|arch| arch == unit.arch)
        };
        let distinct: BTreeSet<_> =
            all().filter(is_wanted).map(|(unit, kernel)| (&unit.arch, kernel)).collect();
        if distinct.len() > 1 {
            let choices = all().filter(is_wanted).map(|found| format!("{} ({})", describe(found), found.1));
            bail!("'{pattern}' could be {}; add :LINE or --arch, or give the symbol", listed(choices));
        }
        // A device link's module has the runtime and the other files in it already.
        let found = all().filter(is_wanted).max_by_key(|(unit, _)| unit.is_link);
        found.with_context(|| {
            format!("no kernel is called '{pattern}'; there are {}", listed(all().map(describe)))
        })
    }

    /// All other compiles for the same GPU as one module. Where two programs of the build define the same
    /// symbol, the later one wins.
    fn library_for(&self, home: &Unit) -> Result<PathBuf> {
        let library = self.folder.path().join("library.bc");
        let others = self
            .units
            .iter()
            .filter(|unit| !unit.is_link && unit.arch == home.arch && unit.file != home.file);
        let mut link = self.tool("llvm-link");
        output(
            link.arg(&home.file)
                .args(others.map(|unit| joined("--override=", &unit.file)))
                .arg("-o")
                .arg(&library),
        )?;
        Ok(library)
    }

    /// Hides every symbol but the `visible` ones, one to a line, and drops what those do not reach.
    fn cut(&self, source: &Path, visible: &str) -> Result<String> {
        let list = self.folder.path().join("visible");
        fs::write(&list, visible)?;
        let mut opt = self.tool("opt");
        opt.args(["-S", "-passes=internalize,globaldce,strip-dead-debug-info"]);
        output(opt.arg(joined("-internalize-public-api-file=", &list)).stdin(fs::File::open(source)?))
    }
}

impl Extracted {
    /// The flags with which `llc` compiles it as clang would.
    pub fn llc_flags(&self) -> String {
        let ptx =
            attribute(&self.text, "target-features").split(',').filter(|feature| feature.starts_with("+ptx"));
        let features: String = ptx.map(|version| format!(" -mattr={version}")).collect();
        format!("-mcpu={}{features}", attribute(&self.text, "target-cpu"))
    }

    /// The functions that a linker or the driver must still supply.
    pub fn undefined(&self) -> Vec<String> {
        let declarations = self.text.lines().filter(|line| line.starts_with("declare "));
        let names = declarations.filter_map(|line| line.split_once('@')?.1.split('(').next());
        names.filter(|name| !name.starts_with("llvm.")).map(|name| Origin::of(name).label()).collect()
    }
}

/// The first value of a function attribute in a printed module.
fn attribute<'a>(module: &'a str, key: &str) -> &'a str {
    module
        .split_once(&format!("\"{key}\"=\""))
        .and_then(|(_, rest)| rest.split('"').next())
        .unwrap_or_default()
}

fn output(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("cannot run {program}"))?;
    let messages = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{program} failed: {}", messages.lines().next().unwrap_or("no message"));
    Ok(String::from_utf8_lossy(&output.stdout).into())
}
