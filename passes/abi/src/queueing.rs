//! What lets the host queue a kernel, and how the kernel that was linked proves to be that one.
//!
//! As it starts, such a kernel stores its *mark* in pinned memory. The host queues a kernel only once it has seen
//! the mark, which no other copy of it stores. After a fault, the last mark names the kernel.
//!
//! A kernel with a version for arrays that lie apart also stores which parameters those are. The host flips a bit of
//! the launch record's address if each of them that is written lies in another allocation than all the others.

use crate::symbol::after_first_number;
use std::hash::{DefaultHasher, Hash, Hasher};

/// In constant memory. It holds the address at which marks are stored, or null.
pub const RUNNING_VARIABLE: &str = "ompforge_running";
/// Added to its mark by a kernel that waits for the one before it by itself.
pub const MARK_OF_DEPENDENT: u32 = 1;
/// Where those parameters follow the mark, as bits.
pub const SEPARATE_OFFSET: u64 = 8;
pub const SEPARATE_BIT: u64 = 1;
/// From this size on, the host says when it touches what stays on the device between regions.
pub const SMALLEST_WATCHED: u64 = 1024;
pub const MOST_REGION_PARAMETERS: usize = 63;

/// A kernel that touches nothing but memory, and waits for nobody outside it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Queueable {
    /// The region's parameters that it uses as pointers, as bits.
    pub pointers: u64,
    /// Those through which it may write.
    pub written: u64,
    /// Whether it also follows pointers that it loads or computes.
    pub chases: bool,
    /// A launch of up to this many iterations takes about as long as waking a helper thread.
    pub brief_iterations: u32,
}

impl Queueable {
    /// Never zero. A copy of the kernel that reaches other memory has another mark.
    pub fn mark(self, kernel: &str) -> u32 {
        let mut hasher = DefaultHasher::new();
        (after_first_number(kernel), self.pointers, self.written, self.chases).hash(&mut hasher);
        (hasher.finish() as u32 & !MARK_OF_DEPENDENT).max(2)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mark_survives_respelling_and_tells_copies_apart() {
        let plain = Queueable { pointers: 5, written: 1, chases: false, brief_iterations: 0 };
        let mark = plain.mark("__omp_offloading_fe00_9a_f_l12");
        assert_eq!(mark & MARK_OF_DEPENDENT, 0);
        assert_eq!(mark, plain.mark("__omp_offloading_gHiJ_9a_f_l12"));
        assert_ne!(mark, plain.mark("__omp_offloading_fe00_9a_f_l13"));
        assert_ne!(mark, Queueable { chases: true, ..plain }.mark("__omp_offloading_fe00_9a_f_l12"));
    }
}
