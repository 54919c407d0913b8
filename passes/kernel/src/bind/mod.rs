//! Replaces a draft's markers by the hardware's registers, barriers and memory.

mod helpers;
mod runtime_state;
mod scratch;
mod teams;
mod versions;

use crate::team::{Frame, Rewrite, unrolling};
use helpers::Helpers;
use ompforge_gpu::SHARED_ADDRESS_SPACE;
use ompforge_llvm::{Builder, Function, Op, Value};
use ompforge_openmp::{Draft, LaunchCounter, Marker, Refusal};
use ompforge_plan::facts::{Home, Slot};
use ompforge_plan::plan::{Binding, Shape};
use runtime_state::Observers;
use teams::Teams;
use versions::Version;

pub fn emit(rewrite: &mut Rewrite, draft: &mut Draft, binding: &Binding) -> Result<(), Refusal> {
    if binding.counts_finished_teams {
        count_finished_teams(rewrite);
    }
    draft.let_barriers_order_parameters();

    let expected = binding.expected.and_then(|shape| Version::read(rewrite, shape));
    let shared = shared_variables(rewrite, binding);
    let second = expected.map(|version| (version, draft.function.duplicate()));
    let binder = Binder { draft, binding, shared };
    let keeps_state = binder.bind(rewrite, draft.function, binding.general)?;
    if let Some((version, body)) = second {
        binder.bind(rewrite, body, version.shape)?;
        version.put_first(rewrite, binding, body);
    }

    let state =
        if keeps_state { "keeps the runtime's state for unknown callees" } else { "needs no OpenMP runtime" };
    rewrite.made("OF100", draft.kernel.function.value(), format!("kernel rewritten; it {state}"));
    Ok(())
}

fn count_finished_teams(rewrite: &Rewrite) {
    rewrite.scratch.clear_second_counter(&rewrite.function.prologue(), rewrite.target);
    for exit in rewrite.function.with_op(Op::Return) {
        let b = Builder::before(exit);
        Marker::Barrier.get(&b);
        b.if_then(b.is_zero(Marker::Thread.get(&b)), |b| _ = rewrite.count(b, LaunchCounter::Finished));
    }
}

/// For each slot in shared memory, a variable and the distance between the parts of a block's teams.
fn shared_variables(rewrite: &Rewrite, binding: &Binding) -> Vec<Option<(Value, u64)>> {
    let module = rewrite.function.module();
    let declare = |(number, slot): (usize, &Slot)| {
        let bytes = slot.team_bytes(binding.threads).filter(|_| slot.home != Home::Scratch)?;
        let stride = if slot.home == Home::Shared { bytes } else { 0 };
        let contents =
            module.int(8).array((bytes + stride * u64::from(binding.teams_in_block - 1)).max(1)).undef();
        let name = format!("{}.team", rewrite.frame.name(number));
        let variable = module.add_global(&name, contents, SHARED_ADDRESS_SPACE).value();
        variable.set_alignment(slot.alignment);
        Some((variable, stride))
    };
    binding.slots.iter().enumerate().map(declare).collect()
}

struct Binder<'a> {
    draft: &'a Draft<'a>,
    binding: &'a Binding,
    shared: Vec<Option<(Value, u64)>>,
}

impl Binder<'_> {
    /// Returns whether this version keeps the runtime's state.
    fn bind(&self, rewrite: &mut Rewrite, function: Function, shape: Shape) -> Result<bool, Refusal> {
        let (target, b, is_warp) = (rewrite.target, function.prologue(), matches!(shape, Shape::Warp(..)));
        let helpers = Helpers::read(function, self.binding, &self.draft.card.reductions);
        let mut teams = Teams::of(&b, target, self.binding, shape, helpers.is_some());
        if shape == Shape::Block(None) {
            teams.drop_idle_threads(function, &b)?;
        }
        let in_scratch = scratch::place(rewrite, self.binding, &b, &mut teams, helpers)?;
        unrolling::finish(function, is_warp.then_some(self.draft.card.loops.short_unrolling));
        let observers = Observers::find(self.draft, function);
        let team_in_block = if is_warp { b.udiv(target.thread_id(&b), teams.size) } else { b.i32(0) };
        let start = b.position();

        for (call, marker) in Marker::all_in(function) {
            let b = Builder::before(call);
            match marker {
                Marker::Thread => call.replace_uses(teams.thread),
                Marker::Size => call.replace_uses(teams.size),
                Marker::Team => call.replace_uses(teams.team),
                Marker::Teams => call.replace_uses(teams.count),
                Marker::Memory => {
                    let slot = Frame::slot_of(call);
                    let address = self.shared[slot]
                        .map(|(variable, stride)| b.element(variable, team_in_block, stride));
                    call.replace_uses(b.generic(address.unwrap_or_else(|| in_scratch[&slot])));
                }
                Marker::Enter if call.operand(0) == teams.size || Marker::Size.is(call.operand(0)) => {
                    call.replace_uses(b.bool(true))
                }
                Marker::Enter => call.replace_uses(b.ult(teams.thread, call.operand(0))),
                Marker::Barrier => match shape {
                    Shape::Block(_) => target.block_barrier(&b),
                    Shape::Warp(..) => target.warp_barrier(&b),
                    Shape::Thread => {}
                },
                Marker::Leave | Marker::PreferSmallTeams | Marker::MostThreads => {}
                Marker::Pin | Marker::Trips | Marker::Helped => unreachable!("none is left"),
            }
        }
        let keeps_state =
            observers.run_through_runtime(rewrite, self.draft, start, [teams.thread, teams.size])?;
        Marker::erase_all(function);
        function.remove_unreachable_blocks();
        Ok(keeps_state)
    }
}
