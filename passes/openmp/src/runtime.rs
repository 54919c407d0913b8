//! The device runtime's interface: the one place that knows its functions by name.

use crate::{Obstacle, Refusal, abi};
use ompforge_llvm::{Builder, Function, Module, Op, Uses, Value};

/// In a draft, runtime calls go to attribute-free declarations under this prefix, so that LLVM's
/// clean-up passes cannot merge calls from different nesting levels.
pub(crate) const STAND_IN: &str = "ompforge.runtime.";

/// These return the shared memory whose size only the launch knows.
pub(crate) const DYNAMIC_SHARED_MEMORY: [&str; 2] =
    ["llvm_omp_target_dynamic_shared_alloc", "llvm_omp_get_dynamic_shared"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Runtime {
    KernelStart,
    KernelEnd,
    Fork,
    Allocate,
    Free,
    StaticLoop {
        distribute: bool,
        signed: bool,
    },
    DispatchStart {
        signed: bool,
    },
    DispatchNext,
    Reduce {
        across_teams: bool,
    },
    Barrier,
    /// Starts a `single` or `master` block.
    FirstThread,
    Masked,
    EnterCritical,
    LeaveCritical,
    HardwareThread,
    HardwareThreads,
    ActiveLanes,
    SyncLanes,
    ThreadNum,
    NumThreads,
    MaxThreads,
    TeamNum,
    NumTeams,
    Level,
    ActiveLevel,
    AncestorThreadNum,
    TeamSize,
    /// Does nothing, or returns what only other runtime calls use.
    Ignored,
    /// Takes or releases a lock. Needs no state, so the call stays.
    Lock(Lock),
    /// Takes or returns memory of the device's heap. Needs no state, so the call stays.
    Heap,
    /// Shows how threads map to the hardware. Needs no state, so the call stays.
    Hardware,
    /// Any other function that needs no state.
    Stateless,
    Unsupported,
    /// Has the name of one of the others, but not its arguments.
    UnknownSignature,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lock {
    Set,
    Test,
    Unset,
}

impl Runtime {
    /// What a call is to the runtime, if anything.
    pub fn of(call: Value) -> Option<Runtime> {
        let runtime = Runtime::of_function(call.callee()?)?;
        Some(if abi::fits(call, runtime) { runtime } else { Runtime::UnknownSignature })
    }

    /// The specification reserves the prefixes of all these names.
    pub fn of_function(function: Function) -> Option<Runtime> {
        use Runtime::*;
        let name = function.name();
        let name = name.strip_prefix(STAND_IN).unwrap_or(&name);
        let signed = !name.ends_with('u');
        let sized =
            |stem: &str| name.strip_prefix(stem).is_some_and(|size| ["4", "4u", "8", "8u"].contains(&size));
        Some(match name {
            "__kmpc_target_init" => KernelStart,
            "__kmpc_target_deinit" => KernelEnd,
            "__kmpc_parallel_51" | "__kmpc_parallel_60" => Fork,
            "__kmpc_alloc_shared" => Allocate,
            "__kmpc_free_shared" => Free,
            _ if sized("__kmpc_for_static_init_") => StaticLoop { distribute: false, signed },
            _ if sized("__kmpc_distribute_static_init_") => StaticLoop { distribute: true, signed },
            _ if sized("__kmpc_dispatch_init_") => DispatchStart { signed },
            _ if sized("__kmpc_dispatch_next_") => DispatchNext,
            _ if sized("__kmpc_dispatch_fini_") => Ignored,
            "__kmpc_nvptx_parallel_reduce_nowait_v2" => Reduce { across_teams: false },
            "__kmpc_nvptx_teams_reduce_nowait_v2" => Reduce { across_teams: true },
            "__kmpc_barrier" => Barrier,
            "__kmpc_single" | "__kmpc_master" => FirstThread,
            "__kmpc_masked" => Masked,
            "__kmpc_get_hardware_thread_id_in_block" => HardwareThread,
            "__kmpc_get_hardware_num_threads_in_block" => HardwareThreads,
            "__kmpc_warp_active_thread_mask" => ActiveLanes,
            "__kmpc_syncwarp" => SyncLanes,
            "omp_get_thread_num" => ThreadNum,
            "omp_get_num_threads" => NumThreads,
            "omp_get_max_threads" | "omp_get_thread_limit" => MaxThreads,
            "omp_get_team_num" => TeamNum,
            "omp_get_num_teams" => NumTeams,
            "omp_get_level" => Level,
            "omp_get_active_level" | "omp_in_parallel" => ActiveLevel,
            "omp_get_ancestor_thread_num" => AncestorThreadNum,
            "omp_get_team_size" => TeamSize,
            "__kmpc_global_thread_num" | "__kmpc_reduction_get_fixed_buffer" | "__kmpc_push_proc_bind" => {
                Ignored
            }
            "__kmpc_for_static_fini" | "__kmpc_distribute_static_fini" | "__kmpc_dispatch_deinit" => Ignored,
            "__kmpc_end_single" | "__kmpc_end_master" | "__kmpc_end_masked" => Ignored,
            "__kmpc_ordered" | "__kmpc_end_ordered" | "__kmpc_nvptx_end_reduce_nowait" => Ignored,
            "__kmpc_critical" => EnterCritical,
            "__kmpc_end_critical" => LeaveCritical,
            "omp_set_lock" => Lock(self::Lock::Set),
            "omp_test_lock" => Lock(self::Lock::Test),
            "omp_unset_lock" => Lock(self::Lock::Unset),
            "omp_init_lock" | "omp_destroy_lock" | "__kmpc_flush" => Stateless,
            "omp_alloc" | "omp_free" => Heap,
            "omp_get_wtime" | "omp_get_wtick" | "omp_is_initial_device" | "omp_get_initial_device" => {
                Stateless
            }
            "omp_get_num_devices" | "omp_get_device_num" | "omp_get_default_device" => Stateless,
            "omp_get_dynamic" | "omp_set_dynamic" | "omp_get_nested" | "omp_get_cancellation" => Stateless,
            "__llvm_omp_vprintf" | "__assertfail" | "__assert_fail" | "__assert_fail_internal" => Stateless,
            _ if DYNAMIC_SHARED_MEMORY.contains(&name) || is_kernel_language(name) => Hardware,
            _ if name.starts_with("__kmpc_") || is_other_api_function(name) => Unsupported,
            _ => return None,
        })
    }

    /// Whether a function is part of the runtime, be it in its interface or behind it.
    pub fn owns(function: Function) -> bool {
        Runtime::of_function(function).is_some() || function.name().starts_with("_ZN4ompx")
    }

    /// Whether clang has linked the runtime in, as it does unless a device link will optimize the module again.
    pub fn is_linked_into(module: Module) -> bool {
        module.global("__omp_rtl_device_environment").is_some()
    }

    /// Whether the call reads or writes what the runtime's start-up prepares.
    pub fn needs_state(self) -> bool {
        !matches!(self, Runtime::Lock(_) | Runtime::Heap | Runtime::Hardware | Runtime::Stateless)
    }

    /// The calls in `function` that need the runtime's state.
    pub fn calls_in(function: Function) -> Vec<(Value, Runtime)> {
        let known = function.calls().into_iter().filter_map(|call| Some((call, Runtime::of(call)?)));
        known.filter(|(_, runtime)| runtime.needs_state()).collect()
    }

    /// The real function behind a call, be it a stand-in or not.
    pub fn real_callee(call: Value) -> Function {
        let callee = call.callee().expect("a runtime call");
        let real = callee.name().strip_prefix(STAND_IN).and_then(|name| callee.module().function(name));
        real.unwrap_or(callee)
    }

    /// Every direct call of this runtime function in the module.
    pub fn callers(self, module: Module) -> Vec<Value> {
        let functions =
            module.functions().into_iter().filter(|&each| Runtime::of_function(each) == Some(self));
        functions
            .flat_map(|each| each.value().users())
            .filter(|&user| Runtime::of(user) == Some(self))
            .collect()
    }
}

/// The functions of `ompx.h`, which only ask the hardware.
fn is_kernel_language(name: &str) -> bool {
    const WHOLE_BLOCK: [&str; 7] = [
        "thread_id",
        "block_id",
        "block_dim",
        "grid_dim",
        "sync_block",
        "sync_block_acq_rel",
        "sync_block_divergent",
    ];
    const WARP: [&str; 5] =
        ["ballot_sync", "shfl_down_sync_i", "shfl_down_sync_l", "shfl_down_sync_f", "shfl_down_sync_d"];
    name.strip_prefix("ompx_").is_some_and(|rest| WHOLE_BLOCK.contains(&rest) || WARP.contains(&rest))
}

/// Users' own functions may start with `omp_` too, so only the API's verbs count.
fn is_other_api_function(name: &str) -> bool {
    ["omp_get_", "omp_set_", "omp_in_"].iter().any(|verb| name.starts_with(verb))
}

/// A call that opens a parallel region.
pub struct Fork {
    pub call: Value,
    /// Zero serializes the region.
    pub condition: Value,
    /// -1 without a `num_threads` clause.
    pub threads: Value,
    pub body: Function,
    /// The stores that pass the body's arguments, in order, after its two thread ids.
    pub captures: Vec<Value>,
}

impl Fork {
    pub fn read(call: Value) -> Result<Fork, Refusal> {
        let read = || {
            let [_, _, condition, threads, _, body, _, list, count, ref strict @ ..] = call.arguments()[..]
            else {
                return None;
            };
            let body = body.strip(&[Op::AddrSpaceCast]).as_function().filter(|body| body.can_inline())?;
            let captures = stores_into_list(list, call)?;
            let fits =
                count.as_int()? as usize == captures.len() && body.parameters().len() == captures.len() + 2;
            let lenient = strict.iter().all(|flag| flag.is_zero());
            (fits && lenient).then_some(Fork { call, condition, threads, body, captures })
        };
        read().ok_or_else(|| Obstacle::UnknownShape("a parallel region").at(call))
    }

    /// Calls the runtime's `fork` function on a `body` that takes two thread ids and `argument`.
    pub fn build(b: &Builder, fork: Function, threads: Value, body: Function, argument: Value) {
        let pointer = b.module().pointer(0);
        let list = b.local(pointer, 8);
        b.store(argument, list);
        let (none, unset) = (pointer.zero(), b.i32(u32::MAX));
        let arguments = [
            none,
            b.i32(0),
            b.i32(1),
            threads,
            unset,
            body.value(),
            none,
            b.generic(list),
            b.i64(1),
            b.i32(0),
        ];
        b.call(fork, &arguments[..fork.parameters().len()]);
    }
}

/// The stores that fill a stack array of pointers for `reader` alone, in the order of its slots.
pub(crate) fn stores_into_list(list: Value, reader: Value) -> Option<Vec<Value>> {
    let module = reader.module();
    let (array, 0) = module.base_and_offset(list) else { return None };
    if !array.has_op(Op::Alloca) {
        return array.is_zero().then(Vec::new);
    }
    let uses = Uses::of(array);
    let mut stores = uses.writes.clone();
    let slot = |store: &Value| store.has_op(Op::Store).then(|| module.base_and_offset(store.operand(1)));
    stores.sort_by_key(|store| slot(store).map(|(_, offset)| offset));
    let in_order = (0..).zip(&stores).all(|(index, store)| slot(store) == Some((array, 8 * index)));
    let fresh = stores.iter().all(|store| store.block() == reader.block());
    (in_order && fresh && uses.calls == [reader] && uses.escapes.is_empty() && uses.reads.is_empty())
        .then_some(stores)
}
