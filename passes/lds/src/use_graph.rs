//! The graph of what can use what: functions, globals that hold addresses, and the LDS symbols at its ends.

use super::entry_point::is_kernel;
use super::symbol::LDS;
use super::table::{self, KERNEL_ID, Table};
use ompforge_llvm::{Function, Global, Module, Op, Value, reachable};
use std::collections::{HashMap, HashSet};

/// The node for a call to code that is not known. It leads to every function whose address is taken.
const ANY_CALLEE: usize = 0;
/// The node for an LDS pointer of unknown origin. It leads to every holder that others can read.
const ANY_POINTER: usize = 1;
/// The node for the contents of handwritten tables. Nothing leads to it: a kernel reaches only its row.
const HANDWRITTEN: usize = 2;

#[derive(Default)]
pub struct Node {
    pub function: Option<Function>,
    next: Vec<usize>,
    /// The globals with initializers that it names.
    holders: Vec<usize>,
    pub symbols: Vec<usize>,
    pub handwritten_tables: Vec<Global>,
    /// Tables and their columns.
    pub lookups: Vec<(usize, usize)>,
    /// Makes LDS pointers out of numbers, or has inline assembly that may.
    pub has_raw_addresses: bool,
    /// Uses the kernel id for something other than a known table.
    pub reads_id: bool,
}

pub struct UseGraph {
    pub nodes: Vec<Node>,
    node_of: HashMap<Value, usize>,
}

impl UseGraph {
    pub fn read(module: Module, symbol_of: &HashMap<Global, usize>, tables: &[Table]) -> UseGraph {
        let holds_addresses = |global: &Global| {
            global.initializer().is_some() && global.address_space() != LDS && !is_used_list(*global)
        };
        let table_values: HashSet<Value> = tables.iter().map(|table| table.global.value()).collect();
        let mut holders: Vec<Global> = module.globals().into_iter().filter(holds_addresses).collect();
        holders.retain(|holder| !table_values.contains(&holder.value()));
        let handwritten: HashSet<Global> = holders.extract_if(.., |it| table::is_handwritten(*it)).collect();
        let functions = module.functions();
        let values = functions.iter().map(|each| each.value()).chain(holders.iter().map(|each| each.value()));
        let node_of: HashMap<Value, usize> = values.zip(HANDWRITTEN + 1..).collect();
        let nodes = std::iter::repeat_with(Node::default).take(node_of.len() + HANDWRITTEN + 1).collect();
        let mut reader =
            Reader { uses: UseGraph { nodes, node_of }, symbol_of, tables: table_values, handwritten };
        functions.into_iter().for_each(|function| reader.read_function(function));
        holders.into_iter().for_each(|holder| reader.read_holder(holder));
        let contents: Vec<Value> =
            reader.handwritten.iter().filter_map(|table| table.initializer()).collect();
        contents.into_iter().for_each(|constant| reader.read_constant(HANDWRITTEN, constant, false));
        tables.iter().enumerate().for_each(|(index, table)| reader.read_lookups(index, table));
        for node in &mut reader.uses.nodes {
            node.next.sort_unstable();
            node.next.dedup();
            node.symbols.sort_unstable();
            node.symbols.dedup();
        }
        reader.uses
    }

    /// The function's own node first. An address in a holder counts only where it can become a pointer.
    pub fn reached_from(&self, function: Function) -> Vec<&Node> {
        let start = self.node_of[&function.value()];
        let mut found = reachable([start], |node| self.nodes[node].next.iter().copied());
        if found.contains(&ANY_POINTER) {
            found = reachable(found, |node| self.nodes[node].holders.iter().copied());
        }
        found.into_iter().map(|node| &self.nodes[node]).collect()
    }

    /// The functions through which the kernel id must be passed.
    pub fn functions_that_need_the_id(&self) -> Vec<Function> {
        let mut previous = vec![Vec::new(); self.nodes.len()];
        for (index, node) in self.nodes.iter().enumerate() {
            node.next.iter().for_each(|&next| previous[next].push(index));
        }
        let reads = |&index: &usize| self.nodes[index].reads_id || !self.nodes[index].lookups.is_empty();
        let found = reachable((0..self.nodes.len()).filter(reads), |node| previous[node].iter().copied());
        found.into_iter().filter_map(|node| self.nodes[node].function).collect()
    }
}

pub fn is_used_list(global: Global) -> bool {
    matches!(global.name().as_str(), "llvm.used" | "llvm.compiler.used")
}

/// A constant and all that it is built from.
pub fn parts(constant: Value) -> Vec<Value> {
    reachable([constant], |part| part.aliasee().map_or_else(|| part.operands(), |aliasee| vec![aliasee]))
}

