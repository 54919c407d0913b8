//! What all drafts of a module share: facts about its functions, and tidied copies of them to inline.

use crate::effects::CallGraph;
use crate::runtime::STAND_IN;
use crate::{ConstantCopy, Effects, Globalized, Library, Marker, Runtime, marker};
use ompforge_gpu::is_math_library;
use ompforge_llvm::{Builder, Function, Global, Module, Op, Uses, Value, reachable};
use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;

pub struct Program {
    module: Module,
    calls: CallGraph,
    tidied: RefCell<HashMap<Function, Function>>,
    constant_copies: Vec<ConstantCopy>,
    uses_dynamic_memory: OnceCell<bool>,
}

impl Program {
    /// The module's functions must not change while this lives, except for kernels.
    pub fn new(module: Module) -> Program {
        Program {
            module,
            calls: CallGraph::default(),
            tidied: RefCell::default(),
            constant_copies: ConstantCopy::all(module),
            uses_dynamic_memory: OnceCell::new(),
        }
    }

    /// What an instruction may do, with all that it calls.
    pub fn effects(&self, instruction: Value) -> Effects {
        self.calls.effects(instruction)
    }

    pub fn effects_of_function(&self, function: Function) -> Effects {
        self.calls.total(function)
    }

    /// A function, its known callees and the parallel regions that they open.
    pub fn reached_from(&self, function: Function) -> Vec<Function> {
        self.reached_from_all(&[function])
    }

    pub fn reached_from_all(&self, functions: &[Function]) -> Vec<Function> {
        self.calls.reached(functions)
    }

    /// The functions that the program defines, as opposed to the runtime and the math library.
    pub fn own_functions(&self) -> Vec<Function> {
        let is_entry = |each: &Function| {
            let open = !each.value().is_local_symbol() || has_address_taken(*each);
            open && !each.is_declaration() && !Runtime::owns(*each) && !is_math_library(&each.name())
        };
        self.calls.reached(&self.module.functions().into_iter().filter(is_entry).collect::<Vec<_>>())
    }

    pub fn shared_variables(&self, function: Function) -> Vec<Global> {
        self.calls.shared_variables(function)
    }

    /// `LIBOMPTARGET_SHARED_MEMORY_SIZE` adds that memory to every kernel, so one use counts for all.
    pub fn uses_dynamic_memory(&self) -> bool {
        let uses = |function| self.calls.own_effects(function).contains(Effects::DYNAMIC_MEMORY);
        *self.uses_dynamic_memory.get_or_init(|| self.own_functions().into_iter().any(uses))
    }

    /// Directly, through other functions or through a pointer.
    pub fn may_recurse(&self, function: Function) -> bool {
        // The runtime alone calls a region's body.
        let is_forked = |user: &Value| Runtime::of(*user) == Some(Runtime::Fork);
        let is_target = || has_address_taken(function) && !function.value().users().iter().any(is_forked);
        self.calls.is_recursive(function)
            || (self.effects_of_function(function).contains(Effects::INDIRECT)
                && function.attribute("kernel").is_none()
                && is_target())
    }

    /// Whether a recursion may run below any of these calls.
    pub fn reaches_recursion(&self, calls: &[Value]) -> bool {
        let callees: Vec<Function> = calls.iter().filter_map(|call| call.callee()).collect();
        let uses_pointers = calls.iter().any(|&call| self.effects(call).contains(Effects::INDIRECT));
        let below = if uses_pointers { self.own_functions() } else { self.reached_from_all(&callees) };
        below.into_iter().any(|each| self.may_recurse(each))
    }

    pub fn never_recurses(&self, function: Function) -> bool {
        let is_known =
            function.has_final_body() && !self.effects_of_function(function).intersects(Effects::OBSERVES);
        is_known && !self.calls.is_recursive(function)
    }

    pub(crate) fn can_inline(&self, function: Function) -> bool {
        function.can_inline() && !self.calls.is_recursive(function)
    }

    /// A [`tidied_copy`] for a draft.
    pub(crate) fn working_copy(&self, function: Function) -> Function {
        let copy = tidied_copy(function);
        self.constant_copies
            .iter()
            .filter(|each| each.owner == function)
            .for_each(|each| each.move_to_stack(copy));
        copy
    }

    fn tidied(&self, function: Function) -> Function {
        *self.tidied.borrow_mut().entry(function).or_insert_with(|| self.working_copy(function))
    }

