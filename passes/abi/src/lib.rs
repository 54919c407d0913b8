//! The contracts between clang, the offload runtimes and ompforge, as plain data.
//!
//! No other crate of the passes spells a runtime function's name or a record's offset.

#![forbid(unsafe_code)]

mod advice;
mod architecture;
mod calls;
mod capabilities;
mod configuration;
pub mod fingerprint;
pub mod host;
pub mod library;
pub mod missed;
pub mod overwrites;
pub mod queueing;
mod records;
pub mod symbol;
pub mod task;

pub use advice::{Advice, Grid, LaunchShape};
pub use architecture::{Architecture, MAX_BLOCK_SIZE, Vendor};
pub use calls::{
    ALLOCATION_ALIGNMENT, BARRIER, BLOCK_SIZE_QUERY, Call, Construct, DEBUG_SWITCH, DEVICE_ENVIRONMENT,
    FIRST_THREAD, FUNCTION_LOOKUP, HeapCall, Lock, LoopCall, Lowering, Observes, Query, SCAN,
    STATIC_LOOP_ENDS, Sharing, TEAM_REDUCTION, TaskCall, Touches, allocator, is_runtime_internal,
    loop_among_teams,
};
pub use capabilities::Capabilities;
pub use configuration::{Configuration, Mode};
pub use records::{
    Abi, ConfigurationRecord, EntryRecord, LaunchArguments, LaunchRecord, SUPPORTED_LLVMS, ScratchSize,
    UnknownShape,
};
