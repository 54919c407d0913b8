//! What a clang command line asks for.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::Additions;

const COMPILER_CACHES: [&str; 2] = ["ccache", "sccache"];
const STOPS_BEFORE_LINKING: [&str; 8] =
    ["-c", "-S", "-E", "-M", "-MM", "-fsyntax-only", "--precompile", "--offload-device-only"];
const MAX_RESPONSE_FILE_DEPTH: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Vendor {
    Nvidia,
    Amd,
}

impl Vendor {
    /// The vendor of an architecture such as `sm_90`, or of a triple.
    pub fn of(target: &str) -> Option<Vendor> {
        let prefixes = [
            ("sm_", Vendor::Nvidia),
            ("nvptx", Vendor::Nvidia),
            ("gfx", Vendor::Amd),
            ("amdgcn", Vendor::Amd),
        ];
        prefixes.into_iter().find(|(prefix, _)| target.starts_with(prefix)).map(|(_, vendor)| vendor)
    }

    pub fn triple(self) -> &'static str {
        match self {
            Vendor::Nvidia => "nvptx64-nvidia-cuda",
            Vendor::Amd => "amdgcn-amd-amdhsa",
        }
    }
}

#[derive(Clone, Debug)]
pub struct ClangCommand {
    /// A compiler cache written in front of the compiler.
    pub cache: Option<OsString>,
    pub compiler: OsString,
    /// The arguments as written.
    pub arguments: Vec<OsString>,
    /// The arguments with each response file and `--config` file replaced by its contents.
    pub expanded: Vec<OsString>,
}

impl ClangCommand {
    /// Reads `[ccache] CLANG ARGS…`.
    pub fn read(words: Vec<OsString>) -> Result<Self> {
        let mut words = words.into_iter().peekable();
        let cache = words.next_if(|word| is_cache(word.as_ref()));
        let compiler = words.next().context("the command names no compiler")?;
        let arguments: Vec<_> = words.collect();
        let expanded = expand(arguments.clone(), 0)?;
        Ok(ClangCommand { cache, compiler, arguments, expanded })
    }

    /// The program that the user's `PATH` gives the compiler's name. A cache in front skips its own links.
    pub fn compiler_on_path(&self) -> Option<PathBuf> {
        let links_to_cache = |path: &Path| path.canonicalize().is_ok_and(|target| is_cache(&target));
        which::which_all(&self.compiler).ok()?.find(|path| self.cache.is_none() || !links_to_cache(path))
    }

    pub fn has(&self, flag: &str) -> bool {
        self.expanded.iter().any(|argument| argument == flag)
    }

    /// What follows `prefix` in each argument that starts with it.
    pub fn values<'a>(&'a self, prefix: &'a str) -> impl DoubleEndedIterator<Item = &'a OsStr> {
        let suffixes =
            self.expanded.iter().filter_map(|word| word.as_bytes().strip_prefix(prefix.as_bytes()));
        suffixes.map(OsStr::from_bytes)
    }

    /// The architectures, such as `sm_90` or `native`, and the triples that the command offloads to.
    pub fn targets(&self) -> Vec<&str> {
        let flags = ["--offload-arch=", "-fopenmp-targets=", "--offload-targets="];
        let lists = flags.into_iter().flat_map(|flag| self.values(flag)).filter_map(OsStr::to_str);
        lists.flat_map(|list| list.split(',')).collect()
    }

    /// Whether this is OpenMP with a GPU target. CUDA and HIP use `--offload-arch` too, without `-fopenmp`.
    pub fn offloads(&self) -> bool {
        let mut flags = self.expanded.iter().rev().filter_map(|argument| argument.to_str());
        let last =
            flags.find(|flag| matches!(*flag, "-fopenmp" | "-fno-openmp") || flag.starts_with("-fopenmp="));
        last.is_some_and(|flag| flag != "-fno-openmp")
            && self.targets().into_iter().any(|target| target == "native" || Vendor::of(target).is_some())
    }

