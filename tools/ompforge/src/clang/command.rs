//! What a clang command asks for, in clang's own judgement.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::plan::Plan;
use super::{Vendor, pipes};

const COMPILER_CACHES: [&str; 2] = ["ccache", "sccache"];
const PROBE: &str = "OMPFORGE_EMPTY_SOURCE";

#[derive(Clone, Debug)]
pub struct ClangCommand {
    /// A compiler cache written in front of the compiler.
    pub cache: Option<OsString>,
    pub compiler: OsString,
    /// The arguments as written, but for copies of pipes.
    pub arguments: Vec<OsString>,
    /// The arguments as clang read them, with those from files and the environment. Where it compiles
    /// nothing and links no OpenMP, they are as written.
    pub expanded: Vec<OsString>,
    pub(super) plan: Plan,
    /// How many arguments go in front of further link flags.
    end_of_flags: usize,
}

impl ClangCommand {
    /// Reads `[ccache] CLANG ARGS…`.
    pub fn read(words: Vec<OsString>) -> Result<Self> {
        let mut words = words.into_iter().peekable();
        let cache = words.next_if(|word| is_cache(word.as_ref()));
        let compiler = words.next().context("the command names no compiler")?;
        let arguments = pipes::copy_response_files(&Vec::from_iter(words), &[])?;
        let plan = Plan::ask(&compiler, &arguments)?;
        let end_of_flags = arguments.len();
        let mut clang = ClangCommand { cache, compiler, arguments, expanded: Vec::new(), plan, end_of_flags };
        clang.copy_piped_sources()?;
        if clang.plan.links_openmp() {
            clang.probe_link()?;
        }
        clang.expanded = clang.plan.arguments().unwrap_or_else(|| clang.arguments.clone());
        Ok(clang)
    }

    /// Without a copy all compiles but the first would get an empty source.
    fn copy_piped_sources(&mut self) -> Result<()> {
        let plan = self.plan.clone();
        for source in
            plan.sources_read_twice().into_iter().filter(|source| pipes::is_read_once(source.as_ref()))
        {
            // The same word may be a flag's value too, as in `-o -`.
            for place in 0..self.arguments.len() {
                if self.arguments[place] != source {
                    continue;
                }
                let mut trial = self.arguments.clone();
                trial[place] = "/dev/null".into();
                if !Plan::ask(&self.compiler, &trial)?.sources_read_twice().contains(source) {
                    // Standard input's `#include "…"` looks in the current folder.
                    let search = (source == "-").then(|| "-iquote.".into());
                    self.arguments
                        .splice(place..=place, search.into_iter().chain([pipes::copy_source(source)?]));
                    self.end_of_flags = self.arguments.len();
                    break;
                }
            }
        }
        Ok(())
    }

    /// A link's job does not name its GPUs, but a compile's does, so this asks again with one more source.
    /// That goes in the last place where clang takes flags: before a `--`, which a response file may hold.
    fn probe_link(&mut self) -> Result<()> {
        let may_end_flags = |word: &OsString| word == "--" || word.as_bytes().starts_with(b"@");
        // An empty source, whose compile has the macro `PROBE`.
        let language = if self.is_flang() { "f95-cpp-input" } else { "c" };
        let probe = ["-D", PROBE, "-x", language, "/dev/null", "-x", "none"].map(OsString::from);
        for place in (0..=self.arguments.len()).rev() {
            let (front, back) = self.arguments.split_at(place);
            if back.first().is_none_or(may_end_flags) {
                let plan = Plan::ask(&self.compiler, &[front, &probe, back].concat())?;
                if plan.compiles_with(PROBE) {
                    (self.plan, self.end_of_flags) = (plan, place);
                    break;
                }
            }
        }
        Ok(())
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

    /// The architectures, such as `sm_90`, and the triples that the command offloads to.
    pub fn targets(&self) -> Vec<&str> {
        self.plan.targets().into_iter().collect()
    }

    /// Whether this is OpenMP with a GPU target.
    pub fn offloads(&self) -> bool {
        self.targets().into_iter().any(|target| Vendor::of(target).is_some())
    }

    /// The arguments in front of further link flags, and those behind them.
    pub(super) fn flags_and_rest(&self) -> (&[OsString], &[OsString]) {
        self.arguments.split_at(self.end_of_flags)
    }

    pub fn is_flang(&self) -> bool {
        self.plan.is_flangs
    }

    pub fn links(&self) -> bool {
        self.plan.links()
    }

    /// Whether a flag that only clang knows went to another program, such as a launcher in front of clang.
    pub fn offloads_without_clang(&self) -> bool {
        !self.plan.is_clangs && self.values("--offload-arch=").next().is_some()
    }
}

fn is_cache(program: &Path) -> bool {
    COMPILER_CACHES.iter().any(|name| program.ends_with(name))
}
