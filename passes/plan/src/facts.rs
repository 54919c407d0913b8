//! What is known of a kernel, as plain data. Loops, regions and the like are named by their index.
//!
//! [`Kernel`] is read before anything is rewritten. [`Copies`], [`Locals`] and [`Frame`] describe what
//! only exists once the step before has been emitted and simplified.

use ompforge_abi::{Configuration, Observes};

#[derive(Clone, Debug)]
pub struct Kernel {
    /// As clang emitted it.
    pub configuration: Configuration,
    /// Whether the block size is the one that clang picks when the program names none.
    pub has_stock_size: bool,
    pub is_optimized: bool,
    pub observes: Observes,
    /// Without a parallel region, a team needs only one thread.
    pub is_sequential: bool,
    /// The program's outermost parallel regions.
    pub regions: Vec<Region>,
    pub loops: Vec<Loop>,
    pub reductions: Vec<Reduction>,
    /// What threads carry through all their worksharing loops. `None` if they also act outside those.
    pub carried_by_threads: Option<Carried>,
    /// Whether some thread has a local that others might see.
    pub has_globalized_thread_locals: bool,
    /// Whether a region calls something that may look at the runtime's state.
    pub has_observers: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Region {
    WholeTeam,
    /// Only `num_threads` narrows it.
    Requested(Request),
    /// It has an `if` clause.
    Conditional,
}

/// The value of a `num_threads` clause.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Request {
    /// Equal for requests that are one value.
    pub identity: usize,
    pub value: Quantity,
}

/// Who knows a number, and when.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Quantity {
    Constant(i64),
    /// The kernel's arguments decide it.
    Argument,
    /// So may the launch's geometry and a thread's place in it, but no memory and no other loop.
    Geometric,
    Varying,
}

