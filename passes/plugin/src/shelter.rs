//! Keeps LLVM's `openmp-opt` away from code that has no use for it, because it miscompiles plain GPU code.
//!
//! ```text
//! x = 1; do { use(x); advance(&x); } while (…);     // becomes use(1)
//! if (thread == 0) x = mine; barrier; use(x);       // becomes use(mine)
//! fill(team_array);                                 // disappears
//! ```
//!
//! It leaves `optnone` functions alone, so *sheltered* ones carry that flag for as long as it runs.

use ompforge_gpu::SHARED_ADDRESS_SPACE;
use ompforge_llvm::watch::{AroundPass, around_module_pass, skip_call_graph_pass};
use ompforge_llvm::{Diagnostic, Function, Location, Module, Op, Uses, Value};
use ompforge_openmp::shelter::{ATTRIBUTE as SHELTERED, is_always};
use ompforge_openmp::{Effects, Kernel, Library, Program, runtime};
use ompforge_options::IN_LINK_VARIABLE;
use std::collections::HashSet;

/// While `openmp-opt` runs: those of [`DISPLACED`] that a function had before.
const OWN_FLAGS: &str = "ompforge-own-flags";
const ADDED: [&str; 2] = ["optnone", "noinline"];
const DISPLACED: [&str; 5] = ["optnone", "noinline", "alwaysinline", "optsize", "minsize"];

struct OpenMpOpt;

pub fn watch_pipeline() {
    around_module_pass::<OpenMpOpt>();
    skip_call_graph_pass("OpenMPOptCGSCCPass", SHELTERED);
}

/// Shelters rewritten kernels, and all functions that no other user of the runtime reaches. Those users
/// need `openmp-opt` to see their callees, unless they are `waiting` for the device link, which runs it too.
/// Returns whether any function is sheltered.
pub fn choose(module: Module, waiting: &[Function]) -> bool {
    let program = Program::new(module);
    let rewritten =
        Kernel::all(module).into_iter().filter(Kernel::is_rewritten).map(|kernel| kernel.function);
    let spared: HashSet<Function> = rewritten.chain(waiting.iter().copied()).collect();
    let functions = program.own_functions();
    let uses_runtime = |each: &Function| {
        !spared.contains(each)
            && !is_always(*each)
            && program.effects_of_function(*each).contains(Effects::RUNTIME)
    };
    let users: Vec<Function> = functions.iter().copied().filter(uses_runtime).collect();
    let exposed: HashSet<Function> = program.reached_from_all(&users).into_iter().collect();
    for function in functions.iter().filter(|&&each| !is_always(each)) {
        match exposed.contains(function) {
            true => function.remove_attribute(SHELTERED),
            false => function.set_attribute(SHELTERED, ""),
        }
    }
    // `openmp-opt` would have found this, and without it AMD's back end reserves a stack of no known size.
    let acyclic =
        functions.iter().filter(|&&each| each.attribute(SHELTERED).is_some() && program.never_recurses(each));
    acyclic.for_each(|function| function.add_flags(&["norecurse"]));
    functions.iter().any(|function| function.attribute(SHELTERED).is_some())
}

/// For a device link without the plugin: makes `openmp-opt` give up on the shared variables of sheltered
/// code, and on the functions that are handed them. Returns whether there were any.
pub fn prepare_for_link(module: Module) -> bool {
    warn_of_link_without_plugin(module);
    let is_sheltered = |user: &Value| user.is_instruction() && user.function().attribute(SHELTERED).is_some();
    let (program, mut symbols) = (Program::new(module), Vec::new());
    // Its calls are safe if it has shared variables of its own, and AMD's back end would warn if it outlived them.
    let is_at_risk =
        |callee: &Function| !callee.is_intrinsic() && program.shared_variables(*callee).is_empty();
    for variable in module.globals().into_iter().filter(|each| each.address_space() == SHARED_ADDRESS_SPACE) {
        let uses = Uses::of(variable.value());
        if uses
            .accesses()
            .chain(uses.calls.iter().chain(&uses.escapes).copied())
            .any(|each| is_sheltered(&each))
        {
            symbols.push(variable.value());
            let own = uses.calls.iter().filter(|&&call| Library::of(call).is_none());
            let callees = own.filter_map(|call| call.callee());
            symbols.extend(callees.filter(is_at_risk).map(Function::value));
        }
    }
    module.keep_symbols_alive(&symbols);
    !symbols.is_empty()
}

/// Nothing in the IR can keep such a link from the first fault, short of keeping the variable in memory for good.
fn warn_of_link_without_plugin(module: Module) {
    if runtime::is_linked_into(module) || std::env::var_os(IN_LINK_VARIABLE).is_some() {
        return;
    }
    let is_programs = |call: &Value| {
        call.callee().is_some_and(|callee| !callee.is_intrinsic() && !runtime::owns(callee))
            && Library::of(*call).is_none()
    };
    let sheltered = module.functions().into_iter().filter(|each| each.attribute(SHELTERED).is_some());
    let locals = sheltered.flat_map(|function| function.with_op(Op::Alloca));
    if let Some(call) = locals.flat_map(|local| Uses::of(local).calls).find(is_programs) {
        let text = format!(
            "LLVM's openmp-opt may miscompile this call's local variable at the device link, which -fpass-plugin \
             does not reach; build with 'ompforge cc', or add {} to the link and set {IN_LINK_VARIABLE}=1",
            ompforge_gpu::flag_for_plugin_in_link(module)
        );
        call.function().diagnose(Diagnostic::Warning, Location::of(call), "OF403", &text);
    }
}

impl AroundPass for OpenMpOpt {
    const CLASS: &str = "OpenMPOptPass";

    fn before(module: Module) {
        // The driver may load the plugin twice.
        let is_due =
            |each: &Function| each.attribute(SHELTERED).is_some() && each.attribute(OWN_FLAGS).is_none();
        for function in module.functions().into_iter().filter(is_due) {
            let own: Vec<&str> = DISPLACED.into_iter().filter(|flag| function.has_flag(flag)).collect();
            function.set_attribute(OWN_FLAGS, &own.join(" "));
            function.remove_flags(&own);
            function.add_flags(&ADDED);
        }
    }

    /// This also finds the internal copies that `openmp-opt` has made.
    fn after(module: Module) {
        for function in module.functions() {
            let Some(own) = function.attribute(OWN_FLAGS) else { continue };
            function.remove_attribute(OWN_FLAGS);
            function.remove_flags(&ADDED);
            function.add_flags(&own.split_whitespace().collect::<Vec<_>>());
        }
    }
}
