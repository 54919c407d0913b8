//! `ompforge profile`: where a program's time goes, by target region.

mod advice;
mod html;
mod record;
mod regions;
mod sources;
mod summary;
mod text;
mod trace;

use std::ffi::OsString;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};

use regions::Profile;
use sources::Sources;

const LEGEND: &str = "\
Columns:
  count      launches of a region, or times through a data construct
  kernel     on the GPU, in all and for each launch
  waiting    of the host: in libomptarget, or for queued kernels of which this was the last
  teams      and threads and registers, of the longest launch

Examples:
  ompforge profile --html solver.html ./solver input.txt
  ompforge profile --json new.json ./solver && ompforge profile --compare old.json new.json";

/// Run a program, built with or without the plugin, and show what each target region cost on an NVIDIA GPU
#[derive(clap::Args)]
#[command(after_help = LEGEND)]
pub struct Arguments {
    /// Save the profile as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Save every kernel, copy and wait as a trace for Perfetto
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Save one page of annotated source
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Where to look for the source of a program that was built without -g
    #[arg(long, value_name = "FOLDER", default_value = ".")]
    source: PathBuf,
    /// Run nothing, and compare two saved profiles
    #[arg(long, num_args = 2, value_names = ["OLD", "NEW"], conflicts_with_all = ["json", "trace", "html", "command"])]
    compare: Vec<PathBuf>,
    /// The program and its arguments
    #[arg(required_unless_present = "compare", trailing_var_arg = true, value_name = "PROGRAM ARGS")]
    command: Vec<OsString>,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    if let [old, new] = &arguments.compare[..] {
        let load = |path: &PathBuf| Profile::load(path).with_context(|| path.display().to_string());
        return print(&text::changes(&load(old)?, &load(new)?)?).map(|()| ExitCode::SUCCESS);
    }
    // A long run should not be lost to a misspelt path.
    let outputs =
        [&arguments.json, &arguments.trace, &arguments.html].map(|path| path.as_deref().map(Output::open));
    let [json, trace, html] = outputs.map(Option::transpose);
    let (json, trace, html) = (json?, trace?, html?);
    let sources = Sources::under(&arguments.source)?;

    let run = record::run(&arguments.command)?;
    let profile = summary::summarize(&run, &sources);
    print(&text::table(&profile)?)?;
    json.map_or(Ok(()), |file| file.save(|out| Ok(writeln!(out, "{:#}", serde_json::to_value(&profile)?)?)))?;
    trace.map_or(Ok(()), |file| file.save(|out| trace::write(out, &run)))?;
    html.map_or(Ok(()), |file| file.save(|out| Ok(html::write(out, &profile)?)))?;
    Ok(run.exit_code())
}

fn print(text: &[u8]) -> Result<()> {
    match io::stdout().write_all(text) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

/// What is at `path` stays until the new contents are whole.
struct Output<'a> {
    path: &'a Path,
    draft: tempfile::NamedTempFile,
}

impl Output<'_> {
    fn open(path: &Path) -> Result<Output<'_>> {
        use std::os::unix::fs::PermissionsExt;
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(".".as_ref());
        let draft =
            tempfile::Builder::new().permissions(fs::Permissions::from_mode(0o666)).tempfile_in(folder);
        anyhow::ensure!(
            !path.exists() || path.is_file(),
            "cannot write {}: it is not a regular file",
            path.display()
        );
        Ok(Output { path, draft: draft.with_context(|| format!("cannot write {}", path.display()))? })
    }

    fn save(self, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        let mut out = io::BufWriter::new(self.draft);
        let saved = write(&mut out)
            .and_then(|()| Ok(out.into_inner().map_err(|error| error.into_error())?.persist(self.path)?));
        saved.map(drop).with_context(|| format!("cannot write {}", self.path.display()))
    }
}
