//! Carries clang's own form of a kernel, and of the functions that open regions for it, to the device link.
//!
//! The compile step optimizes the originals as usual, so a link without the plugin loses nothing. But the passes cannot
//! reshape an optimized loop. So each also gets an `optnone` *twin* that nothing runs, which the link rewrites instead.
//!
//! An original keeps its twin alive by storing its address to a variable that nothing reads. Only a link can see that,
//! and one without the plugin then drops them all.

use crate::link;
use ompforge_abi::Lowering;
use ompforge_llvm::{Function, Global, Linkage, Module, Op, Value};
use ompforge_openmp::{Effects, Kernel, Program, protect_scans, runtime};
use ompforge_options::IN_LINK_VARIABLE;
use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

/// On a twin: those of [`DISPLACED`] that it had.
const TWIN: &str = "ompforge-twin";
const DISPLACED: [&str; 4] = ["noinline", "alwaysinline", "optsize", "minsize"];
/// On an original that other files can see, and on its twin. A name would not do, since the link may take another file's
/// function of that name.
const PAIR: &str = "ompforge-pair";
const ANCHOR: &str = "ompforge_twin_anchor";

/// Returns whether there were any.
pub fn make(module: Module) -> bool {
    let has_twins = module.functions().iter().any(|each| each.attribute(TWIN).is_some());
    let originals = if has_twins || std::env::var_os(IN_LINK_VARIABLE).is_none() {
        Vec::new()
    } else {
        originals(module)
    };
    // Two files may have one name, so their text tells them apart.
    let mut file = DefaultHasher::new();
    originals.first().inspect(|_| module.print().hash(&mut file));
    let twins: HashMap<Function, Function> = originals.iter().map(|&each| (each, each.duplicate())).collect();
    for original in &originals {
        let twin = twins[original];
        twin.value().set_name(&format!("{}.twin", original.name()));
        if !original.value().is_local_symbol() {
            let pair = format!("{:x}:{}", file.finish(), original.name());
            [*original, twin].iter().for_each(|each| each.set_attribute(PAIR, &pair));
            original.prologue().store(twin.value().address_as(module.int(64)), anchor(module).value());
        }
        if original.attribute("kernel").is_some() {
            twin.remove_attribute("kernel");
            twin.set_calling_convention(0);
        }
        let own: Vec<&str> = DISPLACED.into_iter().filter(|flag| twin.has_flag(flag)).collect();
        twin.set_attribute(TWIN, &own.join(" "));
        twin.remove_flags(&own);
        twin.add_flags(&["optnone", "noinline"]);
        redirect(twin, &twins);
        protect_scans(twin);
    }
    !twins.is_empty()
}

fn anchor(module: Module) -> Global {
    module.global(ANCHOR).unwrap_or_else(|| {
        let anchor = module.add_global(ANCHOR, module.int(64).zero(), 1);
        anchor.set_linkage(Linkage::WeakAny);
        anchor.value().hide();
        anchor
    })
}

fn originals(module: Module) -> Vec<Function> {
    let (waiting, program) = (link::waiting_for_link(module), Program::new(module));
    let has_constructs = |function: Function| {
        let mut calls = program.reached_from(function).into_iter().flat_map(runtime::calls_in);
        calls.any(|(_, lowering)| matches!(lowering, Lowering::Fork | Lowering::Loop(_)))
    };
    let is_root = |each: &Function| !each.value().is_local_symbol() && has_constructs(*each);
    let reached = program.reached_from_all(&waiting.into_iter().filter(is_root).collect::<Vec<_>>());
    let calls = reached.iter().copied().flat_map(runtime::calls_in);
    let callbacks: HashSet<Function> =
        calls.flat_map(|(call, _)| call.arguments()).filter_map(|each| each.as_function()).collect();
    let needs_twin = |each: &Function| {
        let is_wanted =
            callbacks.contains(each) || program.effects_of_function(*each).contains(Effects::RUNTIME);
        is_wanted && each.has_final_body() && !each.has_flag("optnone") && !runtime::owns(*each)
    };
    reached.into_iter().filter(needs_twin).collect()
}

/// Only calls and the runtime's callbacks change, since the program may compare any other address.
fn redirect(function: Function, twins: &HashMap<Function, Function>) {
    for call in function.with_op(Op::Call) {
        let is_runtimes = runtime::lowering(call).is_some();
        let callee = call.operands().len() - 1;
        for (index, operand) in
            call.operands().into_iter().enumerate().filter(|&(index, _)| is_runtimes || index == callee)
        {
            operand
                .as_function()
                .and_then(|each| twins.get(&each))
                .inspect(|twin| call.set_operand(index, twin.value()));
        }
    }
}

/// The twins of a linked module.
pub struct Twins {
    all: Vec<Function>,
    /// For each kernel that has taken its twin's body, its own.
    set_aside: Vec<(Function, Function)>,
}

impl Twins {
    /// Gives the `kernels` their twins' bodies.
    pub fn put_in_place(module: Module, kernels: &[Kernel]) -> Twins {
        let mut all: Vec<Function> =
            module.functions().into_iter().filter(|each| each.attribute(TWIN).is_some()).collect();
        let stores = module.global(ANCHOR).map(|anchor| anchor.value().users()).unwrap_or_default();
        stores.into_iter().filter(|user| user.has_op(Op::Store)).for_each(Value::erase);
        all.iter().for_each(|twin| twin.remove_dead_constants());
        let by_pair: HashMap<String, Function> =
            all.iter().filter_map(|&twin| Some((twin.attribute(PAIR)?, twin))).collect();
        let with_twin = |original: Function| {
            let twin = *by_pair.get(&original.attribute(PAIR)?)?;
            (original != twin && original.ty() == twin.ty() && original.has_final_body())
                .then_some((original, twin))
        };
        let by_original: HashMap<Function, Function> =
            module.functions().into_iter().filter_map(with_twin).collect();
        for &twin in &all {
            twin.remove_flags(&["optnone", "noinline"]);
            twin.add_flags(&twin.attribute(TWIN).unwrap_or_default().split_whitespace().collect::<Vec<_>>());
            twin.remove_attribute(TWIN);
            redirect(twin, &by_original);
        }
        let mut set_aside = Vec::new();
        for (kernel, &twin) in
            kernels.iter().filter_map(|it| Some((it.function, by_original.get(&it.function)?)))
        {
            let own = kernel.duplicate();
            own.remove_attribute("kernel");
            set_aside.push((kernel, own));
            all.retain(|&each| each != twin);
            kernel.adopt_body(twin);
        }
        Twins { all, set_aside }
    }

    /// A kernel that was not rewritten gets its own body back. Returns whether the module had any twins.
    pub fn clear_away(mut self) -> bool {
        let had_any = !(self.all.is_empty() && self.set_aside.is_empty());
        for (kernel, own) in self.set_aside {
            if Kernel::read(kernel).is_some_and(|kernel| kernel.is_rewritten()) {
                own.erase();
                simplify(kernel);
            } else {
                kernel.adopt_body(own);
            }
        }
        while let Some(index) = self.all.iter().position(|twin| twin.value().is_unused()) {
            self.all.swap_remove(index).erase();
        }
        self.all.into_iter().for_each(simplify);
        had_any
    }
}

/// The link's own pipeline expects rotated loops. Whatever needs the target's costs is left to it.
fn simplify(function: Function) {
    const TIDY: &str = "simplifycfg,instcombine<no-verify-fixpoint>";
    function.run_passes(&format!("sroa,early-cse,{TIDY},loop-mssa(loop-rotate,licm),{TIDY}"));
}
