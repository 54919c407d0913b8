//! Hands out kernel ids, which index the tables.

use super::footprint::KernelFootprint;
use super::report::Error;
use super::table::KERNEL_ID;
use std::collections::HashSet;

/// A table has a row for every id up to the largest.
const MOST_ROWS: usize = 1 << 16;

/// The kernels that must give up their ids. One that reads its id for its own ends keeps it.
pub fn colliding(kernels: &[KernelFootprint]) -> Vec<&KernelFootprint> {
    let mut taken: HashSet<usize> =
        kernels.iter().filter(|kernel| kernel.reads_id).filter_map(KernelFootprint::id).collect();
    let collides =
        |kernel: &&KernelFootprint| kernel.id().is_some_and(|id| id >= MOST_ROWS || !taken.insert(id));
    kernels.iter().filter(|kernel| !kernel.reads_id).filter(collides).collect()
}

pub fn remove(kernel: &KernelFootprint) {
    kernel.function.value().detach(KERNEL_ID);
}

/// Gives each of the `needy` among `kernels` an id that none of the others has.
pub fn assign<'a>(
    kernels: &[KernelFootprint],
    needy: impl IntoIterator<Item = &'a KernelFootprint>,
) -> Result<(), Error> {
    let taken: HashSet<usize> = kernels.iter().filter_map(KernelFootprint::id).collect();
    let mut free = (0..).filter(|id| !taken.contains(id));
    let mut seen = HashSet::new();
    for kernel in needy {
        let id = kernel.id().or_else(|| free.next()).expect("ids do not run out");
        if id >= MOST_ROWS || !seen.insert(id) {
            return Err(Error::unusable_id(kernel, id, MOST_ROWS));
        }
        let function = kernel.function;
        function.value().attach(KERNEL_ID, &[function.module().int(32).constant(id as u64)]);
    }
    Ok(())
}