    /// The size of a function's globalized locals whose addresses it, or a callee, stores or hands to unknown code.
    /// LLVM returns the others to the stack.
    pub fn escaping_bytes(&self, function: Function) -> u64 {
        let locals = self
            .tidied(function)
            .with_op(Op::Alloca)
            .into_iter()
            .filter(|each| each.has_tag(Globalized::TAG));
        locals.filter(|&local| self.escapes(local)).filter_map(Value::allocated_bytes).sum()
    }

    fn escapes(&self, local: Value) -> bool {
        let mut escapes = false;
        reachable([local], |pointer| {
            let (uses, mut aliases) = (Uses::of(pointer), Vec::new());
            escapes |= uses.escapes.iter().any(|each| !each.has_op(Op::Return));
            for call in uses.calls {
                // A callee may return what it was given.
                aliases.extend(call.ty().is_pointer().then_some(call));
                if Library::of(call).is_some() || Runtime::of(call).is_some() {
                    continue;
                }
                let callee = call.callee().filter(|callee| callee.has_final_body() && !callee.is_variadic());
                escapes |= callee.is_none();
                let parameters = callee.map(|callee| self.tidied(callee).parameters()).unwrap_or_default();
                let passed = call
                    .arguments()
                    .into_iter()
                    .zip(parameters)
                    .filter(|(each, _)| uses.derived.contains(each));
                aliases.extend(passed.map(|(_, parameter)| parameter));
            }
            aliases
        });
        escapes
    }

    /// Inlines a tidied copy of the callee. Returns the number of instructions that this added.
    pub(crate) fn inline(&self, call: Value) -> Option<usize> {
        let callee = call.callee()?;
        let copy = self.tidied(callee);
        call.set_operand(call.operands().len() - 1, copy.value());
        call.inline().then(|| copy.instructions().len())
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        let copies: Vec<Function> = self.tidied.take().into_values().collect();
        let ours = self.module.functions().into_iter().filter(|each| each.name().starts_with(marker::PREFIX));
        for function in
            copies.into_iter().chain(ours.filter(|each| each.is_declaration()).collect::<Vec<_>>())
        {
            if function.value().is_unused() {
                function.erase();
            }
        }
    }
}

fn has_address_taken(function: Function) -> bool {
    let only_calls =
        |user: &Value| user.callee() == Some(function) && !user.arguments().contains(&function.value());
    !function.value().users().iter().all(only_calls)
}

/// A copy in SSA form with its globalized locals back on the stack and its runtime calls on stand-ins.
pub(crate) fn tidied_copy(function: Function) -> Function {
    let copy = function.duplicate();
    for local in Globalized::all_in(copy) {
        local.move_to_stack().set_tag(Globalized::TAG, true);
    }
    Globalized::move_variable_lengths_to_stack(copy);
    // In optimized code, `tail` promises that a callee touches nothing on this stack.
    copy.calls().into_iter().for_each(Value::clear_tail_mark);
    for (call, runtime) in Runtime::calls_in(copy) {
        let callee = call.callee().expect("a runtime call");
        let name = format!("{STAND_IN}{}", callee.name());
        let stand_in = copy.module().declare(&name, callee.ty(), &["convergent", "nounwind"]);
        if call.called_type() == stand_in.ty() {
            call.retarget(stand_in);
        }
        match runtime {
            Runtime::Ignored if call.ty().is_void() => call.erase(),
            Runtime::Ignored => call.replace_and_erase(call.ty().zero()),
            Runtime::StaticLoop { .. } => crate::workshare::note_if_as_emitted(call),
            Runtime::Reduce { across_teams: true } => enclose_in_region(call),
            _ => {}
        }
    }
    copy.run_passes("sroa,early-cse,simplifycfg,early-cse,instsimplify");
    copy
}

/// The whole team works on a reduction across teams, up to the end of the final combination.
fn enclose_in_region(reduce: Value) {
    if let Some((_, done)) = crate::reduction::outcomes(reduce) {
        // The stores that list the items go in with the call.
        let listing = std::iter::successors(Some(reduce), |each| each.previous());
        let is_listing = |each: &Value| *each == reduce || crate::reduction::lists_item(*each, reduce);
        let b = Builder::before(listing.filter(is_listing).last().expect("the call itself"));
        Marker::Enter.call(&b, &[Marker::Size.get(&b)]);
        Marker::Leave.get(&Builder::before(done.first_after_phis()));
    }
}
