//! The layout that `plan` chooses for one kernel.

pub struct FrameLayout {
    /// Fixed-size symbols and their addresses.
    pub places: Vec<(usize, u64)>,
    pub bytes: u64,
    pub dynamic_alignment: Option<u64>,
}
