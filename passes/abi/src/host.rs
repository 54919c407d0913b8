//! libomptarget's interface on the host. Signatures are spelled as in [`Call`](crate::Call).

pub struct Function {
    pub name: &'static str,
    pub signature: &'static str,
}

/// Takes a place in the source, the device, teams, threads, the region and the launch's arguments.
pub const LAUNCH: Function = Function { name: "__tgt_target_kernel", signature: "ipliipp" };

/// Makes libomptarget record launches, with device memory only.
pub const RECORD_VARIABLE: &str = "LIBOMPTARGET_RECORD";

/// These start the names of the variables that hold device code, and of the entries in the host's table.
pub const IMAGE_PREFIX: &str = "llvm.embedded.object";
pub const ENTRY_PREFIX: &str = ".offloading.entry.";

/// An entry's flags and a bit of its data, for `requires unified_shared_memory`.
pub const REQUIRES_ENTRY: i64 = 16;
pub const UNIFIED_SHARED_MEMORY: i64 = 8;
/// Among a launch's flags.
pub const NO_WAIT: i64 = 1;

/// The bounds on what libomptarget picks for a launch that names no teams or no threads.
pub const STOCK_MOST_TEAMS: u64 = 3200;
pub const STOCK_FEWEST_THREADS: u64 = 32;
/// libomptarget pools allocations up to this size. A larger one costs a driver call in every launch.
pub const POOLED_BYTES: u64 = 8192;

/// How libomptarget treats one entry in a launch's list of maps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MapType(pub u64);

impl MapType {
    const TO_AND_FROM: u64 = 3;
    const PARAMETER: u64 = 0x20;
    const LITERAL: u64 = 0x100;
    const IMPLICIT: u64 = 0x200;
    pub const ATTACH: u64 = 0x4000;
    const PARENT_SHIFT: u32 = 48;

    /// The kernel gets the entry's base as it is.
    pub const BY_VALUE: MapType = MapType(MapType::LITERAL | MapType::PARAMETER);

    pub fn is_parameter(self) -> bool {
        self.0 & MapType::PARAMETER != 0
    }

    /// Whether this is a parameter with `map(tofrom)` and no modifier.
    pub fn is_plain_round_trip(self) -> bool {
        self.0 & !MapType::IMPLICIT == MapType::TO_AND_FROM | MapType::PARAMETER
    }

    /// Whether the entry maps nothing, but makes the pointer at its base point to the device's copy of its start.
    pub fn is_attachment(self) -> bool {
        self.0 & MapType::ATTACH != 0
    }

    pub fn is_member_of(self, entry: usize) -> bool {
        self.0 >> MapType::PARENT_SHIFT == entry as u64 + 1
    }
}
