//! Writes a plan into the module.

use super::entry_point::is_kernel;
use super::footprint::KernelFootprint;
use super::inventory::Inventory;
use super::plan::Plan;
use super::report::Error;
use super::symbol::{self, Symbol};
use super::{ids, table};
use ompforge_llvm::{Function, Global, Op, Value};
use std::collections::{HashMap, HashSet};

/// A kernel that reaches a variable, and the variable's address in it.
#[derive(Clone, Copy)]
struct Place<'a> {
    kernel: &'a KernelFootprint,
    address: u64,
    through_function: bool,
}

pub fn place(inventory: &Inventory, plan: &Plan) -> Result<(), Error> {
    let places = places(inventory, plan);
    let looked_up: Vec<bool> =
        inventory.symbols.iter().zip(&places).map(|(it, at)| needs_table(it, at)).collect();
    let reads_table = |kernel: &&KernelFootprint| {
        !kernel.lookups.is_empty() || kernel.called.iter().any(|&it| looked_up[it])
    };
    ids::assign(&inventory.kernels, inventory.kernels.iter().filter(reads_table))?;
    for (kernel, frame) in inventory.kernels.iter().zip(&plan.frames) {
        if let Some(marker) = frame.dynamic_alignment.map(|alignment| marker(kernel, alignment))
            && symbol::address(marker).is_none()
        {
            symbol::place(marker, frame.bytes);
        }
        if frame.bytes > 0 || frame.dynamic_alignment.is_some() {
            kernel.set_frame(kernel.frame_bytes(), frame.bytes, frame.dynamic_alignment.is_some());
        }
    }
    inventory.module.expand_constant_users(&inventory.globals(|_| true));
    for (index, (each, places)) in inventory.symbols.iter().zip(&places).enumerate() {
        if each.is_dynamic() {
            place_dynamic(each.global, places);
        } else if !places.is_empty() {
            align(each.global, plan.alignments[index]);
            if !each.pinned {
                place_fixed(each.global, places, looked_up[index]);
            }
        }
    }
    Ok(())
}

/// For each symbol, those through functions first.
fn places<'a>(inventory: &'a Inventory, plan: &Plan) -> Vec<Vec<Place<'a>>> {
    let mut places = vec![Vec::new(); inventory.symbols.len()];
    for (kernel, frame) in inventory.kernels.iter().zip(&plan.frames) {
        let dynamic = kernel.called.iter().filter(|&&index| inventory.symbols[index].is_dynamic());
        for (index, address) in frame.places.iter().copied().chain(dynamic.map(|&index| (index, frame.bytes)))
        {
            places[index].push(Place { kernel, address, through_function: kernel.calls_user_of(index) });
        }
    }
    places.iter_mut().for_each(|places| places.sort_by_key(|place| !place.through_function));
    places
}

/// In a function, the back end takes a dynamic variable for address 0 whatever its metadata says.
fn needs_table(symbol: &Symbol, places: &[Place]) -> bool {
    symbol.is_dynamic()
        || places.iter().any(|place| place.through_function && place.address != places[0].address)
}

/// The symbol at which the kernel's dynamic LDS starts, with at least this alignment.
pub fn marker(kernel: &KernelFootprint, alignment: u64) -> Global {
    if kernel.function.name().is_empty() {
        kernel.function.value().set_name("__unnamed");
    }
    let (module, name) = (kernel.function.module(), symbol::marker_name(kernel.function));
    let marker = module.global(&name).unwrap_or_else(|| symbol::add(module, &name, 0, alignment));
    marker.make_declaration();
    marker.value().set_alignment(marker.alignment().max(alignment as u32));
    marker
}

fn place_dynamic(variable: Global, places: &[Place]) {
    let entries: Vec<_> =
        places.iter().filter_map(|it| Some((it.kernel.id()?, marker(it.kernel, 1)))).collect();
    look_up_in_functions(variable, &entries);
}

fn place_fixed(variable: Global, places: &[Place], looked_up: bool) {
    symbol::place(variable, places[0].address);
    let mut at_address = HashMap::from([(places[0].address, variable)]);
    let mut symbol_at =
        |address| *at_address.entry(address).or_insert_with(|| symbol::add_copy(variable, address));
    let symbols: Vec<(&KernelFootprint, Global)> =
        places.iter().map(|it| (it.kernel, symbol_at(it.address))).collect();
    let in_kernel: HashMap<Function, Global> =
        symbols.iter().map(|&(kernel, it)| (kernel.function, it)).collect();
    for user in instructions_using(variable) {
        if let Some(symbol) = in_kernel.get(&user.function()) {
            user.replace_operand(variable.value(), symbol.value());
        }
    }
    if looked_up {
        let readers = symbols.iter().zip(places).filter(|(_, place)| place.through_function);
        let entries: Vec<_> = readers.filter_map(|(&(kernel, it), _)| Some((kernel.id()?, it))).collect();
        look_up_in_functions(variable, &entries);
    }
}

fn instructions_using(variable: Global) -> Vec<Value> {
    variable.value().users().into_iter().filter(|user| user.is_instruction()).collect()
}

fn look_up_in_functions(variable: Global, entries: &[(usize, Global)]) {
    let mut users = instructions_using(variable);
    users.retain(|user| !is_kernel(user.function()));
    if users.is_empty() {
        return;
    }
    let (table, mut pointers) = (table::add(variable, entries), HashMap::new());
    for user in users {
        let pointer =
            *pointers.entry(user.function()).or_insert_with(|| table::look_up(table, user.function()));
        user.replace_operand(variable.value(), pointer);
    }
}

/// Sets a variable's alignment, and tells the accesses at known offsets.
fn align(variable: Global, alignment: u64) {
    variable.value().set_alignment(alignment as u32);
    // A later link may bring a definition that is pinned at a lesser alignment.
    if !variable.has_final_definition() {
        return;
    }
    let (mut pointers, mut seen) = (vec![variable.value()], HashSet::new());
    while let Some(pointer) = pointers.pop() {
        let (base, offset) = variable.module().base_and_offset(pointer);
        let known = 1 << (alignment | offset as u64).trailing_zeros();
        for user in
            pointer.users().into_iter().filter(|user| base == variable.value() && user.is_instruction())
        {
            if user.address() == Some(pointer) {
                user.set_alignment(user.alignment().max(known));
            } else if matches!(user.op(), Some(Op::GetElementPtr | Op::AddrSpaceCast | Op::BitCast))
                && user.ty().is_pointer()
                && seen.insert(user)
            {
                pointers.push(user);
            }
        }
    }
}
