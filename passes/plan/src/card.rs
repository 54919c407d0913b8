//! Every number that the passes are tuned by. None of them decides what is legal.
//!
//! The limits follow the architecture's data sheet. The rest was measured on sm_90, and stands for any large GPU.

use ompforge_abi::{Architecture, Grid, Vendor};

#[derive(Clone, Debug)]
pub struct Card {
    pub warp_size: u32,
    /// Of its commonest model. On NVIDIA, launches ask the one that they run on.
    pub processors: u32,
    pub threads_per_processor: u32,
    pub registers_per_processor: u32,
    pub most_registers: u32,
    /// The most that a kernel may declare.
    pub shared_bytes: u64,
    pub inlining: InliningTuning,
    pub loops: LoopTuning,
    pub launch: LaunchTuning,
    pub teams: TeamTuning,
    pub reductions: ReductionTuning,
    pub memory: MemoryTuning,
}

#[derive(Clone, Debug)]
pub struct InliningTuning {
    /// In instructions. Past the first limit only what must be is inlined; past the second the kernel stays.
    pub optional_growth: usize,
    pub most_growth: usize,
    /// More direct calls would cost more than the indirect one.
    pub most_targets: usize,
    /// How deep the targets of pointers are followed if they call through pointers again.
    pub most_pointer_depth: usize,
}

#[derive(Clone, Debug)]
pub struct LoopTuning {
    /// In instructions before optimization: only memory limits the speed of such a body.
    pub light_weight: usize,
    /// So many iterations of a light body, or of any other with no loop, take about as long as waking a thread.
    pub brief_light_iterations: u32,
    pub brief_iterations: u32,
    /// In instructions: such a body has too few loads in flight unless iterations overlap.
    pub small_body: usize,
    /// For a short loop that fills an array. More would cost registers, and leave more iterations over.
    pub short_unrolling: u32,
    /// What a thread loads before it uses any of it, in at most so many iterations of so many instructions in all.
    pub bytes_in_flight: u64,
    pub most_iterations_in_flight: u32,
    pub most_interleaved_instructions: usize,
    /// A shorter row would not pay for a warp's shuffles, and for its idle lanes after the row.
    pub shortest_shared_row: u32,
    /// Neighbouring threads this close together share most of their memory transactions.
    pub near_bytes: u64,
    /// Threads that update a variable this small get in each other's way.
    pub contended_bytes: u64,
    /// A new order must mend this many scattered accesses for each that it leaves.
    pub mended_for_each_scattered: usize,
}

#[derive(Clone, Debug)]
pub struct LaunchTuning {
    pub block_size: u32,
    /// Threads get more than one iteration that is not light only beyond so many full loads of the card, since fewer
    /// of them run at once and the last round is seldom full.
    pub heavy_rounds: u32,
    /// Iterations for each thread if they hold no loop. They share its set-up, and start their loads together.
    pub short_iterations: u32,
    /// A light body that loads more does not fit the fewest registers.
    pub light_loaded_bytes: u64,
    /// The most full loads for iterations with an inner loop. That may turn out short, and then further teams only
    /// repeat the set-up.
    pub rounds_with_loops: u32,
    /// If warps share rows. Short rows leave most teams nothing to do.
    pub most_teams_of_rows: u32,
    /// For a kernel that searches: with up to so many live registers, this limit, or none for zero. A few spills cost
    /// less than the threads that they make room for.
    pub search_registers: [(u32, u32); 3],
    /// For a light loop with a reduction across teams.
    pub most_light_teams: u32,
    /// For a loop whose threads act as teams: small blocks, since a short loop uses one thread of each.
    pub threads_as_teams: Grid,
    /// The threads that keep a processor's loads in flight.
    pub busy_threads: u32,
    /// The fewest registers that keep a light loop's loads in flight, and the same if it is unrolled.
    pub light_registers: u32,
    pub unrolled_registers: u32,
    /// The same if iterations overlap, or beside a reduction of more than a light record, up to this size.
    pub heavy_record_registers: u32,
    pub heavy_record_bytes: u64,
    /// With this much in registers for a reduction, a thread still fits the largest block.
    pub light_record_bytes: u64,
    /// Threads are counted in steps that suit every block size.
    pub thread_step: u32,
}

