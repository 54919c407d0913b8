//! A profile, as it is shown and saved.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ompforge_profile_events::Kind;
use serde::{Deserialize, Serialize, Serializer};

pub const FORMAT: u32 = 1;

#[derive(Deserialize, Serialize)]
pub struct Profile {
    pub format: u32,
    pub command: Vec<String>,
    pub wall_seconds: f64,
    /// The dearest first.
    pub regions: Vec<Region>,
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Region {
    pub construct: Kind,
    pub function: String,
    #[serde(serialize_with = "as_text")]
    pub file: Option<PathBuf>,
    pub line: Option<u32>,
    /// The kernel's symbol.
    pub kernel: Option<String>,
    pub count: u64,
    pub kernel_seconds: f64,
    pub copy_seconds: f64,
    pub waiting_seconds: f64,
    pub bytes_to_device: u64,
    pub bytes_from_device: u64,
    /// Of its longest launch.
    pub launch: Option<Launch>,
    pub advice: Option<Advice>,
}

#[derive(Clone, Copy, Deserialize, Serialize)]
pub struct Launch {
    pub teams: u64,
    pub threads: u32,
    pub registers: u16,
}

/// About a region's largest cost.
#[derive(Clone, Deserialize, Serialize)]
pub struct Advice {
    /// The id of the compiler's remark, if one bears on it.
    pub remark: Option<String>,
    pub text: String,
}

impl Profile {
    pub fn load(path: &Path) -> Result<Profile> {
        ensure!(path.metadata()?.is_file(), "it is not a regular file");
        let text = fs::read_to_string(path)?;
        let json: serde_json::Value =
            serde_json::from_str(text.trim_start_matches('\u{feff}')).context("it is not JSON")?;
        let format = json["format"].as_u64().context("it is not a profile; save one with --json")?;
        ensure!(format <= FORMAT.into(), "it has format {format}, from a later ompforge");
        serde_json::from_value(json).context("it is damaged")
    }

    pub fn total(&self, seconds: impl Fn(&Region) -> f64) -> f64 {
        self.regions.iter().map(seconds).fold(0.0, |sum, each| sum + each)
    }
}

impl Region {
    pub fn new(construct: Kind, function: String) -> Region {
        Region {
            construct,
            function,
            file: None,
            line: None,
            kernel: None,
            count: 0,
            kernel_seconds: 0.0,
            copy_seconds: 0.0,
            waiting_seconds: 0.0,
            bytes_to_device: 0,
            bytes_from_device: 0,
            launch: None,
            advice: None,
        }
    }

    /// Such as `relax:12` or `main:30 update`.
    pub fn label(&self) -> String {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        let construct = match self.construct {
            Kind::Target => "",
            Kind::EnterData => " enter data",
            Kind::ExitData => " exit data",
            Kind::Update => " update",
        };
        format!("{}{line}{construct}", self.function)
    }

    /// The host may wait for other regions' kernels too, so its waiting alone does not make a region dear.
    pub fn cost(&self) -> f64 {
        self.kernel_seconds + self.copy_seconds
    }
}

/// A path may hold any bytes, and JSON may not.
fn as_text<S: Serializer>(path: &Option<PathBuf>, out: S) -> Result<S::Ok, S::Error> {
    path.as_deref().map(Path::to_string_lossy).serialize(out)
}
