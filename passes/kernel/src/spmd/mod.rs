//! `omp-spmd`: constructs as inline code, and sequential parts that every thread runs.

mod barriers;
mod constructs;
mod guards;
mod kinds;
mod locks;
mod scan;
mod stretches;
mod taskloops;
mod tasks;

pub use constructs::lower_constructs;
pub use guards::guard_sequential_parts;
pub use locks::replace_runtime_locks;
pub use tasks::run_tasks_at_once;
