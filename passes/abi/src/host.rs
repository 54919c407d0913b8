//! libomptarget's interface on the host. Signatures are spelled as in [`Call`](crate::Call).

pub struct Function {
    pub name: &'static str,
    pub signature: &'static str,
}

/// Takes a place in the source, the device, teams, threads, the region and the launch's arguments.
pub const LAUNCH: Function = Function { name: "__tgt_target_kernel", signature: "ipliipp" };

/// Takes a place, the thread, flags, the bytes of the task and of its shared variables, its entry and the device.
pub const ALLOCATE_TARGET_TASK: Function =
    Function { name: "__kmpc_omp_target_task_alloc", signature: "ppiillpl" };
pub const SUBMIT_TASK: Function = Function { name: "__kmpc_omp_task", signature: "ipip" };
pub const SUBMIT_TASK_WITH_DEPENDENCES: Function =
    Function { name: "__kmpc_omp_task_with_deps", signature: "ipipipip" };
pub const MEMSET: Function = Function { name: "omp_target_memset", signature: "ppili" };
/// Both take a place, the device, and the number and lists of the maps. What follows those is never used.
pub const UPDATES: [&str; 2] = ["__tgt_target_data_update_mapper", "__tgt_target_data_update_nowait_mapper"];
/// The clang hook's calls that describe a section with gaps. C++ mangles the name.
pub const DIMENSION_MARKER: &str = "__ompforge_dimension";
/// Among a task's flags.
pub const TIED_TASK: i64 = 1;
pub const THREAD_NUMBER: &str = "__kmpc_global_thread_num";
pub const TASKWAIT: &str = "__kmpc_omp_taskwait";
pub const SET_INFO_FLAG: &str = "__tgt_set_info_flag";
/// The runtimes' functions that neither use a device nor meet another thread.
pub const QUIET_CALLS: &str = "__kmpc_global_thread_num omp_get_thread_num omp_get_num_threads omp_get_max_threads \
    omp_in_parallel omp_get_default_device omp_get_initial_device omp_get_num_devices";

/// That of the constructor which hands the device code to libomptarget.
pub const REGISTRATION_PRIORITY: i32 = 101;
/// The simulator exports the driver's functions under names that start with this.
pub const SIMULATOR_PREFIX: &str = "ompforge_";

/// Whether a host module's embedded object holds code for an NVIDIA GPU.
pub fn is_for_nvidia(image: &[u8]) -> bool {
    memchr::memmem::find(image, b"\0nvptx64").is_some()
}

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
    pub const TO: u64 = 1;
    pub const FROM: u64 = 2;
    const TO_AND_FROM: u64 = MapType::TO | MapType::FROM;
    pub const ALWAYS: u64 = 4;
    pub const POINTER_AND_OBJECT: u64 = 0x10;
    pub const PARAMETER: u64 = 0x20;
    pub const PRIVATE: u64 = 0x80;
    pub const LITERAL: u64 = 0x100;
    pub const IMPLICIT: u64 = 0x200;
    const CLOSE_PRESENT_AND_HOLD: u64 = 0x3400;
    pub const ATTACH: u64 = 0x4000;
    pub const PARENT_SHIFT: u32 = 48;
    pub const MEMBER_OF: u64 = u64::MAX << MapType::PARENT_SHIFT;

    /// With only these bits, an entry whose data is on the device allocates, copies and attaches nothing.
    pub const INERT_IF_PRESENT: u64 = MapType::TO_AND_FROM
        | MapType::PARAMETER
        | MapType::LITERAL
        | MapType::IMPLICIT
        | MapType::CLOSE_PRESENT_AND_HOLD
        | MapType::MEMBER_OF;

    /// The kernel gets the entry's base as it is.
    pub const BY_VALUE: MapType = MapType(MapType::LITERAL | MapType::PARAMETER);

    pub fn is_parameter(self) -> bool {
        self.0 & MapType::PARAMETER != 0
    }

    /// Whether it copies its section in either direction, if that is not on the device.
    pub fn copies(self) -> bool {
        self.0 & MapType::TO_AND_FROM != 0 && self.0 & (MapType::PRIVATE | MapType::LITERAL) == 0
    }

    /// Whether the region does the same to the host's memory if the section is on the device already.
    pub fn may_find_present(self) -> bool {
        MapType(self.0 & !MapType::PRIVATE).is_inert_if_present()
    }

    /// Whether this is a parameter with `map(tofrom)` and no modifier.
    pub fn is_plain_round_trip(self) -> bool {
        self.0 & !MapType::IMPLICIT == MapType::TO_AND_FROM | MapType::PARAMETER
    }

    /// Whether the entry maps nothing, but makes the pointer at its base point to the device's copy of its start.
    pub fn is_attachment(self) -> bool {
        self.0 & MapType::ATTACH != 0
    }

    pub fn is_inert_if_present(self) -> bool {
        self.0 == MapType::ATTACH || self.0 & !MapType::INERT_IF_PRESENT == 0
    }

    pub fn is_member_of(self, entry: usize) -> bool {
        self.0 >> MapType::PARENT_SHIFT == entry as u64 + 1
    }
}
