//! Takes an earlier lowering back, so that only pins have addresses.
//!
//! This pass's copies and lookups become uses of their variables again. LLVM's structs stay whole,
//! because optimized code may no longer show which field it means: each is one variable from now on,
//! and its table gets a row for every kernel that reads it.

use super::footprint::KernelFootprint;
use super::inventory::Inventory;
use super::report::Error;
use super::symbol::{self, BALLAST};
use super::table::{self, Kind, Table};
use super::{ids, place};
use ompforge_llvm::{Builder, Global, Op, Value};
use std::collections::HashSet;

/// In the result, every table is valid, and a kernel's frame size is what it reserves.
pub fn reopen(inventory: Inventory) -> Result<Inventory, Error> {
    let module = inventory.module;
    inventory.kernels.iter().for_each(|kernel| reset_frame(&inventory, kernel));
    inventory.tables.iter().for_each(undo_lookups);
    symbol::globals(module)
        .into_iter()
        .filter(|it| it.value().attachment(BALLAST).is_some())
        .for_each(erase_ballast);
    module.stop_keeping_alive(&inventory.globals(|each| symbol::is_placed_by_this_pass(each.global)));
    for each in inventory.symbols.iter().filter(|each| !each.pinned) {
        if each.is_copy() {
            each.global.value().replace_uses(each.origin.value());
            each.global.erase();
        } else {
            symbol::unplace(each.global);
        }
    }
    let inventory = Inventory::read(module);
    let owners: Vec<Vec<_>> = inventory.tables.iter().map(|table| own_rows(&inventory, table)).collect();
    ids::colliding(&inventory.kernels).into_iter().for_each(ids::remove);
    if inventory.tables.is_empty() {
        return Ok(inventory);
    }
    ids::assign(&inventory.kernels, inventory.kernels.iter().filter(|kernel| !kernel.lookups.is_empty()))?;
    let rows: Vec<_> =
        owners.iter().enumerate().map(|(table, owned)| new_rows(&inventory, table, owned)).collect();
    inventory.tables.iter().zip(rows).for_each(|(table, rows)| table.rewrite(&rows));
    Ok(Inventory::read(module))
}

fn reset_frame(inventory: &Inventory, kernel: &KernelFootprint) {
    let reserved = inventory.reserved_bytes(kernel);
    if let Some(marker) = kernel.marker.filter(|_| !inventory.has_pinned_marker(kernel)) {
        symbol::unplace(inventory.symbols[marker].global);
    }
    if kernel.frame_bytes() > 0 || kernel.marker.is_some() {
        kernel.set_frame(reserved, reserved, false);
    }
}

/// Erases a table of this pass, unless the optimizer has hidden a lookup from it.
fn undo_lookups(table: &Table) {
    let Kind::Variable(variable) = table.kind else { return };
    for load in table.lookups().into_iter().map(|lookup| lookup.user).filter(|&it| table::is_entry_load(it)) {
        for cast in
            load.users().into_iter().filter(|it| it.has_op(Op::IntToPtr) && it.ty() == variable.value().ty())
        {
            cast.replace_and_erase(variable.value());
        }
        load.replace_uses(table::entry_for(variable, load.ty()));
        load.erase_with_inputs();
    }
    table.global.remove_dead_constants();
    if table.global.value().is_unused() {
        table.global.erase();
    }
}

fn erase_ballast(ballast: Global) {
    ballast.value().users().into_iter().filter(|user| user.is_instruction()).for_each(Value::erase);
    ballast.value().replace_uses(ballast.value().ty().zero());
    ballast.erase();
}

fn own_rows(inventory: &Inventory, table: &Table) -> Vec<Option<usize>> {
    let reads = |kernel: &KernelFootprint| table.kind == Kind::StockFields && !kernel.lookups.is_empty();
    inventory.kernels.iter().map(|kernel| reads(kernel).then(|| inventory.own_row(kernel, table))?).collect()
}

/// The table's rows under the new ids. LLVM's other rows go behind them, since a later link may need them.
fn new_rows(inventory: &Inventory, index: usize, owned: &[Option<usize>]) -> Vec<Vec<Value>> {
    let table = &inventory.tables[index];
    let empty = vec![table.entry_type.undef(); table.columns];
    let mut rows = vec![empty.clone(); table::LEAST_ROWS];
    for (kernel, &own) in inventory.kernels.iter().zip(owned).filter(|(kernel, _)| !kernel.lookups.is_empty())
    {
        let mut row = own.map_or_else(|| empty.clone(), |own| table.row(own));
        for &(_, column) in kernel.lookups.iter().filter(|&&(table, _)| table == index) {
            if own.and_then(|own| table.entry(own, column)).is_none() {
                row[column] = table::entry_for(new_entry(kernel, table, column), table.entry_type);
            }
        }
        let id = kernel.id().expect("an assigned id");
        rows.resize(rows.len().max(id + 1), empty.clone());
        rows[id] = row;
    }
    if table.kind == Kind::StockFields {
        let moved: HashSet<usize> = owned.iter().flatten().copied().collect();
        let others = (0..table.rows).filter(|row| !moved.contains(row)).map(|row| table.row(row));
        rows.extend(others.filter(|row| *row != empty));
    }
    rows
}

fn new_entry(kernel: &KernelFootprint, table: &Table, column: usize) -> Global {
    let alignment =
        |entry: table::Entry| 1 << (u64::from(entry.global.alignment()) | entry.offset).trailing_zeros();
    match table.kind {
        Kind::Variable(variable) if variable.bytes() > 0 => variable,
        Kind::Variable(variable) => place::marker(kernel, variable.alignment().into()),
        Kind::StockDynamic => place::marker(kernel, table.entries(0).map(alignment).fold(1, u64::max)),
        Kind::StockFields => {
            // A kernel that the first lowering did not see gets its own field like those of the others.
            let model = table.entries(column).min_by_key(|&entry| alignment(entry));
            let (bytes, alignment) =
                model.map_or((1, 1), |it| (it.global.field_bytes(it.offset), alignment(it)));
            let name = format!("llvm.amdgcn.kernel.{}.lds.column{column}", kernel.function.name());
            let field = symbol::add(table.global.module(), &name, bytes, alignment);
            Builder::before(kernel.function.entry().first()).explicit_use(field.value());
            field
        }
    }
}
