//! How the supported versions of LLVM differ, by name. Their records are in [`Abi`](crate::Abi).
//!
//! No other Rust code compares a version's number.

/// What one version's compiler, driver and runtimes do.
#[derive(Clone, Copy, Debug)]
pub struct Capabilities {
    // LLVM
    /// The version of the record that a pass plugin describes itself by.
    pub plugin_interface: u32,
    /// NVIDIA's launch bounds are metadata, which the back end reads early and remembers by address.
    pub annotates_launch_bounds: bool,
    /// NVIDIA's barrier is `llvm.nvvm.barrier0`.
    pub has_unnumbered_barrier: bool,
    /// AMD's back end raises the alignment of shared variables that have an address already.
    pub realigns_placed_lds: bool,
    /// Bitcode for link-time optimization holds a hash of each symbol's name.
    pub stores_name_hashes: bool,

    // Clang
    /// A reduction's helpers get source positions of another function, which is invalid once they are inlined.
    pub misplaces_source_lines: bool,
    /// `-fpass-plugin` loads the library in time for its hook in the front end.
    pub loads_pass_plugins_early: bool,
    /// `clang-linker-wrapper` optimizes device code itself. Later ones leave that to each GPU's linker.
    pub wrapper_optimizes: bool,
    /// The device runtimes lie beside libomptarget, with one archive for all GPUs, not in a folder for each triple.
    pub has_one_device_archive: bool,

    // The device runtime
    /// It defines `omp_alloc` and `omp_free`.
    pub has_device_allocators: bool,

    // libomptarget
    /// It lets a block have more than the usual shared memory on NVIDIA, if the dynamic part alone reaches that.
    pub extends_shared_memory: bool,
    /// It launches through `cuLaunchKernelEx`, with a pointer to each parameter.
    pub launches_with_configuration: bool,
    /// Its CPU device calls a kernel with one argument, which is such a list of pointers.
    pub calls_cpu_kernels_with_list: bool,
}

impl Capabilities {
    pub const fn of(llvm: u32) -> Capabilities {
        Capabilities {
            plugin_interface: if llvm >= 22 { 2 } else { 1 },
            annotates_launch_bounds: llvm <= 20,
            has_unnumbered_barrier: llvm <= 20,
            realigns_placed_lds: llvm <= 21,
            stores_name_hashes: llvm >= 23,
            misplaces_source_lines: llvm == 21,
            loads_pass_plugins_early: llvm >= 22,
            wrapper_optimizes: llvm <= 19,
            has_one_device_archive: llvm <= 20,
            has_device_allocators: llvm >= 20,
            extends_shared_memory: llvm == 22,
            launches_with_configuration: llvm >= 23,
            calls_cpu_kernels_with_list: llvm >= 23,
        }
    }
}
