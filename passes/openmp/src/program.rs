//! What all drafts of a module share: facts about its functions, and tidied copies of them to inline.

use crate::effects::CallGraph;
use crate::tidy::tidied_copy;
use crate::{ConstantCopy, Effects, Globalized, Library, marker, runtime};
use ompforge_abi::Lowering;
use ompforge_gpu::is_math_library;
use ompforge_llvm::{Function, Global, Module, Op, Uses, Value, reachable};
use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;

pub struct Program {
    module: Module,
    calls: CallGraph,
    tidied: RefCell<HashMap<Function, Function>>,
    constant_copies: OnceCell<Vec<ConstantCopy>>,
    uses_dynamic_memory: OnceCell<bool>,
}

impl Program {
    /// The module's functions must not change while this lives, except for kernels.
    pub fn new(module: Module) -> Program {
        Program {
            module,
            calls: CallGraph::default(),
            tidied: RefCell::default(),
            constant_copies: OnceCell::new(),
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
            open && !each.is_declaration() && !runtime::owns(*each) && !is_math_library(&each.name())
        };
        self.calls.reached(&self.module.functions().into_iter().filter(is_entry).collect::<Vec<_>>())
    }

    pub fn shared_variables(&self, function: Function) -> Vec<Global> {
        self.calls.shared_variables(function)
    }

    /// The size of the variables in shared memory that a function uses, itself or in callees.
    pub fn declared_shared_bytes(&self, function: Function) -> u64 {
        self.shared_variables(function).iter().map(|each| each.bytes()).sum()
    }

    pub fn constant_copies(&self) -> &[ConstantCopy] {
        self.constant_copies.get_or_init(|| ConstantCopy::all(self.module))
    }

    /// `LIBOMPTARGET_SHARED_MEMORY_SIZE` adds that memory to every kernel, so one use counts for all.
    pub fn uses_dynamic_memory(&self) -> bool {
        let uses = |function| self.calls.own_effects(function).contains(Effects::DYNAMIC_MEMORY);
        *self.uses_dynamic_memory.get_or_init(|| self.own_functions().into_iter().any(uses))
    }

    /// Directly, through other functions or through a pointer.
    pub fn may_recurse(&self, function: Function) -> bool {
        // The runtime alone calls a region's body.
        let is_forked = |user: &Value| runtime::lowering(*user).is_some_and(Lowering::calls_back);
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
        let own = self.constant_copies().iter().filter(|each| each.owner == function);
        let copy = tidied_copy(function);
        own.for_each(|each| each.move_to_stack(copy));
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
                if Library::of(call).is_some() || runtime::lowering(call).is_some() {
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
