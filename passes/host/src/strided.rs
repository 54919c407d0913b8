//! Makes a `target update` of a section with gaps move the right elements.
//!
//! clang describes each dimension of such a section, and libomptarget walks them. Between them they multiply an offset
//! by the stride, lose a leading subscript and cut runs short. Only the counts and strides are sound. But clang also
//! stores the first element's address, just before it overwrites that with the description's.

use crate::runtime::{self, DESCRIBE, UPDATE};
use ompforge_abi::host::{DIMENSION_TYPE, UPDATES};
use ompforge_llvm::{Builder, Diagnostic, Location, Module, Op, Value};

/// Returns whether the module changed.
pub fn repair_strided_updates(module: Module) -> bool {
    let callees = UPDATES.iter().filter_map(|name| module.function(name));
    let calls: Vec<Value> = callees.flat_map(|callee| callee.value().users()).collect();
    if calls.is_empty() || runtime::is_called(module, &UPDATE) {
        return false;
    }
    let locals = module.functions().into_iter().flat_map(|function| function.with_op(Op::Alloca));
    let sections: Option<Vec<Section>> =
        locals.filter(|&it| holds_dimensions(it)).map(Section::read).collect();
    let is_plain = |call: &Value| {
        call.has_op(Op::Call) && call.signature().collect::<String>().starts_with(UPDATE.signature)
    };
    // The runtime must get either every description or none.
    let Some(sections) = sections.filter(|all| !all.is_empty() && calls.iter().all(is_plain)) else {
        return false;
    };
    sections.iter().for_each(Section::describe);
    for call in calls {
        let arguments = &call.arguments()[..UPDATE.signature.len() - 1];
        runtime::call(&Builder::before(call), &UPDATE, arguments);
        call.erase();
    }
    true
}

fn holds_dimensions(local: Value) -> bool {
    local.allocated_type().element().is_some_and(|ty| ty.name().starts_with(DIMENSION_TYPE))
}

struct Section {
    first_element: Value,
    /// Of the dimensions' address, into the list of maps.
    store: Value,
}

impl Section {
    fn read(dimensions: Value) -> Option<Section> {
        let is_handed_on = |user: &Value| user.has_op(Op::Store) && user.operand(0) == dimensions;
        let [store] = dimensions.users().into_iter().filter(is_handed_on).collect::<Vec<_>>()[..] else {
            return None;
        };
        let slot = |each: Value| each.module().base_and_offset(each.operand(1));
        let mut earlier = std::iter::successors(store.previous(), |each| each.previous());
        let first = earlier.find(|&each| each.has_op(Op::Store) && slot(each) == slot(store))?;
        Some(Section { first_element: first.operand(0), store })
    }

    fn describe(&self) {
        let (b, dimensions) = (Builder::before(self.store), self.store.operand(0));
        let list = dimensions.allocated_type();
        let rank = b.module().size_of(list) / b.module().size_of(list.element().expect("an array"));
        let copy = runtime::call(&b, &DESCRIBE, &[self.first_element, dimensions, b.i64(rank)]);
        self.store.set_operand(0, copy);
        let text = "this section has gaps, and is updated run by run";
        self.store.function().diagnose(Diagnostic::Made, Location::of(self.store), "OF708", text);
    }
}
