//! Kernels: what each reaches, and the attributes that record its frame.

use super::entry_point::kernel_id;
use super::symbol;
use super::use_graph::{UseGraph, parts};
use ompforge_llvm::{Function, Global, Value};
use std::collections::HashMap;

const SIZE: &str = "amdgpu-lds-size";
/// The bytes that the kernel had reserved for itself, and the size that this pass then gave it.
const RECORD: &str = "ompforge-lds";

pub struct KernelFootprint {
    pub function: Function,
    /// The symbols in its own body, in rising order.
    pub own: Vec<usize>,
    /// The symbols in the functions and initializers that it reaches, in rising order.
    pub called: Vec<usize>,
    /// The tables and columns that it or its callees read.
    pub lookups: Vec<(usize, usize)>,
    pub has_raw_addresses: bool,
    pub reads_id: bool,
    /// The symbol for the start of its dynamic LDS.
    pub marker: Option<usize>,
}

impl KernelFootprint {
    pub fn read(function: Function, uses: &UseGraph, symbol_of: &HashMap<Global, usize>) -> KernelFootprint {
        let nodes = uses.reached_from(function);
        let index_of = |global: Global| symbol_of.get(&global).copied();
        let row = |table: &Global| table.initializer()?.element(kernel_id(function)? as u32);
        let rows = nodes.iter().flat_map(|node| &node.handwritten_tables).filter_map(row);
        let in_rows = rows.flat_map(parts).filter_map(Value::as_global).filter_map(index_of);
        KernelFootprint {
            function,
            own: nodes[0].symbols.clone(),
            called: sorted_set(nodes[1..].iter().flat_map(|node| &node.symbols).copied().chain(in_rows)),
            lookups: sorted_set(nodes.iter().flat_map(|node| &node.lookups).copied()),
            has_raw_addresses: nodes.iter().any(|node| node.has_raw_addresses),
            reads_id: nodes.iter().any(|node| node.reads_id),
            marker: function.module().global(&symbol::marker_name(function)).and_then(index_of),
        }
    }

    pub fn id(&self) -> Option<usize> {
        kernel_id(self.function)
    }

    pub fn calls_user_of(&self, symbol: usize) -> bool {
        self.called.binary_search(&symbol).is_ok()
    }

    pub fn mentions(&self, symbol: usize) -> bool {
        self.own.binary_search(&symbol).is_ok()
    }

    pub fn frame_bytes(&self) -> u64 {
        self.numbers(SIZE).first().copied().unwrap_or(0)
    }

    /// The reservation, if this pass lowered the kernel. A size that was set since then reserves all of it.
    pub fn recorded_reservation(&self) -> Option<u64> {
        let [reserved, size] = self.numbers(RECORD)[..] else { return None };
        Some(if self.frame_bytes() > size { self.frame_bytes() } else { reserved })
    }

    fn numbers(&self, attribute: &str) -> Vec<u64> {
        let text = self.function.attribute(attribute).unwrap_or_default();
        text.split(',').map_while(|number| number.trim().parse::<u32>().ok()).map(u64::from).collect()
    }

    /// A `closed` frame is followed by dynamic LDS, so the back end may add nothing to it.
    pub fn set_frame(&self, reserved: u64, bytes: u64, closed: bool) {
        self.function.set_attribute(RECORD, &format!("{reserved},{bytes}"));
        match (bytes, closed) {
            (0, _) => self.function.remove_attribute(SIZE),
            (_, false) => self.function.set_attribute(SIZE, &bytes.to_string()),
            (_, true) => self.function.set_attribute(SIZE, &format!("{bytes},{bytes}")),
        }
    }

    /// The most LDS that a work-group can have.
    pub fn limit(&self) -> u64 {
        let kibibytes = match self.function.attribute("target-cpu").unwrap_or_default().as_str() {
            "gfx600" | "gfx601" | "gfx602" => 32,
            "gfx950" => 160,
            "gfx1250" | "gfx1251" => 320,
            _ => 64,
        };
        kibibytes * 1024
    }
}

pub fn sorted_set<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut all: Vec<T> = items.collect();
    all.sort();
    all.dedup();
    all
}