/// Vectors of them count too.
pub fn is_lds_pointer(value: Value) -> bool {
    value.ty().scalar().address_space() == Some(LDS)
}

struct Reader<'a> {
    uses: UseGraph,
    symbol_of: &'a HashMap<Global, usize>,
    tables: HashSet<Value>,
    handwritten: HashSet<Global>,
}

impl Reader<'_> {
    fn link(&mut self, from: usize, to: usize) {
        self.uses.nodes[from].next.push(to);
    }

    fn read_function(&mut self, function: Function) {
        let node = self.uses.node_of[&function.value()];
        self.uses.nodes[node].function = Some(function);
        if function.is_declaration() && !function.is_intrinsic() && !function.has_flag("nocallback") {
            self.link(node, ANY_CALLEE);
        }
        function.instructions().into_iter().for_each(|instruction| self.read_instruction(node, instruction));
    }

    fn read_instruction(&mut self, node: usize, instruction: Value) {
        let mut operands = instruction.operands();
        match instruction.op() {
            Some(Op::IntToPtr) if is_lds_pointer(instruction) => self.read_raw_address(node, instruction),
            Some(Op::Call) if instruction.called_value().is_inline_assembly() => {
                self.read_raw_address(node, instruction)
            }
            Some(Op::GetElementPtr | Op::Phi | Op::Select | Op::AddrSpaceCast | Op::IntToPtr) => {}
            _ if is_lds_pointer(instruction) => self.link(node, ANY_POINTER),
            _ => {}
        }
        if let Some(callee) = instruction.callee() {
            operands.pop();
            self.link(node, self.uses.node_of[&callee.value()]);
            if callee.is_intrinsic() && callee.name() == KERNEL_ID && !self.only_indexes_tables(instruction) {
                self.uses.nodes[node].reads_id = true;
            }
        } else if instruction.is_call() {
            self.link(node, ANY_CALLEE);
        }
        let loads = instruction.has_op(Op::Load) && is_lds_pointer(instruction);
        for constant in operands.into_iter().filter(|it| it.is_constant() && it.as_int().is_none()) {
            self.read_constant(node, constant, loads);
        }
    }

    fn read_raw_address(&mut self, node: usize, pointer: Value) {
        let source = pointer.has_op(Op::IntToPtr).then(|| pointer.operand(0).address()).flatten();
        if !source.is_some_and(|address| self.tables.contains(&address.underlying_object())) {
            self.uses.nodes[node].has_raw_addresses = true;
            self.link(node, ANY_POINTER);
        }
    }

    fn only_indexes_tables(&self, id: Value) -> bool {
        id.users().into_iter().all(|user| match user.op() {
            Some(Op::GetElementPtr) => self.tables.contains(&user.underlying_object()),
            Some(Op::ZExt | Op::SExt | Op::Mul | Op::Shl) => self.only_indexes_tables(user),
            _ => false,
        })
    }

    /// A holder that is `only_loaded` here gives its address to nobody.
    fn read_constant(&mut self, node: usize, constant: Value, only_loaded: bool) {
        for part in parts(constant) {
            if let Some(&symbol) = part.as_global().and_then(|global| self.symbol_of.get(&global)) {
                self.uses.nodes[node].symbols.push(symbol);
            } else if let Some(table) = part.as_global().filter(|global| self.handwritten.contains(global)) {
                self.uses.nodes[node].handwritten_tables.push(table);
            } else if let Some(&target) = self.uses.node_of.get(&part) {
                if let Some(function) = part.as_function() {
                    // The host holds the addresses of kernels, but no kernel can call one.
                    self.uses.nodes[ANY_CALLEE].next.extend((!is_kernel(function)).then_some(target));
                    continue;
                }
                self.uses.nodes[node].holders.push(target);
                if !only_loaded {
                    self.uses.nodes[ANY_POINTER].holders.push(target);
                }
            } else if is_lds_pointer(part) && (part.is_zero() || part.has_op(Op::IntToPtr)) {
                self.read_raw_address(node, part);
            }
        }
    }

    fn read_holder(&mut self, holder: Global) {
        let node = self.uses.node_of[&holder.value()];
        self.read_constant(node, holder.initializer().expect("a definition"), false);
        if !holder.value().is_local_symbol() {
            self.uses.nodes[ANY_POINTER].holders.push(node);
        }
    }

    fn read_lookups(&mut self, index: usize, table: &Table) {
        for lookup in table.lookups() {
            let node = self.uses.node_of[&lookup.user.function().value()];
            let columns = lookup.column.map_or(0..table.columns, |column| column..column + 1);
            self.uses.nodes[node].lookups.extend(columns.map(|column| (index, column)));
        }
    }
}
