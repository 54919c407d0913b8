//! The jobs that a compiler says it would run for a command, when asked with `-###`.
//!
//! Only clang knows which words are flags, and what response files, configuration files and its
//! environment add to them. Its jobs are the outcome of all that.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};

use super::Vendor;

/// Reaches the job that links and no other, and does not make a link happen.
const LINK_MARK: &str = "-L/ompforge-marks-the-link";
/// Either of the last two has clang tell a job all its arguments. A user may turn one of them off.
const QUESTION: [&str; 4] = ["-###", LINK_MARK, "-frecord-command-line", "-grecord-command-line"];

#[derive(Clone, Debug, Default)]
pub struct Plan {
    /// Whether a clang answered.
    pub is_clangs: bool,
    /// Whether that was flang, which is clang's driver with fewer flags.
    pub is_flangs: bool,
    jobs: Vec<Job>,
}

#[derive(Clone, Debug)]
struct Job(Vec<OsString>);

impl Job {
    fn has(&self, word: &str) -> bool {
        self.0.iter().any(|other| other == word)
    }

    fn after(&self, flag: &str) -> Option<&OsStr> {
        self.0.iter().skip_while(|word| *word != flag).nth(1).map(OsString::as_os_str)
    }

    fn joined(&self, prefix: &str) -> Option<&str> {
        self.0.iter().find_map(|word| word.to_str()?.strip_prefix(prefix))
    }
}

impl Plan {
    /// A faulty command gives what jobs the compiler can still name; it complains when it really runs.
    pub fn ask(compiler: &OsStr, arguments: &[OsString]) -> Result<Plan> {
        let plan = Plan::from_answer_to(&QUESTION, compiler, arguments)?;
        // flang knows all flags of the question but the last.
        if plan.is_flangs { Plan::from_answer_to(&QUESTION[..3], compiler, arguments) } else { Ok(plan) }
    }

    fn from_answer_to(question: &[&str], compiler: &OsStr, arguments: &[OsString]) -> Result<Plan> {
        let mut query = Command::new(compiler);
        query.args(question).args(arguments);
        // The compiler may be a link to ccache.
        query.env("CCACHE_DISABLE", "1").stdin(Stdio::null()).stdout(Stdio::null());
        let answer = query.output().with_context(|| format!("cannot run {}", compiler.display()))?.stderr;
        let text = String::from_utf8_lossy(&answer);
        Ok(Plan {
            is_clangs: text.contains("InstalledDir: "),
            is_flangs: text.lines().any(|line| !line.starts_with(' ') && line.contains("flang version ")),
            jobs: jobs(&answer),
        })
    }

    fn compiles(&self) -> impl Iterator<Item = &Job> {
        self.jobs.iter().filter(|job| job.0.get(1).is_some_and(|mode| mode == "-cc1" || mode == "-fc1"))
    }

    fn device_compiles(&self) -> impl Iterator<Item = &Job> {
        self.compiles().filter(|job| job.has("-fopenmp-is-target-device"))
    }

    fn link(&self) -> Option<&Job> {
        self.jobs.iter().find(|job| job.has(LINK_MARK))
    }

    pub fn links(&self) -> bool {
        self.link().is_some()
    }

    pub fn links_openmp(&self) -> bool {
        self.link()
            .is_some_and(|job| job.has("-lomp") || Path::new(&job.0[0]).ends_with("clang-linker-wrapper"))
    }

    pub fn compiles_with(&self, word: &str) -> bool {
        self.compiles().any(|job| job.has(word))
    }

    /// The triples and architectures of OpenMP offloading. CUDA and HIP have none.
    pub fn targets(&self) -> BTreeSet<&str> {
        let lists = self
            .compiles()
            .filter_map(|job| job.joined("-fopenmp-targets=").or(job.joined("--offload-targets=")));
        let devices = self.device_compiles().flat_map(|job| [job.after("-triple"), job.after("-target-cpu")]);
        lists.flat_map(|list| list.split(',')).chain(devices.filter_map(|name| name?.to_str())).collect()
    }

    pub fn optimizes_at_link_time(&self, vendor: Vendor) -> bool {
        let mut compiles = self.device_compiles().filter(|job| job.has(vendor.triple()));
        compiles.any(|job| job.joined("-flto=").is_some())
    }

    /// The sources that a device's compile reads, and another compile too.
    pub fn sources_read_twice(&self) -> BTreeSet<&OsStr> {
        let sources = self.device_compiles().filter_map(|job| job.0.last());
        let readers = |source| self.compiles().filter(|job| job.0.last() == Some(source)).count();
        sources.filter(|source| readers(source) > 1).map(OsString::as_os_str).collect()
    }

    /// The bitcode library of this name that a device compile takes in.
    pub fn library(&self, name: &str) -> Option<&Path> {
        self.device_compiles().flat_map(|job| &job.0).map(Path::new).find(|word| word.ends_with(name))
    }

    /// The resource folder, unless the command names one outside the compiler's installation.
    pub fn resource_dir(&self) -> Option<&Path> {
        let job = self.compiles().next()?;
        let (program, resources) = (Path::new(&job.0[0]), Path::new(job.after("-resource-dir")?));
        (program.ancestors().nth(2) == resources.ancestors().nth(3)).then_some(resources)
    }

    /// All arguments from all sources, if the command compiles anything.
    pub fn arguments(&self) -> Option<Vec<OsString>> {
        let record = self
            .compiles()
            .find_map(|job| job.after("-record-command-line").or(job.after("-dwarf-debug-flags")))?;
        let (mut words, mut bytes) = (vec![Vec::new()], record.as_bytes().iter());
        while let Some(&byte) = bytes.next() {
            match byte {
                b' ' => words.push(Vec::new()),
                b'\\' => words.last_mut()?.extend(bytes.next()),
                _ => words.last_mut()?.push(byte),
            }
        }
        let mut words: Vec<_> = words.into_iter().skip(1).map(OsString::from_vec).collect();
        for ours in QUESTION {
            words.iter().position(|word| word == ours).map(|place| words.remove(place));
        }
        Some(words)
    }
}

/// A job's line starts with a space. Its words may be in quotes, and then span lines.
fn jobs(answer: &[u8]) -> Vec<Job> {
    let (mut jobs, mut bytes) = (Vec::new(), answer.iter().copied());
    while let Some(first) = bytes.next() {
        match first {
            b' ' => jobs.push(Job(words_of_line(&mut bytes))),
            b'\n' => {}
            _ => _ = bytes.find(|&byte| byte == b'\n'),
        }
    }
    jobs
}

fn words_of_line(bytes: &mut impl Iterator<Item = u8>) -> Vec<OsString> {
    let (mut words, mut word, mut in_quotes) = (Vec::new(), Vec::new(), false);
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => in_quotes = !in_quotes,
            b'\\' if in_quotes => word.extend(bytes.next()),
            b' ' if !in_quotes => words.push(std::mem::take(&mut word)),
            b'\n' if !in_quotes => break,
            _ => word.push(byte),
        }
    }
    words.into_iter().chain([word]).map(OsString::from_vec).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_may_hold_anything() {
        let answer = b"note: a \"quote\n \"clang\" \"-cc1\" \"a \\\"b\\\\\n \\\"c\" \"\"\n ld -o \"a b\"\n";
        let words: Vec<_> = jobs(answer).into_iter().map(|job| job.0).collect();
        assert_eq!(words, [vec!["clang", "-cc1", "a \"b\\\n \"c", ""], vec!["ld", "-o", "a b"]]);
    }
}
