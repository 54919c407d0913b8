//! States the allocator's problem and judges its answer. Nothing here edits the module.

use super::footprint::KernelFootprint;
use super::frame::FrameLayout;
use super::inventory::Inventory;
use super::report::Error;
use super::symbol::Symbol;
use ompforge_lds_layout::{self as layout, Address, Conflict, Variable};
use std::collections::HashSet;

/// Keeps sums of absurd sizes from overflowing.
const MOST_BYTES: u64 = 1 << 40;

pub struct Plan {
    /// One for each kernel.
    pub frames: Vec<FrameLayout>,
    /// One for each symbol.
    pub alignments: Vec<u64>,
}

/// Aligns variables for wide accesses, unless the padding makes a kernel too large.
pub fn plan(inventory: &Inventory) -> Result<Plan, Error> {
    let widened = |symbol: &Symbol| if symbol.pinned { symbol.alignment } else { symbol.wide_alignment() };
    let mut alignments: Vec<u64> = inventory.symbols.iter().map(widened).collect();
    loop {
        let frames = allocate(inventory, &alignments)?;
        let faults = inventory.kernels.iter().zip(&frames).filter_map(|(kernel, frame)| {
            check_size(inventory, kernel, frame).err().map(|error| (frame, error))
        });
        let (mut narrowed, mut first_error) = (false, None);
        for (frame, error) in faults {
            for &(index, _) in &frame.places {
                let declared = inventory.symbols[index].alignment;
                narrowed |= std::mem::replace(&mut alignments[index], declared) != declared;
            }
            first_error.get_or_insert(error);
        }
        match first_error {
            None => return Ok(Plan { frames, alignments }),
            Some(error) if !narrowed => return Err(error),
            Some(_) => {}
        }
    }
}

fn check_size(inventory: &Inventory, kernel: &KernelFootprint, frame: &FrameLayout) -> Result<(), Error> {
    if let Some(pin) =
        dynamic_pins(inventory, &inventory.reached(kernel)).find(|pin| pin.address != Some(frame.bytes))
    {
        return Err(Error::dynamic_pin(inventory, kernel, frame, pin));
    }
    if frame.bytes > kernel.limit() { Err(Error::too_large(inventory, kernel, frame)) } else { Ok(()) }
}

fn dynamic_pins<'a>(inventory: &'a Inventory, reached: &[usize]) -> impl Iterator<Item = &'a Symbol> {
    reached
        .iter()
        .map(|&index| &inventory.symbols[index])
        .filter(|symbol| symbol.is_dynamic() && symbol.pinned)
}

fn allocate(inventory: &Inventory, alignments: &[u64]) -> Result<Vec<FrameLayout>, Error> {
    let mut problem = Problem::new(inventory, alignments);
    let kernels: Vec<_> = inventory.kernels.iter().map(|kernel| problem.state(kernel)).collect();
    let symbol = |variable: usize| &inventory.symbols[problem.symbol_of[variable]];
    let stated: Vec<_> = kernels.iter().map(|(stated, _)| stated.clone()).collect();
    let frames = layout::allocate(&problem.variables, &stated).map_err(|conflict| match conflict {
        Conflict::Misaligned { kernel, variable } => {
            Error::misaligned(&inventory.kernels[kernel], symbol(variable))
        }
        Conflict::Overlap { kernel, variables } => {
            Error::overlap(&inventory.kernels[kernel], variables.map(symbol))
        }
    })?;
    let frame = |((stated, dynamic_alignment), frame): ((layout::Kernel, _), layout::Frame)| {
        let symbols = stated.variables.iter().map(|&variable| problem.symbol_of[variable]);
        FrameLayout { places: symbols.zip(frame.addresses).collect(), bytes: frame.bytes, dynamic_alignment }
    };
    Ok(kernels.into_iter().zip(frames).map(frame).collect())
}

/// The first variables are the symbols. A kernel that uses a symbol only in its own body can have it
/// anywhere, so it gets a further variable for that if the first is taken.
struct Problem<'a> {
    inventory: &'a Inventory,
    variables: Vec<Variable>,
    symbol_of: Vec<usize>,
    taken: Vec<bool>,
}

impl<'a> Problem<'a> {
    fn new(inventory: &'a Inventory, alignments: &[u64]) -> Self {
        let holders = inventory.uses.nodes.iter().filter(|node| node.function.is_none());
        let mut in_constants: HashSet<usize> = holders.flat_map(|node| &node.symbols).copied().collect();
        in_constants
            .extend(inventory.kernels.iter().flat_map(|kernel| inventory.looked_up(kernel)).flatten());
        let variable = |(index, symbol): (usize, &Symbol)| Variable {
            bytes: symbol.bytes.min(MOST_BYTES),
            alignment: alignments[index],
            address: match symbol.address {
                Some(pin) => Address::Pinned(pin),
                None if in_constants.contains(&index) => Address::Common,
                None => Address::Any,
            },
        };
        let variables: Vec<_> = inventory.symbols.iter().enumerate().map(variable).collect();
        let mut taken = vec![false; variables.len()];
        inventory.kernels.iter().flat_map(|kernel| &kernel.called).for_each(|&symbol| taken[symbol] = true);
        Problem { inventory, symbol_of: (0..variables.len()).collect(), variables, taken }
    }

    /// Also returns the alignment of the kernel's dynamic LDS.
    fn state(&mut self, kernel: &KernelFootprint) -> (layout::Kernel, Option<u64>) {
        let (inventory, reached) = (self.inventory, self.inventory.reached(kernel));
        let dynamic_alignment = inventory.dynamic_alignment(kernel, &reached);
        let fixed = reached.iter().filter(|&&index| !inventory.symbols[index].is_dynamic());
        let stated = layout::Kernel {
            variables: fixed.map(|&index| self.variable_for(kernel, index)).collect(),
            reserved: kernel.frame_bytes(),
            least_bytes: dynamic_pins(inventory, &reached).filter_map(|pin| pin.address).max().unwrap_or(0),
            end_alignment: dynamic_alignment.unwrap_or(1),
        };
        (stated, dynamic_alignment)
    }

    fn variable_for(&mut self, kernel: &KernelFootprint, symbol: usize) -> usize {
        let is_first = !std::mem::replace(&mut self.taken[symbol], true);
        if is_first || kernel.calls_user_of(symbol) || self.variables[symbol].address != Address::Any {
            return symbol;
        }
        self.variables.push(self.variables[symbol]);
        self.symbol_of.push(symbol);
        self.variables.len() - 1
    }
}
