//! A working copy of a kernel.
//!
//! Its sequential parts keep the meaning that OpenMP gives them, in either mode: one thread runs them, and
//! their locals exist once for each team. Until those are placed, [`Draft::simplify`] is the only safe way
//! to optimize it.

use crate::flang::{has_callback_loops, has_locks};
use crate::flang_locals::retype_numbers;
use crate::team_object::{self, is_replicable, is_team_object};
use crate::{Effects, Globalized, Kernel, Marker, Program, Regions};
use ompforge_abi::Configuration;
use ompforge_llvm::{Builder, Diagnostic, Function, Location, Op, Uses, Value};
use ompforge_plan::{Card, cost};

/// Its kind, place, id and text.
pub type Remark = (Diagnostic, Location, &'static str, String);

pub struct Draft<'a> {
    pub program: &'a Program,
    pub kernel: &'a Kernel,
    pub card: &'a Card,
    pub function: Function,
    /// The runtime's first and last calls, for a kernel that turns out to need its state.
    pub start_up: Option<Function>,
    pub shut_down: Option<Function>,
    /// The runtime function that opened the kernel's parallel regions, if it has any.
    pub fork: Option<Function>,
    /// About what flattening has rewritten.
    pub remarks: Vec<Remark>,
    written_parameters: Vec<usize>,
    committed: bool,
    has_own_locals: bool,
}

impl<'a> Draft<'a> {
    pub(super) fn of(program: &'a Program, kernel: &'a Kernel, card: &'a Card) -> Draft<'a> {
        let function = program.working_copy(kernel.function);
        let is_flangs = has_callback_loops(kernel.function, program);
        if is_flangs {
            retype_numbers(function);
        }
        let draft = Draft {
            program,
            kernel,
            card,
            function,
            start_up: None,
            shut_down: None,
            fork: None,
            remarks: Vec::new(),
            written_parameters: Vec::new(),
            committed: false,
            has_own_locals: is_flangs
                && !kernel.configuration.is_generic()
                && !has_locks(kernel.function, program),
        };
        function.with_op(Op::Alloca).into_iter().for_each(|object| draft.give_to_team(object));
        draft
    }

    pub(super) fn made(&mut self, id: &'static str, at: Value, text: impl Into<String>) {
        self.remarks.push((Diagnostic::Made, Location::of(at), id, text.into()));
    }

    pub(super) fn missed(&mut self, id: &'static str, at: Value, text: String) {
        self.remarks.push((Diagnostic::Missed, Location::of(at), id, text));
    }

    /// For a local of a sequential part.
    pub(super) fn give_to_team(&self, object: Value) {
        object.set_tag(team_object::TAG, true);
        object.set_tag(team_object::IN_EVERY_THREAD, self.has_own_locals);
    }

    /// The team objects that will exist once.
    fn shared_objects(&self) -> Vec<Value> {
        let regions = Regions::of(self.function);
        let is_copied = |object: Value| {
            // flang hands variables to each construct in a structure with no name, which dissolves.
            let ty = object.allocated_type();
            let is_bundle = !ty.fields().is_empty() && !ty.is_named_structure();
            (is_bundle || cost::is_worth_replicating(object.allocated_bytes(), self.card))
                && is_replicable(object, &Uses::of(object), &regions)
        };
        let objects = self.function.with_op(Op::Alloca).into_iter();
        objects.filter(|&object| is_team_object(object) && !is_copied(object)).collect()
    }

    /// Turns what it can into SSA values, without changing the regions' outlines. It borrows the
    /// draft whole, so that nothing that was read from it before can be used after.
    pub fn simplify(&mut self) {
        self.function.remove_unreachable_blocks();
        let mut before = usize::MAX;
        loop {
            let shared = self.shared_objects();
            // Dissolving one object can show that another, which it pointed to, does not escape.
            if shared.len() >= std::mem::replace(&mut before, shared.len()) {
                return;
            }
            for &object in &shared {
                let b = Builder::after(object);
                Marker::Pin.call(&b, &[b.generic(object)]);
            }
            self.function.run_passes("sroa<preserve-cfg>,early-cse");
            self.function.choose_values_not_addresses();
            self.function.fold_pointer_differences();
            Marker::Pin.calls_in(self.function).into_iter().for_each(Value::erase);
            self.function.run_passes("instsimplify,dce");
            self.function.remove_unreachable_blocks();
        }
    }

    /// LLVM takes a `restrict` parameter to be untouched by any call, barriers included. That is wrong
    /// once other threads write through their copy of it. Call this when all synchronization is in place.
    pub fn let_barriers_order_parameters(&mut self) {
        let synchronizes = |each: Value| self.program.effects(each).contains(Effects::SYNCHRONIZES);
        if self.function.instructions().into_iter().any(synchronizes) {
            let may_be_written = |&(_, parameter): &(usize, Value)| {
                let uses = Uses::of(parameter);
                parameter.ty().is_pointer() && !(uses.writes.is_empty() && uses.is_complete())
            };
            let parameters = self.function.parameters().into_iter().enumerate();
            self.written_parameters = parameters.filter(may_be_written).map(|(index, _)| index).collect();
            self.written_parameters.iter().for_each(|&index| self.function.remove_no_alias(index));
        }
    }

    /// Replaces the kernel. No marker or runtime stand-in may be left.
    pub fn commit(mut self, configuration: &Configuration) {
        self.function.with_op(Op::Alloca).into_iter().for_each(|object| {
            object.set_tag(team_object::TAG, false);
            object.set_tag(team_object::IN_EVERY_THREAD, false);
            object.set_tag(Globalized::TAG, false);
        });
        self.written_parameters.iter().for_each(|&index| self.kernel.function.remove_no_alias(index));
        self.kernel.replace(self.function, configuration);
        self.committed = true;
    }
}

impl Drop for Draft<'_> {
    fn drop(&mut self) {
        if !self.committed && !std::thread::panicking() {
            self.function.erase();
        }
    }
}
