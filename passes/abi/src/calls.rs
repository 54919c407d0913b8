//! The device runtime's functions: what each one observes, and how it is lowered.
//!
//! The specification reserves the prefixes of all these names. A row has no defaults, and each
//! [`Construct`] and [`Query`] is matched exhaustively where it is lowered.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::sync::LazyLock;

/// A variable that is in a module only if the runtime is.
pub const DEVICE_ENVIRONMENT: &str = "__omp_rtl_device_environment";
/// The constant from clang that turns the runtime's assertions on or off.
pub const DEBUG_SWITCH: &str = "__omp_rtl_debug_kind";

pub const BARRIER: &str = "__kmpc_barrier";
pub const FIRST_THREAD: &str = "__kmpc_master";
pub const TEAM_REDUCTION: &str = "__kmpc_nvptx_parallel_reduce_nowait_v2";
/// No runtime has this call, since clang writes a scan out. A draft has it, with a number after the name.
pub const SCAN: &str = "ompforge.scan";

/// What the runtime guarantees of a globalized local, and accesses may therefore claim.
pub const ALLOCATION_ALIGNMENT: u32 = 16;

/// Whether a function lies behind the runtime's interface.
pub fn is_runtime_internal(name: &str) -> bool {
    name.starts_with("_ZN4ompx")
}

bitflags::bitflags! {
    /// What a program can learn about its launch.
    #[derive(Clone, Copy, Debug, Default, PartialEq)]
    pub struct Observes: u16 {
        const THREAD_NUMBER = 1;
        /// The number of threads in a region.
        const REGION_SIZE = 1 << 1;
        /// The number that a region could get.
        const THREAD_LIMIT = 1 << 2;
        /// Whether a region has more than one.
        const ACTIVITY = 1 << 3;
        const TEAM_NUMBER = 1 << 4;
        const TEAM_COUNT = 1 << 5;
        /// Which code shares a block's own variables.
        const BLOCK_MEMORY = 1 << 6;
        /// Anything, through code that cannot be adapted. Teams must then be exactly the launched blocks.
        const HARDWARE = 1 << 7;
        /// How far others have come, by atomics or locks. It can count those that run at once, or wait for one.
        const PROGRESS = 1 << 8;
        /// How many run at once, by running out of heap. NVIDIA's locks also wait longer in each further block.
        const CROWDING = 1 << 9;
        /// The shared memory that the launch adds to the kernel's own.
        const DYNAMIC_MEMORY = 1 << 10;
    }
}

/// What a call does to the program's memory.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Touches {
    Nothing,
    /// Reads and writes it.
    Data,
    /// Can also hand an address to another thread.
    Anything,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lowering {
    // Flattening takes these apart.
    KernelStart,
    KernelEnd,
    Fork,
    Allocate,
    Free,
    /// Does nothing, or returns what only other runtime calls use.
    Erase,
    /// Says how many threads later regions get.
    SetThreads,

    /// Gone before there is a draft, unless the task needs the runtime.
    Task(TaskCall),

    Loop(LoopCall),
    Reduce {
        across_teams: bool,
    },
    Construct(Construct),

    // These need none of the runtime's state.
    /// Becomes inline code where lanes are independent, and stays elsewhere.
    Lock(Lock),
    /// A draft gives the allocators of teams and threads their memory.
    Heap(HeapCall),
    Keep,

    // The kernel stays as it was.
    Unsupported,
    UnknownSignature,
}

/// Gives the device's address for a function pointer. One that is the device's already stays as it is.
pub const FUNCTION_LOOKUP: &str = "__llvm_omp_indirect_call_lookup";
pub const BLOCK_SIZE_QUERY: &str = "__kmpc_get_hardware_num_threads_in_block";

/// The name of the call that starts a static loop among teams, from that of the same among threads.
pub fn loop_among_teams(among_threads: &str) -> String {
    among_threads.replace("_for_", "_distribute_")
}

