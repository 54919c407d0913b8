//! LDS globals, and the metadata that records their addresses.

use ompforge_llvm::{Function, Global, Module, Value};
use std::hash::{DefaultHasher, Hash, Hasher};

pub const LDS: u32 = 3;
const ADDRESS: &str = "absolute_symbol";
/// Says that this pass chose the address. On a copy it holds the origin.
const PLACED: &str = "ompforge.lds";
/// Marks a symbol that holds no data; see `seal`.
pub const BALLAST: &str = "ompforge.lds.ballast";
/// Lists pinned declarations, because a linker keeps the metadata of only one declaration of a name.
const PINS: &str = "ompforge.lds.pins";

#[derive(Clone, Copy)]
pub struct Symbol {
    pub global: Global,
    pub origin: Global,
    pub bytes: u64,
    pub alignment: u64,
    pub address: Option<u64>,
    pub pinned: bool,
}

impl Symbol {
    pub fn read(global: Global) -> Symbol {
        let (address, placed) = (address(global), global.value().attachment(PLACED));
        Symbol {
            global,
            origin: placed.iter().flatten().find_map(|origin| origin.as_global()).unwrap_or(global),
            bytes: global.bytes(),
            alignment: global.alignment().into(),
            address,
            pinned: address.is_some() && placed.is_none() && !is_stock_struct(global),
        }
    }

    /// Dynamic LDS has no size of its own, and starts where the kernel's frame ends.
    pub fn is_dynamic(&self) -> bool {
        self.bytes == 0
    }

    pub fn is_copy(&self) -> bool {
        self.origin != self.global
    }

    /// The alignment that lets the back end use its widest accesses. LLVM's lowering gives the same.
    /// A declaration has no say in it.
    pub fn wide_alignment(&self) -> u64 {
        let is_definition = self.global.initializer().is_some_and(Value::is_undefined);
        self.alignment.max(if is_definition { self.bytes.min(16).next_power_of_two() } else { 1 })
    }
}

pub fn globals(module: Module) -> Vec<Global> {
    module.globals().into_iter().filter(|global| global.address_space() == LDS).collect()
}

/// Whether LLVM's lowering made this global out of several variables. A linker may add a number to the name.
pub fn is_stock_struct(global: Global) -> bool {
    let name = global.name();
    name.starts_with("llvm.amdgcn.module.lds")
        || name.starts_with("llvm.amdgcn.kernel.") && name.contains(".lds")
}

/// The name under which the back end looks for the start of a kernel's dynamic LDS.
pub fn marker_name(kernel: Function) -> String {
    format!("llvm.amdgcn.{}.dynlds", kernel.name())
}

pub fn address(global: Global) -> Option<u64> {
    let [start, end] = global.value().attachment(ADDRESS)?[..] else { return None };
    let start = u64::try_from(start.as_int()?).ok()?;
    (u64::try_from(end.as_int()?) == Ok(start + 1)).then_some(start)
}

/// Whether the global is confined to a range that is not one address.
pub fn has_vague_pin(global: Global) -> bool {
    global.value().attachment(ADDRESS).is_some() && address(global).is_none()
}

fn write_address(global: Global, address: u64) {
    let word = global.module().int(32);
    global.value().attach(ADDRESS, &[word.constant(address), word.constant(address + 1)]);
}

pub fn place(global: Global, address: u64) {
    write_address(global, address);
    global.value().attach(PLACED, &[]);
}

pub fn is_placed_by_this_pass(global: Global) -> bool {
    global.value().attachment(PLACED).is_some()
}

pub fn unplace(global: Global) {
    global.value().detach(ADDRESS);
    global.value().detach(PLACED);
}

pub fn add(module: Module, name: &str, bytes: u64, alignment: u64) -> Global {
    let global = module.add_global(name, module.int(8).array(bytes).undef(), LDS);
    global.value().set_alignment(alignment as u32);
    global
}

pub fn add_copy(origin: Global, address: u64) -> Global {
    let copy =
        origin.module().add_global(&format!("{}.at{address}", origin.name()), origin.ty().undef(), LDS);
    copy.value().set_alignment(origin.alignment());
    write_address(copy, address);
    copy.value().attach(PLACED, &[origin.value()]);
    copy
}

/// Drops definitions. Local names become unique, or a link would merge them with their namesakes.
pub fn make_declarations(module: Module, symbols: &[Symbol]) {
    let fingerprint = fingerprint(module);
    for symbol in symbols {
        let value = symbol.global.value();
        if value.is_local_symbol() {
            value.set_name(&format!("{}.{fingerprint:016x}", value.name()));
        } else if let Some(pin) = symbol.address.filter(|_| symbol.pinned) {
            module.add_named_tuple(PINS, &[value, module.int(32).constant(pin)]);
        }
        symbol.global.make_declaration();
    }
}

/// Differs between any two modules that can be linked and both add something.
fn fingerprint(module: Module) -> u64 {
    let functions = module.functions().into_iter().filter(|each| !each.is_declaration()).map(Function::value);
    let variables =
        module.globals().into_iter().filter(|each| each.initializer().is_some()).map(Global::value);
    let mut hasher = DefaultHasher::new();
    functions.chain(variables).map(Value::name).collect::<Vec<_>>().hash(&mut hasher);
    hasher.finish()
}

/// Brings back the pins that `make_declarations` listed.
pub fn restore_pins(module: Module) {
    for record in module.named_tuples(PINS) {
        let global = record.get(0).and_then(Value::as_global);
        if let Some((global, pin)) = global.zip(record.get(1).and_then(Value::as_int)) {
            global.value().detach(PLACED);
            write_address(global, pin as u64);
        }
    }
}
