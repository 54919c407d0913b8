//! `omp-lds`: gives every AMDGPU LDS variable an address, and every kernel its frame size.
//!
//! ```text
//! @tile = addrspace(3) global [8 x i32] poison     @tile = … poison, align 16, !absolute_symbol !{i32 0, i32 1}
//! define amdgpu_kernel void @k()                   define amdgpu_kernel void @k() "amdgpu-lds-size"="32"
//! ```
//!
//! A *symbol* is a global in LDS. A variable with several addresses has one symbol for each: its
//! *origin* and *copies* that name the origin in metadata. Functions find the right one in a *table*
//! indexed by kernel id. An address is a *pin* unless a lowering, this one or LLVM's, chose it.
//!
//! A layout that passes `audit` stays. Any other is taken back by `reopen`, made anew by `plan` and
//! written by `place`. `seal` then adds what the back end needs in order to respect it.

#![forbid(unsafe_code)]

mod assertions;
mod audit;
mod entry_point;
pub mod facts;
mod footprint;
mod frame;
mod ids;
mod inventory;
mod place;
mod plan;
mod prepare;
mod reopen;
mod report;
mod seal;
mod symbol;
mod table;
mod use_graph;

use inventory::Inventory;
use ompforge_llvm::Module;
use report::Error;

/// LLVM's passes in the device link that reject a mix of placed and unplaced variables. Code
/// generation runs them all again.
const STOCK_PASSES: [&str; 3] =
    ["AMDGPULowerModuleLDSPass", "AMDGPULowerExecSyncPass", "AMDGPUSwLowerLDSPass"];

/// To be called while a link's pipeline is built.
pub fn replace_stock_lowering() {
    STOCK_PASSES.into_iter().for_each(ompforge_llvm::symbols::skip_pass);
}

fn is_amd(module: Module) -> bool {
    ompforge_abi::Vendor::of_triple(&module.triple()) == Some(ompforge_abi::Vendor::Amd)
}

/// Takes back the lowerings in freshly linked code before the optimizer sees it: two symbols for one
/// variable would mislead it. Pins are kept from being split or dropped. Returns whether there was work.
pub fn open_for_link(module: Module) -> bool {
    let has_addresses =
        || symbol::globals(module).into_iter().any(|global| symbol::address(global).is_some());
    if !is_amd(module) || !has_addresses() || prepare::stock_fallback(module).is_some() {
        return false;
    }
    match prepare::simplify_symbols(module).and_then(|()| reopen::reopen(Inventory::read(module))) {
        Ok(inventory) => module.keep_alive(&inventory.globals(|each| each.pinned)),
        Err(error) => error.report(module),
    }
    true
}

/// Returns whether the module may have changed.
pub fn run(module: Module) -> bool {
    if !is_amd(module) {
        return false;
    }
    prepare::remove_dead_code(module);
    if symbol::globals(module).is_empty() {
        return true;
    }
    match prepare::stock_fallback(module) {
        Some(fallback) => fallback.report(),
        None => lower(module).unwrap_or_else(|error| error.report(module)),
    }
    true
}

fn lower(module: Module) -> Result<(), Error> {
    prepare::simplify_symbols(module)?;
    let mut inventory = Inventory::read(module);
    if !audit::is_sound(&inventory) {
        inventory = reopen::reopen(inventory)?;
        let frames = plan::plan(&inventory)?;
        place::place(&inventory, &frames)?;
        inventory = Inventory::read(module);
    }
    seal::seal(&inventory);
    report::frames(&inventory);
    module.run_passes("globaldce");
    Ok(())
}
