//! Assigns addresses to variables in the frames of the kernels that reach them.
//!
//! Each kernel is first packed alone, which sets its budget. Then variables that several kernels
//! reach are moved to one common address wherever every kernel stays within its budget.

mod pack;
mod problem;
mod share;
mod space;

pub use problem::{Address, Conflict, Frame, Kernel, Variable};

/// One frame for each kernel. The same input gives the same frames.
pub fn allocate(variables: &[Variable], kernels: &[Kernel]) -> Result<Vec<Frame>, Conflict> {
    for (index, kernel) in kernels.iter().enumerate() {
        check_pins(variables, kernel, index)?;
    }
    Ok(share::frames(variables, kernels))
}

fn check_pins(variables: &[Variable], reaching: &Kernel, kernel: usize) -> Result<(), Conflict> {
    let pin = |&variable: &usize| match variables[variable].address {
        Address::Pinned(address) => Some((address, variable)),
        _ => None,
    };
    let mut pins: Vec<_> = reaching.variables.iter().filter_map(pin).collect();
    pins.sort_unstable();
    if let Some(&(_, variable)) = pins.iter().find(|&&(at, each)| at % variables[each].alignment != 0) {
        return Err(Conflict::Misaligned { kernel, variable });
    }
    match pins.windows(2).find(|pair| pair[0].0 + variables[pair[0].1].bytes > pair[1].0) {
        Some(pair) => Err(Conflict::Overlap { kernel, variables: [pair[0].1, pair[1].1] }),
        None => Ok(()),
    }
}
