//! The descriptor that clang fills in for an explicit task, and the flags that go with it.

/// Where a descriptor holds what, in bytes. The task's private variables follow.
pub mod offset {
    /// The address of a block with the shared variables' addresses.
    pub const SHAREDS: u64 = 0;
    /// The stock runtime's copy of the task's entry point, which clang's code never touches.
    pub const ROUTINE: u64 = 8;
    /// The part at which an untied task goes on.
    pub const PART: u64 = 16;
    pub const DESTRUCTOR: u64 = 24;
    /// Of no use once the task has started.
    pub const PRIORITY: u64 = 32;

    // Only a taskloop has these.
    pub const FIRST: u64 = 40;
    pub const LAST: u64 = 48;
    pub const IS_LAST: u64 = 64;
    pub const REDUCTIONS: u64 = 72;
}

pub const HEADER_BYTES: u64 = 40;
pub const LOOP_HEADER_BYTES: u64 = 80;

pub const TIED: i64 = 1;
pub const FINAL: i64 = 2;

/// The parameters of the function that holds a task's statements.
pub mod parameter {
    pub const PRIVATES: usize = 2;
    /// A function that gives the private variables' addresses.
    pub const PRIVATES_MAP: usize = 3;
    pub const DESCRIPTOR: usize = 4;
    pub const FIRST: usize = 5;
    pub const REDUCTIONS: usize = 9;
}

/// The record of one item of a task reduction.
pub mod reduced {
    pub const ORIGINAL: u64 = 0;
    pub const SIZE: u64 = 16;
    pub const INITIALIZER: u64 = 24;
    pub const FINALIZER: u64 = 32;
    pub const COMBINER: u64 = 40;
    pub const BYTES: u64 = 56;
}

/// What a taskloop's clauses say of its tasks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Grain {
    Open,
    /// At least so many iterations each, and fewer than twice that.
    Size,
    StrictSize,
    Tasks,
}

impl Grain {
    pub fn of(schedule: i64, is_strict: bool) -> Option<Grain> {
        let size = if is_strict { Grain::StrictSize } else { Grain::Size };
        [Grain::Open, size, Grain::Tasks].get(usize::try_from(schedule).ok()?).copied()
    }
}
