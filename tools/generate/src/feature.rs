//! The constructs that have a name on the command line.

/// Constructs that can be asked for, or left out to look past a known fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Feature {
    ArrayReduction,
    /// An array section whose length is a run-time value, which stock clang cannot compile
    RuntimeLength,
    UserReduction,
    /// A user-defined reduction whose initializer reads omp_orig
    OmpOrig,
    NestedParallel,
    /// The dynamic, guided, runtime and auto schedules
    DynamicSchedule,
    FunctionPointer,
    /// A function that is weak or in another file, whose body the optimizer may not trust
    OpaqueCall,
    OtherFile,
    /// A function of the program's own that is named like a library's
    LibraryName,
    /// Many conditional statements in a row, outside any parallel region
    Stretch,
    Critical,
    IfClause,
    /// A deferred target task
    TargetNowait,
    /// State that a thread or a team carries from one iteration to the next
    CarriedState,
    /// Teams or threads that count themselves
    Counting,
    /// OMP_NUM_TEAMS and OMP_TEAMS_THREAD_LIMIT
    Environment,
    /// A loop whose end lies before its start
    NegativeLength,
    /// A collapsed nest whose inner bounds depend on the outer counter
    Triangle,
    /// An omp_lock_t that one thread takes
    Lock,
    /// An omp_lock_t that threads compete for
    ContendedLock,
    SpinLock,
    /// malloc and free
    Heap,
    Recursion,
    /// Recursion outside a parallel region
    SequentialRecursion,
    LargeLocal,
    /// Stock clang cannot compile one for NVIDIA
    VariableLengthArray,
    Subnormal,
    /// A reduction into a `declare target` variable
    DeviceVariable,
    /// A reduction on a structure that holds a pointer to mapped data
    AttachedPointer,
    /// A build with the host's copy of each kernel
    HostFallback,
    /// A loop of small kernels on data that stays on the device, with host code between them
    TimeSteps,
    /// Memory that a kernel writes and the host reads with no copy
    PinnedMemory,
    /// A loop of regions that map their own arrays, with host code and data constructs between them
    DataClauses,
    /// Explicit tasks, with taskwait and taskgroup
    Task,
    UntiedTask,
    FinalTask,
    Taskloop,
    /// cancel and cancellation point
    Cancel,
    Scan,
    /// A dynamic or guided loop whose iterations differ in length
    UnevenLoop,
    /// omp_alloc and omp_free
    Allocator,
    SetNumThreads,
    /// Fortran: a kernel's own variable that an iteration writes and the code after the loop reads
    ReadAfterLoop,
    /// Fortran: mapped pointers that trade places between kernels
    SwappedPointers,
}
