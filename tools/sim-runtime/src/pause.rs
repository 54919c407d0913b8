//! What a thread asks of the scheduler.

/// Why a thread hands control back to the scheduler.
#[derive(Clone, Copy)]
pub enum Pause {
    /// Its share of memory accesses is used up.
    Preempted,
    /// It waits, in a loop, for another thread to write something.
    Spinning,
    Exited,
    /// It waits for the lanes in `members` to ask for the same operation.
    Sync {
        members: u64,
        operation: Operation,
        value: u64,
    },
    /// It waits for the lanes that reach the same place in lockstep.
    Meet {
        operation: Operation,
        value: u64,
    },
    /// It waits for `threads` threads, or for the whole block. The answer counts the true `vote`s.
    Barrier {
        id: u32,
        threads: Option<u32>,
        vote: bool,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Operation {
    Wait,
    /// Waits, and takes part in ordering memory.
    WarpBarrier,
    /// Answers with that lane's value.
    Shuffle {
        source: u32,
    },
    /// Answers with the lowest lane's value.
    First,
    /// Answers with the lanes whose value is not zero.
    Ballot,
    /// Answers with the lanes that have the same value.
    Match,
    /// AMD's barrier, at which the active lanes stand for their whole wave.
    BlockBarrier,
}
