//! `omp-team-memory`: a home for the locals that clang takes off the stack.

mod copies;
mod descriptors;
mod outside_drafts;

pub use copies::merge_across_objects;
pub use descriptors::load_descriptors;
pub use outside_drafts::{hold_llvm_to_budget, keep_unseen_locals_on_stack};

use crate::team::{Rewrite, accumulates, first_use, move_to_slot};
use ompforge_llvm::{Function, Op, Value};
use ompforge_openmp::Refusal;
use ompforge_plan::facts::{Home, Owner};
use ompforge_plan::plan::Placement;

pub fn emit(rewrite: &mut Rewrite, locals: &[Value], placement: &Placement) -> Result<(), Refusal> {
    for overlay in &placement.of_team {
        let group: Vec<Value> = overlay.members().map(|index| locals[index]).collect();
        let bytes = group.iter().filter_map(|object| object.allocated_bytes()).max();
        if let Some(bytes) = bytes {
            let others = if group.len() > 1 {
                format!(", used by {} variables in turn", group.len())
            } else {
                String::new()
            };
            rewrite.made(
                "OF300",
                first_use(group[0]),
                format!("team variable takes {bytes} bytes of team memory{others}"),
            );
        }
        move_to_slot(rewrite, &group, Owner::Team, Home::Either)?;
    }
    for object in placement.of_threads.iter().map(|&index| locals[index]) {
        rewrite.made(
            "OF301",
            first_use(object),
            "local variable gets a place for each thread in team memory",
        );
        move_to_slot(rewrite, &[object], Owner::Thread, Home::Either)?;
    }
    fix_stack_frame(rewrite.function);
    Ok(())
}

/// A length may have turned out to be constant.
fn fix_stack_frame(function: Function) {
    let (fixed, varying): (Vec<_>, Vec<_>) = function
        .with_op(Op::Alloca)
        .into_iter()
        .partition(|&object| object.operand(0).is_constant() && !accumulates(object));
    let top = function.prologue().position();
    fixed
        .into_iter()
        .filter(|object| object.block() != function.entry())
        .for_each(|object| object.move_before(top));
    if varying.is_empty() {
        let all = function.instructions_where(|call| call.callee_starts_with("llvm.stack"));
        let calls = |prefix| -> Vec<Value> {
            all.iter().copied().filter(|call| call.callee_starts_with(prefix)).collect()
        };
        let (restores, saves) = (calls("llvm.stackrestore"), calls("llvm.stacksave"));
        restores.into_iter().for_each(Value::erase);
        saves.into_iter().for_each(|save| save.replace_and_erase(save.ty().undef()));
    }
}