/// For kernels whose parallel regions stand apart from any `distribute` loop.
#[derive(Clone, Debug)]
pub struct TeamTuning {
    /// Longer inner loops keep a whole block busy, and its data stays in the cache between them.
    pub short_loop: u32,
    /// The same for a lone loop with no reduction, which has no barriers to save.
    pub short_lone_loop: u32,
    /// Fewer teams of one warp would leave the GPU partly idle.
    pub fewest_warp_teams: u32,
    /// With this many, a warp each is enough however long their loops turn out.
    pub warp_teams_that_fill: u32,
    /// Iterations for each team of one warp, and the blocks beyond which starting them is the larger cost.
    pub warp_team_iterations: u32,
    pub warp_team_blocks: u32,
    /// Teams of one warp are worthwhile only while a block of them leaves room for others.
    pub warp_teams_shared_bytes: u64,
    /// In the widest team, every warp has a place in shared memory for each reduction.
    pub all_records_bytes: u64,
    /// One guard around a stretch replaces at least so many, for at most so much shared memory.
    pub fewest_merged_guards: usize,
    pub most_broadcast_bytes: u64,
    /// A version for a constant team size doubles the time to build sequential code, which gains nothing by it.
    pub most_duplicated_instructions: usize,
}

#[derive(Clone, Debug)]
pub struct ReductionTuning {
    /// A longer array would not stay in registers.
    pub short_array_bytes: u64,
    pub most_record_bytes: u64,
    /// For the teams' deposits.
    pub fewest_places: u64,
    pub most_places: u64,
    /// Several full loads of the GPU, so that the last, partial one costs little.
    pub depositing_teams: u32,
    /// Every team merges its whole copy of an array, so more than fill the GPU only add atomics.
    pub merging_teams: u32,
    /// Each team that takes its turn adds to the time.
    pub teams_in_turn: u32,
    /// Helpers share out an array's elements, so a shorter one would keep few of them busy.
    pub fewest_helped_elements: u64,
    /// On either side of the teams. So many move memory about as fast as it goes.
    pub most_helpers: u32,
    /// Shared memory for all of a kernel's team copies, and for one whose length is not constant.
    pub team_copies_bytes: u64,
    pub unknown_length_bytes: u64,
    /// Each run of updates to one element takes registers. Further updates share the last one.
    pub most_runs: usize,
    /// In a mailbox each element costs a trip across the bus, and about a dozen cost as much as two copies.
    pub most_mailed_elements: u64,
}

#[derive(Clone, Debug)]
pub struct MemoryTuning {
    /// A larger team variable costs more to copy for every thread than to share.
    pub largest_replica: u64,
    /// A second version of a kernel may have a stack of its own. The math library's slow paths fit this.
    pub duplicated_stack_bytes: u64,
    /// Sharing less than this between variables is not worth the lost alias information.
    pub smallest_overlay: u64,
    /// Shared memory that the runtime takes for itself where it stays.
    pub runtime_shared_bytes: u64,
    /// Beside dynamic shared memory of unknown size, a kernel takes no more than the stock runtime would.
    pub beside_dynamic_bytes: u64,
    pub most_scratch_bytes: u64,
    /// Enough to fill the GPU.
    pub most_scratch_teams: u64,
    /// What `omp_alloc` sets aside for a size that is not constant: in a team, and in a thread.
    pub team_allocation_bytes: u64,
    pub thread_allocation_bytes: u64,
    /// A larger constant size goes to the heap.
    pub most_allocation_bytes: u64,
    /// The values of as many iterations of a scan as fit this are combined at a time.
    pub scan_tile_bytes: u64,

    // A GPU reserves the largest stack for every thread that it can run. These bound what the stack takes
    // of the locals that stock clang keeps on the device heap.
    /// One variable of a team that has one thread.
    pub team_variable_stack_bytes: u64,
    /// A kernel's locals whose addresses get away.
    pub escaping_stack_bytes: u64,
    /// All of them. LLVM's `openmp-opt` returns the others to the stack too. AMD allows twice this.
    pub kernel_stack_bytes: u64,
    /// One function's, since those of its callers and callees come on top.
    pub function_stack_bytes: u64,
    /// A recursive function's. NVIDIA gives a recursion 1 KiB in all, and AMD 16.
    pub recursive_stack_bytes: u64,
}