/// One of these follows each loop that starts with [`LoopCall::Static`].
pub const STATIC_LOOP_ENDS: [&str; 2] = ["__kmpc_for_static_fini", "__kmpc_distribute_static_fini"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LoopCall {
    /// Fills in the bounds of one share.
    Static {
        among_teams: bool,
        signed: bool,
    },
    DispatchStart {
        signed: bool,
    },
    DispatchNext,
    /// Runs the whole loop, by calling a function for each iteration.
    Callback(Sharing),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TaskCall {
    /// Returns a [descriptor](crate::task).
    Allocate,
    Submit,
    SubmitLoop,
    /// The program calls the task's entry point between these two.
    StartUndeferred,
    EndUndeferred,
    StartReduction,
    /// Gives the address of a task's copy of a reduction's variable.
    FindCopy,
    /// Waits for tasks, which have all run by then, or tests for cancellation, which devices have turned off.
    Idle,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum HeapCall {
    Take,
    Release,
}

/// The predefined allocators' handles.
pub mod allocator {
    use std::ops::RangeInclusive;

    pub const DEFAULT: u64 = 1;
    /// For a contention group, a team and a thread. The stock runtime serves only those before, from the heap.
    pub const LOCAL: RangeInclusive<i64> = 6..=8;
    pub const THREAD: i64 = 8;
}

/// Who shares a loop's iterations.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sharing {
    Teams,
    Threads,
    /// The threads of all teams.
    Both,
}

/// Becomes inline code that depends only on the call's nesting level.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Construct {
    Barrier,
    EnterCritical,
    LeaveCritical,
    SyncLanes,
    Scan,
    Query(Query),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Query {
    /// Whether this thread runs a `single` or `master` block.
    FirstThread,
    Masked,
    HardwareThread,
    HardwareThreads,
    ActiveLanes,
    ThreadNum,
    NumThreads,
    MaxThreads,
    ThreadLimit,
    TeamNum,
    NumTeams,
    Level,
    ActiveLevel,
    AncestorThreadNum,
    TeamSize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lock {
    Set,
    Test,
    Unset,
}

#[derive(Clone, Debug)]
pub struct Call {
    /// Separated by spaces.
    names: &'static str,
    llvm: RangeInclusive<u32>,
    /// The result and the arguments, a letter each: `v`oid, `p`ointer, `a`rray, and `b`, `h`, `i` and `l` for
    /// 8 to 64 bits. `None` if nothing reads them.
    pub signature: Option<&'static str>,
    pub observes: Observes,
    pub touches: Touches,
    pub lowering: Lowering,
}

const fn call(
    names: &'static str,
    signature: &'static str,
    observes: Observes,
    touches: Touches,
    lowering: Lowering,
) -> Call {
    let signature = if signature.is_empty() { None } else { Some(signature) };
    Call { names, llvm: 0..=u32::MAX, signature, observes, touches, lowering }
}

#[rustfmt::skip]
static CALLS: &[Call] = {
    use self::{Construct::*, Lock::*, LoopCall::*, Lowering::*, Query::*, Touches::*};
    use Observes as O;
    const NONE: O = O::empty();
    const LOCK: O = O::PROGRESS.union(O::CROWDING);
    const fn query(query: self::Query) -> Lowering { Construct(Query(query)) }
    const fn share(among_teams: bool, signed: bool) -> Lowering { Loop(Static { among_teams, signed }) }
    const fn callback(names: &'static str, signature: &'static str, sharing: Sharing) -> Call {
        Call { llvm: 22..=22, ..call(names, signature, NONE, Anything, Loop(Callback(sharing))) }
    }
    &[
        call("__kmpc_target_init", "ipp", NONE, Anything, KernelStart),
        call("__kmpc_target_deinit", "v", NONE, Anything, KernelEnd),
        call("__kmpc_parallel_51", "vpiiiipppl", NONE, Anything, Fork),
        Call { llvm: 22..=23, ..call("__kmpc_parallel_60", "vpiiiipppli", NONE, Anything, Fork) },
        call("__kmpc_alloc_shared", "pl", NONE, Nothing, Allocate),
        call("__kmpc_free_shared", "vpl", NONE, Nothing, Free),

        call("__kmpc_for_static_init_4", "vpiippppii", NONE, Anything, share(false, true)),
        call("__kmpc_for_static_init_4u", "vpiippppii", NONE, Anything, share(false, false)),
        call("__kmpc_for_static_init_8", "vpiippppll", NONE, Anything, share(false, true)),
        call("__kmpc_for_static_init_8u", "vpiippppll", NONE, Anything, share(false, false)),
        call("__kmpc_distribute_static_init_4", "vpiippppii", NONE, Anything, share(true, true)),
        call("__kmpc_distribute_static_init_4u", "vpiippppii", NONE, Anything, share(true, false)),
        call("__kmpc_distribute_static_init_8", "vpiippppll", NONE, Anything, share(true, true)),
        call("__kmpc_distribute_static_init_8u", "vpiippppll", NONE, Anything, share(true, false)),
        call("__kmpc_dispatch_init_4", "vpiiiiii", NONE, Anything, Loop(DispatchStart { signed: true })),
        call("__kmpc_dispatch_init_4u", "vpiiiiii", NONE, Anything, Loop(DispatchStart { signed: false })),
        call("__kmpc_dispatch_init_8", "vpiillll", NONE, Anything, Loop(DispatchStart { signed: true })),
        call("__kmpc_dispatch_init_8u", "vpiillll", NONE, Anything, Loop(DispatchStart { signed: false })),
        call("__kmpc_dispatch_next_4 __kmpc_dispatch_next_4u __kmpc_dispatch_next_8 __kmpc_dispatch_next_8u",
             "ipipppp", NONE, Anything, Loop(DispatchNext)),
        callback("__kmpc_distribute_static_loop_4u", "vpppiib", Sharing::Teams),
        callback("__kmpc_distribute_static_loop_8u", "vpppllb", Sharing::Teams),
        callback("__kmpc_for_static_loop_4u", "vpppiiib", Sharing::Threads),
        callback("__kmpc_for_static_loop_8u", "vppplllb", Sharing::Threads),
        callback("__kmpc_distribute_for_static_loop_4u", "vpppiiiib", Sharing::Both),
        callback("__kmpc_distribute_for_static_loop_8u", "vpppllllb", Sharing::Both),

        call(TEAM_REDUCTION, "iplppp", NONE, Anything, Reduce { across_teams: false }),
        call("__kmpc_nvptx_teams_reduce_nowait_v2", "ippilppppppp", NONE, Anything, Reduce { across_teams: true }),
        Call { llvm: 23..=23, ..call("__kmpc_gpu_xteam_reduce_nowait", "ippppppp", NONE, Anything, Reduce { across_teams: true }) },

        call(BARRIER, "vpi", NONE, Anything, Construct(Barrier)),
        call("__kmpc_cancel_barrier", "ipi", NONE, Anything, Construct(Barrier)),
        call(SCAN, "", NONE, Data, Construct(Scan)),
        call("__kmpc_critical", "vpip", O::PROGRESS, Anything, Construct(EnterCritical)),
        call("__kmpc_end_critical", "vpip", NONE, Anything, Construct(LeaveCritical)),
        call("__kmpc_syncwarp", "vl", NONE, Anything, Construct(SyncLanes)),
        call("__kmpc_single __kmpc_master", "ipi", NONE, Anything, query(FirstThread)),
        call("__kmpc_masked", "ipii", NONE, Anything, query(Masked)),
        // Only clang calls these three, for `critical` and for the default chunks of `distribute`.
        call("__kmpc_get_hardware_thread_id_in_block", "i", NONE, Anything, query(HardwareThread)),
        call("__kmpc_get_hardware_num_threads_in_block", "i", NONE, Anything, query(HardwareThreads)),
        call("__kmpc_warp_active_thread_mask", "l", NONE, Anything, query(ActiveLanes)),

        call("omp_get_thread_num", "i", O::THREAD_NUMBER, Nothing, query(ThreadNum)),
        call("omp_get_num_threads", "i", O::REGION_SIZE, Nothing, query(NumThreads)),
        call("omp_get_max_threads", "i", O::THREAD_LIMIT, Anything, query(MaxThreads)),
        call("omp_get_thread_limit", "i", O::THREAD_LIMIT, Anything, query(ThreadLimit)),
        call("omp_set_num_threads", "vi", NONE, Nothing, SetThreads),
        call("omp_get_team_num", "i", O::TEAM_NUMBER, Nothing, query(TeamNum)),
        call("omp_get_num_teams", "i", O::TEAM_COUNT, Nothing, query(NumTeams)),
        call("omp_get_level", "i", NONE, Anything, query(Level)),
        call("omp_get_active_level omp_in_parallel", "i", O::ACTIVITY, Anything, query(ActiveLevel)),
        call("omp_get_ancestor_thread_num", "ii", O::THREAD_NUMBER, Anything, query(AncestorThreadNum)),
        call("omp_get_team_size", "ii", O::REGION_SIZE, Anything, query(TeamSize)),

        call("__kmpc_global_thread_num __kmpc_reduction_get_fixed_buffer __kmpc_push_proc_bind \
              __kmpc_for_static_fini __kmpc_distribute_static_fini __kmpc_dispatch_deinit \
              __kmpc_dispatch_fini_4 __kmpc_dispatch_fini_4u __kmpc_dispatch_fini_8 __kmpc_dispatch_fini_8u \
              __kmpc_end_single __kmpc_end_master __kmpc_end_masked __kmpc_ordered __kmpc_end_ordered \
              __kmpc_nvptx_end_reduce_nowait",
             "", NONE, Nothing, Erase),

        call("__kmpc_omp_task_alloc", "ppiillp", NONE, Anything, Task(TaskCall::Allocate)),
        call("__kmpc_omp_task", "ipip", NONE, Anything, Task(TaskCall::Submit)),
        call("__kmpc_omp_task_with_deps", "ipipipip", NONE, Anything, Task(TaskCall::Submit)),
        call("__kmpc_taskloop", "vpipippliilp", NONE, Anything, Task(TaskCall::SubmitLoop)),
        call("__kmpc_taskloop_5", "vpipippliilip", NONE, Anything, Task(TaskCall::SubmitLoop)),
        call("__kmpc_omp_task_begin_if0", "vpip", NONE, Anything, Task(TaskCall::StartUndeferred)),
        call("__kmpc_omp_task_complete_if0", "vpip", NONE, Anything, Task(TaskCall::EndUndeferred)),
        call("__kmpc_taskred_init", "piip", NONE, Anything, Task(TaskCall::StartReduction)),
        call("__kmpc_task_reduction_get_th_data", "pipp", NONE, Anything, Task(TaskCall::FindCopy)),
        call("__kmpc_omp_taskwait __kmpc_omp_taskwait_deps_51 __kmpc_omp_wait_deps __kmpc_omp_taskyield \
              __kmpc_taskgroup __kmpc_end_taskgroup __kmpc_omp_reg_task_with_affinity \
              __kmpc_taskred_modifier_init __kmpc_task_reduction_modifier_fini \
              __kmpc_cancel __kmpc_cancellationpoint",
             "", NONE, Nothing, Task(TaskCall::Idle)),

        call("omp_set_lock", "vp", LOCK, Anything, Lock(Set)),
        call("omp_test_lock", "ip", LOCK, Anything, Lock(Test)),
        call("omp_unset_lock", "vp", LOCK, Anything, Lock(Unset)),
        call(FUNCTION_LOOKUP, "pp", NONE, Nothing, Keep),
        call("omp_alloc", "pll", O::CROWDING, Data, Heap(HeapCall::Take)),
        call("omp_free", "vpl", O::CROWDING, Data, Heap(HeapCall::Release)),
        call("omp_init_lock omp_destroy_lock __kmpc_flush omp_get_wtime omp_get_wtick omp_is_initial_device \
              omp_get_initial_device omp_get_num_devices omp_get_device_num omp_get_default_device \
              omp_get_dynamic omp_set_dynamic omp_get_nested omp_set_nested omp_get_cancellation \
              omp_set_default_device omp_in_final omp_get_max_task_priority omp_get_proc_bind \
              omp_get_num_places omp_get_place_num omp_get_partition_num_places \
              __llvm_omp_vprintf __assertfail __assert_fail __assert_fail_internal",
             "", NONE, Data, Keep),
        call("llvm_omp_target_dynamic_shared_alloc llvm_omp_get_dynamic_shared",
             "", O::HARDWARE.union(O::DYNAMIC_MEMORY), Anything, Keep),
        call("ompx_thread_id ompx_block_id ompx_block_dim ompx_grid_dim ompx_sync_block ompx_sync_block_acq_rel \
              ompx_sync_block_divergent ompx_ballot_sync ompx_shfl_down_sync_i ompx_shfl_down_sync_l \
              ompx_shfl_down_sync_f ompx_shfl_down_sync_d",
             "", O::HARDWARE, Anything, Keep),
    ]
};

static UNSUPPORTED: Call = call("", "", Observes::empty(), Touches::Anything, Lowering::Unsupported);
static UNKNOWN_SIGNATURE: Call =
    call("", "", Observes::empty(), Touches::Anything, Lowering::UnknownSignature);

/// Users' own functions may start with `omp_` too, so only the API's verbs count.
const RESERVED_PREFIXES: [&str; 4] = ["__kmpc_", "omp_get_", "omp_set_", "omp_in_"];

impl Call {
    /// `None` for a function that is not the runtime's.
    pub fn named(name: &str, llvm: u32) -> Option<&'static Call> {
        static BY_NAME: LazyLock<HashMap<&str, Vec<&Call>>> = LazyLock::new(|| {
            let mut rows: HashMap<&str, Vec<&Call>> = HashMap::new();
            for row in CALLS {
                row.names.split(' ').for_each(|name| rows.entry(name).or_default().push(row));
            }
            rows
        });
        let name = if name.starts_with(SCAN) { SCAN } else { name };
        let row = BY_NAME.get(name).and_then(|rows| rows.iter().find(|row| row.llvm.contains(&llvm)));
        let is_reserved = || RESERVED_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
        row.copied().or_else(|| is_reserved().then_some(&UNSUPPORTED))
    }

    /// This row, if a call with these types is what its lowering expects.
    pub fn checked<I: Iterator<Item = char>>(&'static self, types: impl FnOnce() -> I) -> &'static Call {
        if self.signature.is_none_or(|expected| types().eq(expected.chars())) {
            self
        } else {
            &UNKNOWN_SIGNATURE
        }
    }
}

impl Lowering {
    /// Whether the call runs a function of the program's that it is handed.
    pub fn calls_back(self) -> bool {
        matches!(self, Lowering::Fork | Lowering::Loop(LoopCall::Callback(_)))
    }

    /// Whether the call reads or writes what the runtime's start-up prepares.
    pub fn needs_state(self) -> bool {
        !matches!(self, Lowering::Lock(_) | Lowering::Heap(_) | Lowering::Keep)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Abi;

    fn lowering(name: &str, llvm: u32) -> Option<Lowering> {
        Call::named(name, llvm).map(|call| call.lowering)
    }

    #[test]
    fn every_name_has_one_row_in_a_version() {
        for llvm in Abi::ALL.map(|abi| abi.llvm) {
            for row in CALLS.iter().filter(|row| row.llvm.contains(&llvm)) {
                for name in row.names.split(' ') {
                    assert!(
                        !name.is_empty() && std::ptr::eq(Call::named(name, llvm).unwrap(), row),
                        "{name}"
                    );
                }
            }
        }
    }

    #[test]
    fn a_call_whose_arguments_are_read_has_a_signature() {
        let is_unread =
            |lowering| matches!(lowering, Lowering::Keep | Lowering::Erase | Lowering::Task(TaskCall::Idle));
        for row in CALLS.iter().filter(|row| !is_unread(row.lowering) && row.names != SCAN) {
            assert!(
                row.signature.is_some_and(|text| text.chars().all(|each| "vpbhil".contains(each))),
                "{row:?}"
            );
        }
    }

    #[test]
    fn what_the_table_lacks_is_refused() {
        assert_eq!(lowering("__kmpc_doacross_wait", 22), Some(Lowering::Unsupported));
        assert_eq!(lowering("omp_set_schedule", 22), Some(Lowering::Unsupported));
        assert_eq!(lowering("__kmpc_parallel_60", 19), Some(Lowering::Unsupported));
        assert_eq!(lowering("omp_solver", 22), None);
    }

    #[test]
    fn another_signature_is_refused() {
        let barrier = Call::named("__kmpc_barrier", 22).unwrap();
        assert_eq!(barrier.checked(|| "vpi".chars()).lowering, Lowering::Construct(Construct::Barrier));
        assert_eq!(barrier.checked(|| "vpl".chars()).lowering, Lowering::UnknownSignature);
    }
}
