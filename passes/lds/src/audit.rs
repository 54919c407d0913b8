//! Decides whether the layout that a module already has can stay.

use super::entry_point::is_kernel;
use super::footprint::KernelFootprint;
use super::ids;
use super::inventory::Inventory;
use super::symbol::{self, Symbol};
use super::table::Kind;
use std::collections::HashSet;

pub fn is_sound(inventory: &Inventory) -> bool {
    let kernel_is_sound = |kernel: &KernelFootprint| {
        let reached = inventory.reached(kernel);
        kernel.frame_bytes() <= kernel.limit()
            && lookups_are_sound(inventory, kernel)
            && fixed_part_is_sound(inventory, kernel, &reached)
            && dynamic_part_is_sound(inventory, kernel, &reached)
    };
    let mut outside_kernels =
        inventory.uses.nodes.iter().filter(|node| node.function.is_some_and(|it| !is_kernel(it)));
    let mut rows = HashSet::new();
    let mut readers = inventory.kernels.iter().filter(|kernel| !kernel.lookups.is_empty());
    ids::colliding(&inventory.kernels).is_empty()
        && readers.all(|kernel| rows.insert(kernel.id()))
        && inventory.symbols.iter().all(|symbol| matches_origin(inventory, symbol))
        && outside_kernels.all(|node| node.symbols.iter().all(|&each| !inventory.symbols[each].is_dynamic()))
        && inventory.kernels.iter().all(kernel_is_sound)
}

/// A link can put another definition in the place of a copy's origin.
fn matches_origin(inventory: &Inventory, symbol: &Symbol) -> bool {
    let origin = inventory.symbols[inventory.index_of(symbol.origin)];
    !symbol.is_copy()
        || !origin.pinned && origin.bytes == symbol.bytes && origin.alignment <= symbol.alignment
}

fn lookups_are_sound(inventory: &Inventory, kernel: &KernelFootprint) -> bool {
    let is_sound = |(&(table, _), found): (&(usize, usize), Option<usize>)| {
        let (table, Some(found)) = (&inventory.tables[table], found) else { return false };
        match table.kind {
            Kind::StockFields => inventory.own_row(kernel, table) == kernel.id(),
            Kind::Variable(variable) if variable.bytes() > 0 => inventory.symbols[found].origin == variable,
            Kind::Variable(_) => Some(found) == kernel.marker,
            Kind::StockDynamic => Some(found) == kernel.marker,
        }
    };
    kernel.lookups.iter().zip(inventory.looked_up(kernel)).all(is_sound)
}

fn fixed_part_is_sound(inventory: &Inventory, kernel: &KernelFootprint, reached: &[usize]) -> bool {
    let mut fixed: Vec<&Symbol> = reached.iter().map(|&each| &inventory.symbols[each]).collect();
    fixed.retain(|symbol| !symbol.is_dynamic());
    fixed.sort_by_key(|symbol| symbol.address);
    let reserved = kernel.recorded_reservation().unwrap_or_else(|| kernel.frame_bytes());
    let (mut end, mut origins) = (0, HashSet::new());
    let fits = |symbol: &Symbol| {
        let Some(address) = symbol.address else { return false };
        let is_free =
            address >= end && (address >= reserved || !symbol::is_placed_by_this_pass(symbol.global));
        end = address + symbol.bytes;
        is_free && address % symbol.alignment == 0 && origins.insert(symbol.origin)
    };
    fixed.into_iter().all(fits) && end <= kernel.frame_bytes()
}

/// Without a marker, the back end itself starts dynamic LDS after the frame.
fn dynamic_part_is_sound(inventory: &Inventory, kernel: &KernelFootprint, reached: &[usize]) -> bool {
    let start = kernel.frame_bytes();
    let starts_there = |&index: &usize| match inventory.symbols[index] {
        symbol if !symbol.is_dynamic() => true,
        Symbol { address: Some(address), .. } => address == start,
        _ => Some(index) != kernel.marker,
    };
    let alignment = inventory.dynamic_alignment(kernel, reached).unwrap_or(1);
    reached.iter().all(starts_there) && start.is_multiple_of(alignment)
}
