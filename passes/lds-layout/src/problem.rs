//! What the allocator is given, and what it answers.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variable {
    /// More than zero.
    pub bytes: u64,
    pub alignment: u64,
    pub address: Address,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Address {
    /// The same in all kernels where that costs no space.
    Any,
    /// The same in all kernels at any cost.
    Common,
    Pinned(u64),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kernel {
    /// Indices of variables, each at most once.
    pub variables: Vec<usize>,
    /// Only pinned variables may lie below this address.
    pub reserved: u64,
    /// The frame has at least this size.
    pub least_bytes: u64,
    /// The frame's size is a multiple of this.
    pub end_alignment: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    /// One for each of the kernel's variables, in their order.
    pub addresses: Vec<u64>,
    pub bytes: u64,
}

/// Pins that no layout can honour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conflict {
    Misaligned { kernel: usize, variable: usize },
    Overlap { kernel: usize, variables: [usize; 2] },
}
