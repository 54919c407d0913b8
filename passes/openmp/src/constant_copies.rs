//! Locals with `allocate(omp_const_mem_alloc)`. clang makes each a variable in constant memory and then
//! stores to it, which no GPU can do.

use crate::Globalized;
use ompforge_gpu::CONSTANT_ADDRESS_SPACE;
use ompforge_llvm::{Builder, Function, Global, Module, Op, Uses, Value, reachable};

#[derive(Clone, Copy)]
pub struct ConstantCopy {
    variable: Global,
    /// The function that initializes it.
    pub owner: Function,
}

impl ConstantCopy {
    pub(crate) fn all(module: Module) -> Vec<ConstantCopy> {
        let is_copy = |each: &Global| {
            let unset = each.initializer().is_some_and(Value::is_undefined);
            each.address_space() == CONSTANT_ADDRESS_SPACE && each.value().is_local_symbol() && unset
        };
        let copies = module.globals().into_iter().filter(is_copy).flat_map(|variable| {
            let uses = Uses::of(variable.value());
            let owners =
                reachable(uses.writes.iter().chain(&uses.calls).map(|each| each.function()), |_| None);
            owners.into_iter().map(move |owner| ConstantCopy { variable, owner })
        });
        copies.collect()
    }

    /// In `function`, which is the owner or a copy of it. The new alloca counts as a globalized local.
    pub fn move_to_stack(&self, function: Function) {
        let (variable, b) = (self.variable.value(), Builder::before(function.entry().first()));
        function.module().expand_constant_users(&[self.variable]);
        let slot = b.local(self.variable.ty(), variable.alignment());
        slot.set_tag(Globalized::TAG, true);
        let is_cast = |each: &Value| {
            each.is_instruction() && each.has_op(Op::AddrSpaceCast) && each.function() == function
        };
        for cast in variable.users().into_iter().filter(is_cast) {
            cast.replace_and_erase(Builder::before(cast).generic(slot));
        }
    }
}
