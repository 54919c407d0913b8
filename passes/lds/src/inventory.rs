//! A module's LDS as plain data. It is read again after each edit.

use super::entry_point::is_kernel;
use super::footprint::{KernelFootprint, sorted_set};
use super::symbol::{self, BALLAST, Symbol};
use super::table::{Kind, Table};
use super::use_graph::UseGraph;
use ompforge_llvm::{Global, Module};
use std::collections::HashMap;

pub struct Inventory {
    pub module: Module,
    pub symbols: Vec<Symbol>,
    pub tables: Vec<Table>,
    pub kernels: Vec<KernelFootprint>,
    pub uses: UseGraph,
    symbol_of: HashMap<Global, usize>,
}

impl Inventory {
    pub fn read(module: Module) -> Inventory {
        let holds_data = |global: &Global| global.value().attachment(BALLAST).is_none();
        let symbols: Vec<_> =
            symbol::globals(module).into_iter().filter(holds_data).map(Symbol::read).collect();
        let symbol_of: HashMap<_, _> = symbols.iter().map(|symbol| symbol.global).zip(0..).collect();
        let tables: Vec<_> = module.globals().into_iter().filter_map(Table::read).collect();
        let uses = UseGraph::read(module, &symbol_of, &tables);
        let kernel = |function| KernelFootprint::read(function, &uses, &symbol_of);
        let functions =
            module.functions().into_iter().filter(|&each| is_kernel(each) && !each.is_declaration());
        Inventory { module, kernels: functions.map(kernel).collect(), symbols, tables, uses, symbol_of }
    }

    pub fn globals(&self, wanted: impl Fn(&Symbol) -> bool) -> Vec<Global> {
        self.symbols.iter().filter(|each| wanted(each)).map(|each| each.global).collect()
    }

    pub fn index_of(&self, global: Global) -> usize {
        self.symbol_of[&global]
    }

    /// What the kernel's lookups find; `None` for one that finds nothing.
    pub fn looked_up(&self, kernel: &KernelFootprint) -> Vec<Option<usize>> {
        let row = kernel.id();
        let find = |&(table, column): &(usize, usize)| self.tables[table].entry(row?, column);
        kernel.lookups.iter().map(|lookup| find(lookup).map(|entry| self.index_of(entry.global))).collect()
    }

    /// Every symbol that the kernel reaches, in rising order.
    pub fn reached(&self, kernel: &KernelFootprint) -> Vec<usize> {
        let by_table = self.looked_up(kernel).into_iter().flatten().chain(kernel.marker);
        sorted_set(kernel.own.iter().chain(&kernel.called).copied().chain(by_table))
    }

    /// The alignment that dynamic LDS needs in the kernel, if it reaches any.
    pub fn dynamic_alignment(&self, kernel: &KernelFootprint, reached: &[usize]) -> Option<u64> {
        let behind_table = |&(table, _): &(usize, usize)| match self.tables[table].kind {
            Kind::Variable(variable) => Some(self.index_of(variable)),
            _ => None,
        };
        let all = reached.iter().copied().chain(kernel.lookups.iter().filter_map(behind_table));
        all.map(|index| self.symbols[index]).filter(Symbol::is_dynamic).map(|symbol| symbol.alignment).max()
    }

    /// The row of one of LLVM's tables that points into the kernel's own struct. Ids cannot tell after a link.
    pub fn own_row(&self, kernel: &KernelFootprint, table: &Table) -> Option<usize> {
        let is_own = |&row: &usize| {
            let mut entries = (0..table.columns).filter_map(|column| table.entry(row, column));
            entries.any(|entry| kernel.mentions(self.index_of(entry.global)))
        };
        kernel.id().into_iter().chain(0..table.rows).find(is_own)
    }

    /// Whether someone other than a lowering may have written the frame's addresses into code as numbers.
    fn is_lowered_by_hand(&self, kernel: &KernelFootprint) -> bool {
        let is_stock = |&index: &usize| symbol::is_stock_struct(self.symbols[index].global);
        kernel.has_raw_addresses && kernel.lookups.is_empty() && !kernel.own.iter().any(is_stock)
    }

    /// The start of the frame that belongs to the kernel itself: a size that its variables do not explain.
    pub fn reserved_bytes(&self, kernel: &KernelFootprint) -> u64 {
        kernel.recorded_reservation().unwrap_or_else(|| {
            let reached = self.reached(kernel).into_iter().map(|index| self.symbols[index]);
            let others = reached.filter(|each| !symbol::is_placed_by_this_pass(each.global));
            let explained = others.filter_map(|each| Some(each.address? + each.bytes)).max().unwrap_or(0);
            let size = kernel.frame_bytes();
            if size > explained || self.is_lowered_by_hand(kernel) { size } else { 0 }
        })
    }

    /// Whether the kernel's dynamic LDS must stay where its marker is.
    pub fn has_pinned_marker(&self, kernel: &KernelFootprint) -> bool {
        kernel.marker.is_some_and(|marker| self.symbols[marker].pinned)
            && (kernel.recorded_reservation().is_some() || self.is_lowered_by_hand(kernel))
    }
}
