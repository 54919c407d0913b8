//! What comes before any layout: removing dead code, and finding input that cannot be lowered.

use super::assertions::functions_with_assertions;
use super::inventory::Inventory;
use super::report::{Error, StockFallback};
use super::symbol::{self, LDS, Symbol};
use super::table::{self, Table};
use super::use_graph::{is_lds_pointer, is_used_list, parts};
use ompforge_llvm::{Block, Builder, Function, Global, Module, Op, Value, reachable};

/// Graphics shaders and the functions that they call.
const SHADER_CONVENTIONS: [u32; 11] = [87, 88, 89, 90, 93, 95, 96, 100, 104, 105, 124];

/// Does now what code generation would do later. Variables of dead functions then take no space, and
/// LLVM 19, which crashes on an internal function that nothing calls, finds none.
pub fn remove_dead_code(module: Module) {
    merge_used_lists(module);
    module.run_passes("always-inline");
    // At -O0, assertions that are off would still make the link ask for the GPU's C library.
    functions_with_assertions(module)
        .into_iter()
        .for_each(|each| each.run_passes("instsimplify,simplifycfg"));
    for function in module.functions().into_iter().filter(|function| !function.is_declaration()) {
        if reachable([function.entry()], Block::successors).len() < function.blocks().len() {
            function.remove_unreachable_blocks();
        }
        // The back end finds a marker by its name, so even an unused one is alive.
        let marker = module.global(&symbol::marker_name(function)).map(Global::value);
        if let Some(marker) = marker.filter(|marker| marker.is_unused()) {
            Builder::before(function.entry().first()).explicit_use(marker);
        }
    }
    module.run_passes("globaldce");
}

/// flang starts a new `llvm.compiler.used` for each entry, and LLVM numbers them.
fn merge_used_lists(module: Module) {
    let is_stray = |each: &Global| each.name().starts_with("llvm.compiler.used") && !is_used_list(*each);
    for list in module.globals().into_iter().filter(is_stray) {
        let entries = list.initializer().map(Value::operands).unwrap_or_default();
        list.erase();
        module
            .keep_symbols_alive(&Vec::from_iter(entries.iter().map(|each| each.strip(&[Op::AddrSpaceCast]))));
    }
}

/// Finds features that code generation lowers by itself, and only while no variable has an address.
pub fn stock_fallback(module: Module) -> Option<StockFallback> {
    let mut functions = module.functions();
    functions.retain(|function| !function.is_declaration());
    let find = |cause, test: &dyn Fn(Function) -> bool| {
        functions
            .iter()
            .copied()
            .find(|&function| test(function))
            .map(|function| StockFallback { function, cause })
    };
    let has_special_type = symbol::globals(module).iter().any(|global| !global.ty().is_plain_data());
    find("is graphics code", &|function| SHADER_CONVENTIONS.contains(&function.calling_convention()))
        .or_else(|| find("uses AddressSanitizer", &|function| function.has_flag("sanitize_address")))
        .or_else(|| find("is in a module with named barriers or opaque LDS types", &|_| has_special_type))
        .or_else(|| (!has_special_type).then(|| constructor_with_lds(module))?)
}

/// The kernels that run constructors and destructors do not exist before code generation.
fn constructor_with_lds(module: Module) -> Option<StockFallback> {
    let lists = ["llvm.global_ctors", "llvm.global_dtors"].map(|name| module.global(name)?.initializer());
    let listed: Vec<Function> =
        lists.into_iter().flatten().flat_map(parts).filter_map(Value::as_function).collect();
    let uses = (!listed.is_empty()).then(|| Inventory::read(module).uses)?;
    let function =
        listed.into_iter().find(|&it| uses.reached_from(it).iter().any(|node| !node.symbols.is_empty()))?;
    Some(StockFallback { function, cause: "is a constructor or destructor that reaches LDS" })
}

/// Leaves only the forms that the later steps know.
pub fn simplify_symbols(module: Module) -> Result<(), Error> {
    if module.size_of(module.pointer(LDS)) != 4 {
        module.use_target_layout();
    }
    symbol::restore_pins(module);
    let is_lds = |part: &Value| part.as_global().is_some_and(|global| global.address_space() == LDS);
    module
        .aliases()
        .into_iter()
        .filter(|&alias| parts(alias).iter().any(is_lds))
        .for_each(Value::erase_alias);
    let globals = symbol::globals(module);
    // Only a global with a name can be kept alive.
    globals
        .iter()
        .filter(|global| global.name().is_empty())
        .for_each(|global| global.value().set_name("lds"));
    if let Some(&global) = globals.iter().find(|&&global| symbol::has_vague_pin(global)) {
        return Err(Error::vague_pin(global));
    }
    let mut empty: Vec<Symbol> = globals.into_iter().map(Symbol::read).collect();
    empty.retain(|each| each.is_dynamic() && each.global.initializer().is_some());
    symbol::make_declarations(module, &empty);
    let is_holder =
        |&it: &Global| !is_used_list(it) && Table::read(it).is_none() && !table::is_handwritten(it);
    module.globals().into_iter().filter(is_holder).try_for_each(check_initializer)
}

/// An initializer can hold an LDS address only as an offset that is the same in every kernel.
fn check_initializer(holder: Global) -> Result<(), Error> {
    let parts = holder.initializer().map(parts).unwrap_or_default();
    let is_flat = |part: &Value| part.has_op(Op::AddrSpaceCast) && is_lds_pointer(part.operand(0));
    let variable_in =
        |part: &Value| part.underlying_object().as_global().filter(|it| it.address_space() == LDS);
    let variables: Vec<Global> =
        parts.iter().filter(|part| is_lds_pointer(**part)).filter_map(variable_in).collect();
    if !variables.is_empty() && is_unread(holder) {
        // Clang makes such a holder for every static variable in `declare target`.
        holder.set_initializer(holder.ty().zero());
        return Ok(());
    }
    let flat = parts.iter().filter(|part| is_flat(part)).find_map(variable_in);
    match flat.or_else(|| variables.into_iter().find(|variable| variable.bytes() == 0)) {
        Some(variable) => Err(Error::in_initializer(holder, variable)),
        None => Ok(()),
    }
}

fn is_unread(holder: Global) -> bool {
    let is_list = |user: &Value| user.as_global().is_some_and(is_used_list);
    let is_expression =
        |user: &Value| user.is_constant() && user.as_global().is_none() && user.aliasee().is_none();
    let users =
        reachable(holder.value().users(), |user| if is_expression(&user) { user.users() } else { vec![] });
    holder.value().is_local_symbol() && users.iter().all(|user| is_expression(user) || is_list(user))
}
