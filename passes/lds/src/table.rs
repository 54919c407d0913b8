//! Tables of LDS addresses, with one row for each kernel id.

use super::symbol::LDS;
use ompforge_llvm::{Function, Global, Op, Type, Value};

pub const KERNEL_ID: &str = "llvm.amdgcn.lds.kernel.id";
/// Marks a table of this pass, and holds the variable.
const VARIABLE: &str = "ompforge.lds.table";
const CONSTANT: u32 = 4;
const ENTRY_BYTES: u64 = 4;
/// The optimizer folds a lookup in a single row, and a function cannot name dynamic LDS.
pub const LEAST_ROWS: usize = 2;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// This pass's: one column, with the symbols of one variable.
    Variable(Global),
    /// LLVM's: one column, with the kernels' markers of dynamic LDS.
    StockDynamic,
    /// LLVM's: a column for each variable, with fields of the kernels' structs.
    StockFields,
}

/// An address inside a symbol.
#[derive(Clone, Copy)]
pub struct Entry {
    pub global: Global,
    pub offset: u64,
}

/// An instruction that reads a table, or lets its address go elsewhere.
#[derive(Clone, Copy)]
pub struct Lookup {
    pub user: Value,
    /// `None` if it may be any.
    pub column: Option<usize>,
}

pub struct Table {
    pub global: Global,
    pub kind: Kind,
    pub columns: usize,
    pub rows: usize,
    pub entry_type: Type,
}

impl Table {
    pub fn read(global: Global) -> Option<Table> {
        let (kind, module) = (kind(global)?, global.module());
        let row_type = global.initializer()?.ty().element()?;
        let row_bytes = module.size_of(row_type);
        let (columns, rows) =
            ((row_bytes / ENTRY_BYTES) as usize, global.bytes().checked_div(row_bytes)? as usize);
        let entry_type = row_type.element().unwrap_or(row_type);
        is_entry_type(entry_type).then_some(Table { global, kind, columns, rows, entry_type })
    }

    fn cell(&self, row: usize, column: usize) -> Option<Value> {
        let row = self.global.initializer()?.element(row.try_into().ok()?)?;
        if row.ty().element().is_some() { row.element(column as u32) } else { Some(row) }
    }

    pub fn row(&self, row: usize) -> Vec<Value> {
        (0..self.columns).filter_map(|column| self.cell(row, column)).collect()
    }

    pub fn entry(&self, row: usize, column: usize) -> Option<Entry> {
        let pointer =
            Some(self.cell(row, column)?.strip(&[Op::PtrToInt])).filter(|it| it.ty().is_pointer())?;
        let (base, offset) = self.global.module().base_and_offset(pointer);
        let global = base.as_global().filter(|global| global.address_space() == LDS)?;
        Some(Entry { global, offset: offset as u64 })
    }

    pub fn entries(&self, column: usize) -> impl Iterator<Item = Entry> {
        (0..self.rows).filter_map(move |row| self.entry(row, column))
    }

    pub fn lookups(&self) -> Vec<Lookup> {
        let (module, row_bytes) = (self.global.module(), self.columns as u64 * ENTRY_BYTES);
        let (mut pointers, mut lookups) = (vec![(self.global.value(), Some(0))], vec![]);
        while let Some((pointer, offset)) = pointers.pop() {
            for user in pointer.users() {
                if user.has_op(Op::GetElementPtr) {
                    let step = module.offset_in_row(user, row_bytes);
                    pointers.push((user, offset.zip(step).map(|(offset, step)| (offset + step) % row_bytes)));
                } else if user.is_instruction() {
                    let offset = offset.filter(|_| is_entry_load(user));
                    lookups.push(Lookup { user, column: offset.map(|bytes| (bytes / ENTRY_BYTES) as usize) });
                }
            }
        }
        lookups
    }

    /// Replaces the table with one that has these rows.
    pub fn rewrite(&self, rows: &[Vec<Value>]) {
        let row_type = self.global.ty().element().expect("an array");
        let row = |row: &Vec<Value>| row_type.element().map_or(row[0], |word| word.array_constant(row));
        let contents = row_type.array_constant(&rows.iter().map(row).collect::<Vec<_>>());
        let (name, new) = (self.global.name(), self.global.module().add_global("", contents, CONSTANT));
        new.set_read_only();
        if let Kind::Variable(variable) = self.kind {
            new.value().attach(VARIABLE, &[variable.value()]);
        }
        self.global.value().replace_uses(new.value());
        self.global.erase();
        new.value().set_name(&name);
    }
}

fn kind(global: Global) -> Option<Kind> {
    if global.address_space() != CONSTANT {
        return None;
    }
    if let Some(fields) = global.value().attachment(VARIABLE) {
        // Only a dynamic variable, which is no entry of its table, can have been deleted.
        return Some(fields.first().and_then(|it| it.as_global()).map_or(Kind::StockDynamic, Kind::Variable));
    }
    let stock = [("lds", Kind::StockFields), ("dynlds", Kind::StockDynamic)];
    let named =
        |(part, _): &(&str, Kind)| global.name().starts_with(&format!("llvm.amdgcn.{part}.offset.table"));
    stock.into_iter().find(named).map(|(_, kind)| kind)
}

/// Whether this is somebody else's table: a constant array that code only indexes by the kernel id.
pub fn is_handwritten(global: Global) -> bool {
    let selects_row = |step: &Value| {
        let index = match step.operands()[..] {
            _ if !step.is_instruction() || !step.has_op(Op::GetElementPtr) => None,
            [_, zero, index, ..] if step.stepped_type() == global.ty() && zero.is_zero() => Some(index),
            [_, index, ..] if Some(step.stepped_type()) == global.ty().element() => Some(index),
            _ => None,
        };
        index.is_some_and(|index| index.strip(&[Op::ZExt, Op::SExt]).callee_starts_with(KERNEL_ID))
    };
    let is_candidate = global.is_read_only() && !global.value().is_unused() && kind(global).is_none();
    is_candidate && global.value().users().iter().all(selects_row)
}

pub fn is_entry_load(user: Value) -> bool {
    user.has_op(Op::Load) && is_entry_type(user.ty())
}

/// LLVM's own tables hold numbers or pointers, by its version.
fn is_entry_type(ty: Type) -> bool {
    ty.int_bits() == Some(32) || ty.address_space() == Some(LDS)
}

pub fn entry_for(symbol: Global, ty: Type) -> Value {
    if ty.is_pointer() { symbol.value() } else { symbol.value().address_as(ty) }
}

/// A new table that holds, for each kernel id, the symbol of `variable` in that kernel.
pub fn add(variable: Global, symbols: &[(usize, Global)]) -> Global {
    let (module, word) = (variable.module(), variable.module().int(32));
    let mut entries = vec![word.undef(); symbols.iter().map(|&(id, _)| id + 1).fold(LEAST_ROWS, usize::max)];
    symbols.iter().for_each(|&(id, symbol)| entries[id] = entry_for(symbol, word));
    let table =
        module.add_global(&format!("{}.table", variable.name()), word.array_constant(&entries), CONSTANT);
    table.set_read_only();
    table.value().attach(VARIABLE, &[variable.value()]);
    table
}

/// Reads the running kernel's entry at the top of `function`.
pub fn look_up(table: Global, function: Function) -> Value {
    let (module, build) = (table.module(), function.prologue());
    let id = build.intrinsic(KERNEL_ID, &[], &[]);
    let address = build.load(module.int(32), build.element(table.value(), id, ENTRY_BYTES));
    build.convert(address, module.pointer(LDS))
}
