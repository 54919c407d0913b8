//! Makes the back end respect a sound layout, and leaves nothing for LLVM's own lowering to change.

use super::footprint::KernelFootprint;
use super::inventory::Inventory;
use super::symbol::{self, BALLAST, Symbol};
use super::table::Kind;
use ompforge_llvm::symbols::REALIGNS_PLACED_LDS;
use ompforge_llvm::{Builder, Global, Linkage, Op};

const NO_KERNEL_ID: &str = "amdgpu-no-lds-kernel-id";

pub fn seal(inventory: &Inventory) {
    let module = inventory.module;
    pass_kernel_ids(inventory);
    inventory.kernels.iter().for_each(|kernel| declare_frame(inventory, kernel));
    module.expand_constant_users(&inventory.globals(|each| !symbol::is_stock_struct(each.global)));
    for each in inventory.symbols.iter().filter(|each| each.address.is_none() && !each.is_dynamic()) {
        // No kernel reaches it, but LLVM's coarser call graph may think so and reject the mix.
        each.global.value().set_alignment(each.wide_alignment() as u32);
        symbol::place(each.global, 0);
    }
    keep_names(inventory);
    let symbols: Vec<Symbol> = inventory.symbols.iter().map(|each| Symbol::read(each.global)).collect();
    keep_alignments(inventory, &symbols);
    symbols.iter().for_each(emit_no_relocations);
}

/// With this attribute on the way from a kernel to a lookup, the id is silently not passed.
fn pass_kernel_ids(inventory: &Inventory) {
    for function in inventory.uses.functions_that_need_the_id() {
        function.remove_attribute(NO_KERNEL_ID);
        function.calls().into_iter().for_each(|call| call.remove_call_attribute(NO_KERNEL_ID));
    }
}

/// The back end moves allocas into the LDS that it believes free, judging by the symbols in the
/// kernel's own body. A marker forbids that; *ballast* stands for the rest of the frame.
fn declare_frame(inventory: &Inventory, kernel: &KernelFootprint) {
    let mention = |it: Global| Builder::before(kernel.function.entry().first()).explicit_use(it.value());
    if let Some(marker) = kernel.marker {
        if !kernel.mentions(marker) {
            mention(inventory.symbols[marker].global);
        }
        return;
    }
    let seen: u64 = kernel.own.iter().map(|&index| inventory.symbols[index].bytes).sum();
    let unseen = kernel.frame_bytes().saturating_sub(seen);
    let is_ballast = |it: Global| it.value().attachment(BALLAST).is_some();
    let has_ballast =
        || kernel.function.calls().iter().any(|it| it.operand(0).as_global().is_some_and(is_ballast));
    if unseen >= 16 && !kernel.function.with_op(Op::Alloca).is_empty() && !has_ballast() {
        let ballast =
            symbol::add(inventory.module, &format!("{}.ballast", kernel.function.name()), unseen, 16);
        symbol::place(ballast, 0);
        ballast.value().attach(BALLAST, &[]);
        mention(ballast);
    }
}

/// LLVM 19 raises the alignment of definitions, wherever they lie. It leaves declarations alone.
fn keep_alignments(inventory: &Inventory, symbols: &[Symbol]) {
    let is_at_risk = |symbol: &Symbol| REALIGNS_PLACED_LDS && symbol.wide_alignment() > symbol.alignment;
    let at_risk: Vec<Symbol> = symbols.iter().copied().filter(is_at_risk).collect();
    symbol::make_declarations(inventory.module, &at_risk);
}

/// The optimizer must not split a placed variable, nor think that it sees every use of a copy. And
/// LLVM's lowering erases unused symbols, but a later link needs the exported ones and those behind tables.
fn keep_names(inventory: &Inventory) {
    let behind_table =
        |global: Global| inventory.tables.iter().any(|table| table.kind == Kind::Variable(global));
    let is_needed = |each: &Symbol| {
        let (global, value) = (each.global, each.global.value());
        global.remove_dead_constants();
        let is_exported = global.initializer().is_some() && !value.is_local_symbol();
        let is_placed = global.initializer().is_some() && symbol::is_placed_by_this_pass(global);
        is_placed || value.is_unused() && (is_exported || each.is_dynamic() && behind_table(global))
    };
    inventory.module.keep_alive(&inventory.globals(is_needed));
}

/// LDS symbols are not in the code object, so nothing there may refer to one.
fn emit_no_relocations(symbol: &Symbol) {
    let (global, triple) = (symbol.global, symbol.global.module().triple());
    global.value().detach("dbg");
    // Other systems leave the addresses of symbols with plain external linkage to their linker.
    let has_own_linker = !triple.contains("amdhsa") && !triple.contains("amdpal");
    if has_own_linker && global.linkage() == Linkage::External && !symbol.is_dynamic() {
        global.set_linkage(if global.initializer().is_some() {
            Linkage::WeakODR
        } else {
            Linkage::ExternalWeak
        });
    }
}