    pub fn links(&self) -> bool {
        !STOPS_BEFORE_LINKING.iter().any(|flag| self.has(flag))
    }

    /// The command with `additions`. Compile flags go first so that the user's override them, and
    /// link flags go after the user's libraries.
    pub fn command(&self, additions: &Additions) -> Command {
        let compiler = additions.compiler.as_deref().map_or(self.compiler.as_os_str(), Path::as_os_str);
        let mut command = Command::new(self.cache.as_deref().unwrap_or(compiler));
        command.args(self.cache.as_ref().map(|_| compiler));
        let end_of_flags = self.arguments.iter().position(|argument| argument == "--");
        let (flags, inputs) = self.arguments.split_at(end_of_flags.unwrap_or(self.arguments.len()));
        add_quietly(&mut command, &additions.compile);
        command.args(flags);
        if self.links() {
            add_quietly(&mut command, &additions.link);
        }
        command.args(inputs).envs(additions.environment.iter().cloned());
        command
    }
}

fn is_cache(program: &Path) -> bool {
    COMPILER_CACHES.iter().any(|name| program.ends_with(name))
}

/// Keeps clang from warning about flags that only some of its jobs use.
fn add_quietly(command: &mut Command, flags: &[OsString]) {
    if !flags.is_empty() {
        command.arg("--start-no-unused-arguments").args(flags).arg("--end-no-unused-arguments");
    }
}

fn expand(arguments: Vec<OsString>, depth: usize) -> Result<Vec<OsString>> {
    let mut expanded = Vec::new();
    for argument in arguments {
        let bytes = argument.as_bytes();
        let file = bytes.strip_prefix(b"@").or(bytes.strip_prefix(b"--config=")).map(OsStr::from_bytes);
        // Like clang, take a name that is no file as an ordinary argument. Reading a pipe would empty it.
        match file.map(Path::new).filter(|file| file.is_file()) {
            Some(file) => {
                ensure!(depth < MAX_RESPONSE_FILE_DEPTH, "response file {} includes itself", file.display());
                expanded.extend(expand(words_in(file)?, depth + 1)?);
            }
            None => expanded.push(argument),
        }
    }
    Ok(expanded)
}

fn words_in(file: &Path) -> Result<Vec<OsString>> {
    let mut text = fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
    text.retain(|&byte| byte != b'\r');
    let words = shlex::bytes::split(text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text));
    let words = words.with_context(|| format!("response file {} has an unclosed quote", file.display()))?;
    Ok(words.into_iter().map(OsString::from_vec).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(line: &str) -> ClangCommand {
        ClangCommand::read(line.split(' ').map(OsString::from).collect()).unwrap()
    }

    #[test]
    fn offloading_needs_openmp_and_a_gpu() {
        assert!(read("clang -fopenmp --offload-arch=sm_80,gfx90a a.c").offloads());
        assert!(read("clang -fopenmp=libomp -fopenmp-targets=nvptx64 a.c").offloads());
        assert!(!read("clang -fopenmp a.c").offloads());
        assert!(!read("clang --offload-arch=sm_90 a.cu").offloads());
        assert!(!read("clang -fopenmp -fno-openmp --offload-arch=sm_90 a.c").offloads());
        assert!(!read("clang -fopenmp -fopenmp-targets=x86_64-pc-linux-gnu a.c").offloads());
    }

    #[test]
    fn a_cache_stays_in_front_and_link_flags_precede_plain_inputs() {
        let additions = Additions { link: vec!["-lx".into()], ..Additions::default() };
        let command = read("/usr/bin/ccache clang -O2 -- a.c").command(&additions);
        assert_eq!(command.get_program(), "/usr/bin/ccache");
        let expected =
            ["clang", "-O2", "--start-no-unused-arguments", "-lx", "--end-no-unused-arguments", "--", "a.c"];
        assert!(command.get_args().eq(expected));
    }
}
