//! What the profiler in a program hands to the `ompforge` command: one file of MessagePack for each process.
//!
//! Times are nanoseconds on one clock. A *call* is the number that NVIDIA's driver gives one of its own calls.

use std::ffi::OsString;

use serde::{Deserialize, Serialize};

/// The folder for those files.
pub const FOLDER_VARIABLE: &str = "OMPFORGE_PROFILE_FOLDER";
/// NVIDIA's tracing library, as `dlopen` takes it.
pub const CUPTI_VARIABLE: &str = "OMPFORGE_CUPTI";

#[derive(Default, Deserialize, Serialize)]
pub struct Events {
    pub process: u32,
    /// Why the GPU's work was not traced.
    pub problem: Option<String>,
    /// The program and its libraries.
    pub objects: Vec<OsString>,
    pub kernel_names: Vec<String>,
    pub places: Vec<Place>,
    pub kernels: Vec<KernelRun>,
    pub copies: Vec<Transfer>,
    pub constructs: Vec<Construct>,
    /// For queued kernels.
    pub waits: Vec<Wait>,
}

#[derive(Clone, Copy, Deserialize, Serialize)]
pub struct Span {
    pub start: u64,
    pub end: u64,
}

impl Span {
    pub fn nanoseconds(self) -> u64 {
        self.end.saturating_sub(self.start)
    }
}

#[derive(Deserialize, Serialize)]
pub struct KernelRun {
    pub span: Span,
    /// An index into `kernel_names`.
    pub name: usize,
    pub call: u32,
    pub device: u32,
    pub stream: u32,
    pub blocks: u64,
    pub threads: u32,
    pub registers: u16,
}

#[derive(Deserialize, Serialize)]
pub struct Transfer {
    pub span: Span,
    pub call: u32,
    pub device: u32,
    pub stream: u32,
    pub bytes: u64,
    pub is_to_device: bool,
}

#[derive(Clone, Copy, Debug, Deserialize, Eq, Hash, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Target,
    /// The start and the end of `target data` count as these too.
    EnterData,
    ExitData,
    Update,
}

/// Where a construct is.
#[derive(Clone, Deserialize, Eq, Hash, PartialEq, Serialize)]
pub enum Place {
    /// `;FILE;FUNCTION;LINE;COLUMN;;`, as clang writes it with `-g`.
    Source(String),
    /// The address of its call, in an object's own terms.
    Code(OsString, u64),
}

/// One call of libomptarget.
#[derive(Deserialize, Serialize)]
pub struct Construct {
    pub span: Span,
    pub thread: u32,
    pub kind: Kind,
    /// An index into `places`.
    pub place: usize,
    /// Its launches and copies.
    pub calls: Vec<u32>,
}

#[derive(Deserialize, Serialize)]
pub struct Wait {
    pub span: Span,
    pub thread: u32,
}
