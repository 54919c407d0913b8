//! A working copy of a kernel.
//!
//! Its sequential parts keep the meaning that OpenMP gives them, in either mode: one thread runs
//! them, and their local variables exist once for each team. Such a *team object* is an alloca that
//! carries a tag. Until a pass has placed it, [`Draft::settle`] is the only safe way to simplify.

use crate::{Configuration, Effects, Kernel, Marker, Program, Refusal, Regions, Runtime, flatten};
use ompforge_llvm::{Builder, Function, Op, Uses, Value};

pub(crate) const TEAM_OBJECT: &str = "ompforge.team";

/// A larger object costs more to copy for every thread than to share.
const LARGEST_REPLICA: u64 = 256;

pub struct Draft<'a> {
    pub program: &'a Program,
    pub kernel: &'a Kernel,
    pub function: Function,
    pub configuration: Configuration,
    /// The runtime's first and last calls, for a kernel that turns out to need its state.
    pub start_up: Option<Function>,
    pub shut_down: Option<Function>,
    /// The runtime function that opened the kernel's parallel regions, if it has any.
    pub fork: Option<Function>,
    written_parameters: Vec<usize>,
    committed: bool,
}

impl<'a> Draft<'a> {
    pub fn open(program: &'a Program, kernel: &'a Kernel) -> Result<Draft<'a>, Refusal> {
        let mut draft = Draft {
            program,
            kernel,
            function: program.working_copy(kernel.function),
            configuration: kernel.configuration.clone(),
            start_up: None,
            shut_down: None,
            fork: None,
            written_parameters: Vec::new(),
            committed: false,
        };
        draft.function.with_op(Op::Alloca).into_iter().for_each(|object| object.set_tag(TEAM_OBJECT, true));
        flatten::flatten(&mut draft)?;
        Ok(draft)
    }

    pub fn regions(&self) -> Regions {
        Regions::of(self.function)
    }

    pub fn runtime_calls(&self) -> Vec<(Value, Runtime)> {
        Runtime::calls_in(self.function)
    }

    pub fn is_team_object(object: Value) -> bool {
        object.has_op(Op::Alloca) && object.has_tag(TEAM_OBJECT)
    }

    /// The team objects that must exist once. Every thread can keep its own, equal copy of any other.
    pub fn shared_objects(&self, regions: &Regions) -> Vec<Value> {
        let must_be_shared = |&object: &Value| {
            let uses = Uses::of(object);
            !uses.is_complete()
                || (uses.mixed && uses.writes.iter().any(|w| writes_elsewhere(*w, object)))
                || uses.writes.iter().any(|&write| !regions.is_sequential(write))
                || uses.accesses().any(Value::is_ordered)
                || object.allocated_bytes().is_none_or(|bytes| bytes > LARGEST_REPLICA)
        };
        let objects = self.function.with_op(Op::Alloca).into_iter();
        objects.filter(|&object| Draft::is_team_object(object)).filter(must_be_shared).collect()
    }

    /// Turns what it can into SSA values, without changing the regions' outlines.
    pub fn settle(&self) {
        self.function.remove_unreachable_blocks();
        let mut before = usize::MAX;
        loop {
            let shared = self.shared_objects(&self.regions());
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
            let pins = Marker::all_in(self.function).into_iter().filter(|&(_, marker)| marker == Marker::Pin);
            pins.for_each(|(pin, _)| pin.erase());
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
    pub fn commit(mut self) {
        self.function.with_op(Op::Alloca).into_iter().for_each(|object| {
            object.set_tag(TEAM_OBJECT, false);
            object.set_tag(crate::Globalized::TAG, false);
        });
        self.written_parameters.iter().for_each(|&index| self.kernel.function.remove_no_alias(index));
        self.kernel.replace(self.function, &self.configuration);
        self.committed = true;
    }
}

/// Whether a write may land in `object` or in something else, depending on the path taken.
fn writes_elsewhere(write: Value, object: Value) -> bool {
    write.address().unwrap_or_else(|| write.operand(0)).underlying_object() != object
}

impl Drop for Draft<'_> {
    fn drop(&mut self) {
        if !self.committed && !std::thread::panicking() {
            self.function.erase();
        }
    }
}