/// A worksharing loop, whichever front end wrote it.
#[derive(Clone, Debug)]
pub struct Loop {
    pub among: Among,
    pub schedule: Schedule,
    /// The number of its last iteration, counted from zero.
    pub last: Quantity,
    /// The loop among teams whose chunks this one shares out, in a combined construct.
    pub within: Option<usize>,
    /// Whether several threads may run it, and the number of them is known wherever the arguments are.
    pub has_fixed_width: bool,
    /// `None` if the loop is not in a form that can be edited.
    pub body: Option<Body>,
    /// For a `dynamic` or `guided` loop among several threads.
    pub balance: Option<Balance>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Balance {
    /// Whether an iteration holds a loop, and so may take much longer than another.
    pub may_be_uneven: bool,
    /// Whether it can start again before its region ends.
    pub repeats: bool,
    /// Whether a reduction's result could show which thread ran which iteration.
    pub reduces_inexactly: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Among {
    Teams,
    Threads,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Schedule {
    /// No `dist_schedule`, so the choice is the compiler's.
    Open,
    /// One contiguous share each.
    Blocks,
    /// Iterations in turn.
    Cyclic,
    /// Longer chunks in turn.
    Chunks,
    /// Threads ask for one chunk after another.
    Dynamic,
}

#[derive(Clone, Debug, Default)]
pub struct Body {
    /// By whoever shares the loop.
    pub carried: Carried,
    /// Whether nothing outside it happens once for each team, other than a reduction across them.
    pub is_all_that_teams_do: bool,
    pub holds_every_region: bool,
    pub instructions: usize,
    pub stores_only_to_locals: bool,
    /// By one iteration, from anything but locals.
    pub loaded_bytes: u64,
    /// In instructions, with those of callees. `None` if it needs routines that have registers of their own.
    pub weight: Option<usize>,
    /// The same without divisions and the math library.
    pub weight_without_math: Option<usize>,
    pub has_inner_loop: bool,
    /// Perhaps in one of the program's own functions.
    pub runs_a_loop: bool,
    /// If it holds an inner loop whose results one thread may combine in any order, and whose length the
    /// arguments decide: how far each of its accesses moves with that loop, and with this one.
    pub row: Option<Vec<[Stride; 2]>>,
    /// For each index of a collapsed nest, outermost first, how far the accesses move with it.
    pub strides: Vec<Vec<Stride>>,
}

/// What a thread, or a team, takes from one of its iterations to the next. With such a value a program
/// can tell which iterations go together, and in which order. Each tells more than the one before.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Carried {
    /// Plain updates of a reduction aside, whose total is the same however they are grouped.
    #[default]
    Nothing,
    /// In a variable that starts undefined. Only a program that knows its chunks' bounds can use that.
    Leftovers,
    /// A reduction's private copy that the program reads or assigns, or updates outside the loop.
    PartialResults,
    /// In a variable that has a value before the first iteration.
    State,
}

/// How far a value moves when an index goes up by one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stride {
    Exactly(i64),
    /// A multiple of something like a row's length.
    Rows,
    Unknown,
}

#[derive(Clone, Debug)]
pub struct Reduction {
    pub across_teams: bool,
    pub items: Vec<Item>,
}

/// One variable or array section in a reduction clause.
#[derive(Clone, Copy, Debug)]
pub struct Item {
    /// `None` if the length is known only at run time.
    pub bytes: Option<u64>,
    /// `None` for a scalar or a structure.
    pub element_bytes: Option<u64>,
    /// Whether the front end did not know its length, even if it is known now.
    pub has_computed_length: bool,
}

/// The private copies of the reductions among several threads.
#[derive(Clone, Debug, Default)]
pub struct Copies {
    pub reductions: Vec<Reduction>,
    /// Threads' copies come before teams'.
    pub arrays: Vec<Array>,
    pub totals: Option<Totals>,
    /// Whether the program, or an unknown callee, may use dynamic shared memory.
    pub may_use_dynamic_memory: bool,
}

/// A long item that is combined element by element.
#[derive(Clone, Copy, Debug)]
pub struct Array {
    pub reduction: usize,
    pub item: usize,
    pub element_bytes: u64,
    /// The array that it is folded into, unless that is the original.
    pub folds_into: Option<usize>,
    /// Whether the kernel also reads what it is folded into, as an initializer does through `omp_orig`.
    pub outer_is_read: bool,
    /// `None` if the program does anything but update it with the reduction's built-in operator.
    pub updates: Option<Updates>,
    /// Whether it starts as constants once in each team, and nothing in the kernel shows when it is folded.
    pub stands_alone: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Updates {
    /// Whether their order shows in the result's last bits.
    pub round: bool,
    /// Whether threads synchronize before the end, so that one may count on the outer copy being unchanged.
    pub synchronize: bool,
}

/// The parameters that only the kernel's last reduction touches, to add in its total.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Totals {
    pub reduction: usize,
    /// Whether that reduction lies in a loop.
    pub repeats: bool,
    /// As bits.
    pub parameters: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Locals {
    pub all: Vec<Local>,
    pub reaches_recursion: bool,
    pub stack_takes_variable_lengths: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Local {
    /// `None` if only the launch knows.
    pub bytes: Option<u64>,
    /// Whether a sequential part declares it.
    pub is_teams: bool,
    /// Whether every thread could keep an equal copy, because only sequential parts write it.
    pub is_replicable: bool,
    /// Whether stock clang takes it off the stack.
    pub is_globalized: bool,
    pub has_atomics: bool,
    /// Whether its address gets away, and whether another thread can then use it.
    pub escapes: bool,
    pub is_shown_to_others: bool,
    /// The first and the last step of the kernel that touch it. Control never passes to an earlier step,
    /// and a barrier lies between an access in one step and a write in a later one.
    pub lifetime: Option<(usize, usize)>,
}

/// The memory that a team needs beside its threads' stacks.
#[derive(Clone, Debug, Default)]
pub struct Frame {
    pub slots: Vec<Slot>,
    /// The program's own variables in shared memory.
    pub declared_bytes: u64,
    pub uses_dynamic_memory: bool,
    /// Outside all regions.
    pub sequential_instructions: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct Slot {
    pub home: Home,
    /// `None` if only the launch knows.
    pub bytes: Option<u64>,
    pub alignment: u32,
    pub owner: Owner,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Home {
    /// Must be in shared memory.
    Shared,
    /// The same, and of no use to a team that is one warp.
    BetweenWarps,
    /// Shared memory if it fits.
    Either,
    /// Device memory that libomptarget allocates and frees for the launch.
    Scratch,
}

/// Who has a part of its own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Owner {
    Thread,
    Team,
    /// Only in scratch memory.
    Launch,
}

/// Branches and loops of a sequential part that hold nothing that every thread must do.
#[derive(Clone, Copy, Debug)]
pub struct Stretch {
    /// The guards that its effects would need one by one.
    pub guards: usize,
    /// Of the values that later code needs and cannot compute again.
    pub broadcast_bytes: u64,
    /// Whether one of those may differ between threads, as an address on the stack does.
    pub broadcasts_own_values: bool,
}

impl Kernel {
    /// The loops whose shares are fixed before they start.
    pub fn static_loops(&self) -> impl Iterator<Item = (usize, &Loop)> {
        self.loops.iter().enumerate().filter(|(_, each)| each.schedule != Schedule::Dynamic)
    }

    pub fn is_generic(&self) -> bool {
        self.configuration.is_generic()
    }
}

impl Region {
    pub fn request(self) -> Option<Request> {
        if let Region::Requested(request) = self { Some(request) } else { None }
    }
}

impl Quantity {
    pub fn constant(self) -> Option<i64> {
        if let Quantity::Constant(number) = self { Some(number) } else { None }
    }

    /// Whether it is the same in every thread and team, and can be computed when the kernel starts.
    pub fn is_uniform(self) -> bool {
        matches!(self, Quantity::Constant(_) | Quantity::Argument)
    }
}

impl Slot {
    pub fn shared(bytes: u64) -> Slot {
        Slot { home: Home::Shared, bytes: Some(bytes), alignment: 8, owner: Owner::Team }
    }

    /// The space that a team takes, if it is constant.
    pub fn team_bytes(&self, threads: u32) -> Option<u64> {
        let one = self.bytes?.next_multiple_of(self.alignment.into());
        Some(if self.owner == Owner::Thread { one.saturating_mul(threads.into()) } else { one })
    }
}

impl Stride {
    pub fn plus(self, other: Stride) -> Stride {
        use Stride::*;
        match (self, other) {
            (Exactly(left), Exactly(right)) => left.checked_add(right).map_or(Unknown, Exactly),
            (Unknown, _) | (_, Unknown) => Unknown,
            _ => Rows,
        }
    }

    /// `factor` is `None` if it is not constant.
    pub fn times(self, factor: Option<i64>) -> Stride {
        use Stride::*;
        match (self, factor) {
            (Exactly(0) | Unknown, _) => self,
            (Exactly(stride), Some(factor)) => stride.checked_mul(factor).map_or(Unknown, Exactly),
            _ => Rows,
        }
    }
}

/// A kernel that LLVM has optimized.
#[derive(Clone, Copy, Debug)]
pub struct Optimized {
    /// The most that hold a value at once, if some load's address depends on what it loaded before.
    pub live_registers_in_search: Option<u32>,
}
