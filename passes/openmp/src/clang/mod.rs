//! The forms in which clang writes each construct.

mod element_loop;
mod fork;
mod fused_schedule;
mod lists;
mod loops;
mod reduction;
mod scan;
mod simd_if;
mod spare_copies;
mod task;

pub use element_loop::ElementLoop;
pub use fork::Fork;
pub(crate) use fused_schedule::separate_fused_loops;
pub(crate) use loops::{note_if_as_emitted, read_loops};
pub use reduction::{Item, Reduction, combiner_of};
pub(crate) use reduction::{enclose_in_region, is_enclosure};
pub use scan::protect_scans;
pub(crate) use scan::tile_scans;
pub(crate) use simd_if::keep_scalar_versions;
pub(crate) use spare_copies::reduce_items_in_place;
pub use task::{Task, Taskloop};
