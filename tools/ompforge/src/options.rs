//! The plugin's options as command-line flags.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use ompforge_options::{ENVIRONMENT_VARIABLE, Options};

/// Stands for `--tuning`.
pub const TUNING_VARIABLE: &str = "OMPFORGE_TUNING";
/// Options travel in the environment and on a command line, which limit their length.
const MOST_TUNING_BYTES: u64 = 64 << 10;

#[derive(Clone, Debug, Default, clap::Args)]
pub struct PluginOptions {
    /// Turn off these passes, or `all`
    #[arg(long, value_name = "PASS,...")]
    pub disable: Vec<String>,
    /// Forbid rewrites that order floating-point additions by atomics
    #[arg(long)]
    pub no_fp_atomics: bool,
    /// Make the host poll for the end of an NVIDIA kernel instead of sleeping
    #[arg(long)]
    pub spin: bool,
    /// Give each thread of a kernel, or of all, at most so many registers on an NVIDIA GPU
    #[arg(long, value_name = "N[@FUNCTION[:LINE]]")]
    pub registers: Vec<String>,
    /// Use blocks of this size wherever the passes may choose one
    #[arg(long, value_name = "N[@FUNCTION[:LINE]]")]
    pub threads: Vec<String>,
    /// Take the registers and threads that `ompforge tune` has saved in this file
    #[arg(long, value_name = "FILE")]
    pub tuning: Option<PathBuf>,
    /// Keep floating-point arithmetic as written, in these functions or in all device code
    #[arg(long, value_name = "FUNCTION,...", num_args = 0..=1, require_equals = true)]
    pub fp_strict: Option<Vec<String>>,
    /// Print the IR after these passes, or `all`
    #[arg(long, value_name = "PASS,...")]
    pub dump: Vec<String>,
    /// Print each pass's run time
    #[arg(long)]
    pub time: bool,
}

impl PluginOptions {
    /// The checked value for `OMPFORGE_OPTIONS`: what the variable already holds, then the flags.
    pub fn text(&self) -> Result<String> {
        let inherited = env::var(ENVIRONMENT_VARIABLE).unwrap_or_default();
        inherited.parse::<Options>().with_context(|| format!("in {ENVIRONMENT_VARIABLE}"))?;
        let mut options = vec![inherited];
        let named = env::var_os(TUNING_VARIABLE).filter(|path| !path.is_empty()).map(PathBuf::from);
        if let Some(path) = self.tuning.as_ref().or(named.as_ref()) {
            options
                .extend(read_tuning(path).with_context(|| format!("in the tuning file {}", path.display()))?);
        }
        options.extend(self.disable.iter().map(|passes| format!("disable={passes}")));
        options.extend(self.dump.iter().map(|passes| format!("dump={passes}")));
        options.extend(self.registers.iter().map(|choice| format!("registers={choice}")));
        options.extend(self.threads.iter().map(|choice| format!("threads={choice}")));
        options.extend(self.no_fp_atomics.then(|| "no-fp-atomics".into()));
        options.extend(self.spin.then(|| "spin".into()));
        options.extend(self.time.then(|| "time".into()));
        options.extend(self.fp_strict.as_deref().map(|functions| match functions {
            [] => "fp-strict".into(),
            _ => format!("fp-strict={}", functions.join(",")),
        }));
        options.retain(|option| !option.is_empty());
        let text = options.join(";");
        text.parse::<Options>()?;
        Ok(text)
    }
}

/// One `registers` or `threads` option on each line. Lines that start with `#` are comments.
fn read_tuning(path: &Path) -> Result<Vec<String>> {
    let file = path.metadata()?;
    ensure!(file.is_file() && file.len() <= MOST_TUNING_BYTES, "it is no regular file of up to 64 KiB");
    let text = fs::read_to_string(path)?;
    let lines = (1..).zip(text.trim_start_matches('\u{feff}').lines().map(str::trim));
    let read = |(number, line): (usize, &str)| {
        let is_choice =
            ["registers=", "threads="].iter().any(|name| line.starts_with(name)) && !line.contains(';');
        ensure!(is_choice, "line {number} is neither registers=N[@KERNEL] nor threads=N[@KERNEL]");
        line.parse::<Options>().with_context(|| format!("line {number}"))?;
        Ok(line.to_string())
    };
    lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#')).map(read).collect()
}
