//! Lets all objects' copies of one kernel, as of a template, share their variables in shared memory.
//!
//! NVIDIA's linker keeps one copy of the kernel but charges it for the variables of all, which can make it
//! too large to launch. Variables with the same name are merged instead.

use ompforge_gpu::{SHARED_ADDRESS_SPACE, may_link_machine_code};
use ompforge_llvm::{Function, Global, Linkage, Module, Value, reachable};
use std::collections::HashMap;

/// Call this when optimization is over. Returns whether the module changed.
pub fn merge_across_objects(module: Module) -> bool {
    if !may_link_machine_code(module) {
        return false;
    }
    let is_private =
        |each: &Global| each.address_space() == SHARED_ADDRESS_SPACE && each.value().is_local_symbol();
    let mut counts: HashMap<String, usize> = HashMap::new();
    for variable in module.globals().into_iter().filter(is_private) {
        let Some(kernel) = only_user(variable).filter(|each| each.attribute("kernel").is_some()) else {
            continue;
        };
        // Variables of one size and alignment can stand in for each other.
        let stem = format!("{}_shared_{}_{}", kernel.name(), variable.bytes(), variable.value().alignment());
        let count = counts.entry(stem.clone()).and_modify(|count| *count += 1).or_default();
        variable.value().set_name(&format!("{stem}_{count}"));
        variable.set_linkage(Linkage::LinkOnceODR);
    }
    !counts.is_empty()
}

fn only_user(variable: Global) -> Option<Function> {
    let is_part = |each: &Value| each.is_constant() && each.as_global().is_none();
    let parts = reachable([variable.value()], |each| each.users().into_iter().filter(is_part));
    let users = parts.into_iter().flat_map(Value::users).filter(|each| !is_part(each));
    let functions: Vec<Function> =
        users.map(|each| each.is_instruction().then(|| each.function())).collect::<Option<_>>()?;
    functions.first().copied().filter(|first| functions.iter().all(|each| each == first))
}