const NVIDIA: Card = Card {
    warp_size: 32,
    processors: 128,
    threads_per_processor: 2048,
    registers_per_processor: 64 << 10,
    most_registers: 255,
    shared_bytes: 48 << 10,
    inlining: InliningTuning {
        optional_growth: 20_000,
        most_growth: 200_000,
        most_targets: 32,
        most_pointer_depth: 2,
    },
    loops: LoopTuning {
        light_weight: 100,
        brief_light_iterations: 1 << 23,
        brief_iterations: 1 << 22,
        small_body: 40,
        short_unrolling: 4,
        bytes_in_flight: 64,
        most_iterations_in_flight: 4,
        most_interleaved_instructions: 240,
        shortest_shared_row: 120,
        near_bytes: 32,
        contended_bytes: 4096,
        mended_for_each_scattered: 3,
    },
    launch: LaunchTuning {
        block_size: 256,
        heavy_rounds: 4,
        short_iterations: 4,
        light_loaded_bytes: 64,
        rounds_with_loops: 8,
        most_teams_of_rows: 4096,
        search_registers: [(40, 0), (72, 48), (96, 64)],
        most_light_teams: 2048,
        threads_as_teams: Grid { threads: 128, iterations_per_team: 1, most_teams: 4096 },
        busy_threads: 1024,
        light_registers: 32,
        unrolled_registers: 40,
        heavy_record_registers: 64,
        heavy_record_bytes: 64,
        light_record_bytes: 32,
        thread_step: 512,
    },
    teams: TeamTuning {
        short_loop: 1024,
        short_lone_loop: 256,
        fewest_warp_teams: 1024,
        warp_teams_that_fill: 8192,
        warp_team_iterations: 4,
        warp_team_blocks: 16384,
        warp_teams_shared_bytes: 20 << 10,
        all_records_bytes: 128,
        fewest_merged_guards: 4,
        most_broadcast_bytes: 64,
        most_duplicated_instructions: 4000,
    },
    reductions: ReductionTuning {
        short_array_bytes: 256,
        most_record_bytes: 4096,
        fewest_places: 32,
        most_places: 1024,
        depositing_teams: 4096,
        merging_teams: 1024,
        teams_in_turn: 256,
        fewest_helped_elements: 4096,
        most_helpers: 512,
        team_copies_bytes: 32 << 10,
        unknown_length_bytes: 16 << 10,
        most_runs: 4,
        most_mailed_elements: 8,
    },
    memory: MemoryTuning {
        largest_replica: 256,
        duplicated_stack_bytes: 1024,
        smallest_overlay: 256,
        runtime_shared_bytes: 4096,
        beside_dynamic_bytes: 1024,
        most_scratch_bytes: 256 << 20,
        most_scratch_teams: 1024,
        team_allocation_bytes: 16 << 10,
        thread_allocation_bytes: 256,
        most_allocation_bytes: 1 << 20,
        // Eight words for each thread of the largest team, which it loads four at a time.
        scan_tile_bytes: 32 << 10,
        team_variable_stack_bytes: 4096,
        escaping_stack_bytes: 16 << 10,
        kernel_stack_bytes: 64 << 10,
        function_stack_bytes: 4 << 10,
        recursive_stack_bytes: 32,
    },
};

const AMD: Card = Card {
    shared_bytes: 64 << 10,
    memory: MemoryTuning { recursive_stack_bytes: 512, ..NVIDIA.memory },
    ..NVIDIA
};

const CDNA: Card = Card { registers_per_processor: 128 << 10, ..AMD };

impl Card {
    pub fn of(architecture: &Architecture) -> Card {
        let card = match (architecture.vendor, architecture.processor.as_str()) {
            (Vendor::Nvidia, "sm_75") => Card { threads_per_processor: 1024, ..NVIDIA },
            (Vendor::Nvidia, "sm_86" | "sm_87" | "sm_89" | "sm_120" | "sm_120a" | "sm_121") => {
                Card { threads_per_processor: 1536, ..NVIDIA }
            }
            (Vendor::Nvidia, "sm_80") => NVIDIA.with_processors(108),
            (Vendor::Nvidia, "sm_90" | "sm_90a") => NVIDIA.with_processors(132),
            (Vendor::Nvidia, _) => NVIDIA,
            (Vendor::Amd, "gfx90a") => CDNA.with_processors(104),
            (Vendor::Amd, "gfx942") => CDNA.with_processors(304),
            (Vendor::Amd, _) => AMD,
        };
        Card { warp_size: architecture.warp_size, ..card }
    }

    /// The thresholds that stand for a full GPU stay powers of two, as programs' sizes tend to be.
    fn with_processors(mut self, processors: u32) -> Card {
        let nearest_power = 1 << (processors + processors / 2).ilog2();
        for number in [&mut self.teams.fewest_warp_teams, &mut self.teams.warp_teams_that_fill] {
            *number = *number / self.processors * nearest_power;
        }
        Card { processors, ..self }
    }

    /// The most for each thread with which a team of this size runs. They are handed out in eights, to whole warps.
    pub fn registers_for_team(&self, threads: u32) -> u32 {
        (self.registers_per_processor / threads.next_multiple_of(4 * self.warp_size) / 8 * 8)
            .min(self.most_registers)
    }

    /// How many threads with so many registers a processor runs at once.
    pub fn threads_with_registers(&self, registers: u32) -> u32 {
        let step = self.launch.thread_step;
        self.threads_per_processor.min(self.registers_per_processor / registers / step * step)
    }
}
