//! The host compile may [respell](ompforge_abi::fingerprint) kernels' names in the embedded code. Where bitcode also
//! holds a hash of each name, the link then takes those symbols for unused, unless they are marked as kept.

use ompforge_abi::symbol::REGION_PREFIX;
use ompforge_llvm::{CAPABILITIES, Linkage, Module};

/// Returns whether the module changed.
pub fn keep_respelled_symbols(module: Module) -> bool {
    if !CAPABILITIES.stores_name_hashes {
        return false;
    }
    let functions = module.functions().into_iter().map(|function| (function.value(), function.linkage()));
    let symbols =
        functions.chain(module.globals().into_iter().map(|global| (global.value(), global.linkage())));
    let exported = symbols
        .filter(|(symbol, linkage)| *linkage == Linkage::WeakODR && symbol.name().starts_with(REGION_PREFIX));
    let exported: Vec<_> = exported.map(|(symbol, _)| symbol).collect();
    module.keep_symbols_alive(&exported);
    !exported.is_empty()
}
