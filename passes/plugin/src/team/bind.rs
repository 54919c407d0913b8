//! Replaces a draft's markers by the hardware's registers, barriers and memory.

mod scratch;
mod versions;

pub use versions::FEWEST_WARP_TEAMS;

use super::runtime_state::Observers;
use super::{Home, Rewrite, shared_budget};
use ompforge_gpu::SHARED_ADDRESS_SPACE;
use ompforge_llvm::{Builder, Expression, Function, Op, Value};
use ompforge_openmp::{LaunchCounter, Marker, Mode, Obstacle, Refusal};

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    /// A team is a block, of this size if that is known.
    Block(Option<u32>),
    Warp,
    /// A team is the first thread of a block.
    Thread,
}

/// The values that markers become.
struct Teams {
    thread: Value,
    size: Value,
    team: Value,
    count: Value,
}

pub fn bind(rewrite: &mut Rewrite) -> Result<(), Refusal> {
    let (function, kernel) = (rewrite.draft.function, rewrite.draft.kernel.function);
    let one_thread = rewrite.is_sequential() && !rewrite.threads_are_teams;
    let threads = if one_thread { 1 } else { rewrite.draft.configuration.largest_team() };
    let budget = shared_budget(rewrite.draft.program, rewrite.target, function, rewrite.observed.hardware);
    if !rewrite.frame.settle_homes(budget, threads, rewrite.draft.program.uses_dynamic_memory()) {
        return Err(Obstacle::Memory("it has too little shared memory left; shrink its team variables")
            .at(kernel.value()));
    }
    rewrite.counts_finished_teams |= rewrite.frame.uses_scratch() && !rewrite.may_drop_teams;
    if rewrite.counts_finished_teams {
        count_finished_teams(rewrite);
    }

    rewrite.draft.let_barriers_order_parameters();

    let expected = versions::expected(rewrite);
    let has_warp_teams = expected.as_ref().is_some_and(|version| version.shape == Shape::Warp);
    let copies =
        if has_warp_teams { rewrite.draft.configuration.usual_team() / rewrite.target.warp_size } else { 1 };
    let shared = shared_variables(rewrite, threads, copies);
    let second = expected.map(|version| (version, function.duplicate()));
    let general = if one_thread { Shape::Thread } else { Shape::Block(None) };
    let keeps_state = bind_version(rewrite, function, general, &shared)?;
    if let Some((version, body)) = second {
        bind_version(rewrite, body, version.shape, &shared)?;
        version.put_first(rewrite, body);
    }

    if rewrite.was_generic() {
        rewrite.draft.configuration.mode = Mode::GenericSpmd;
    }
    let state =
        if keeps_state { "keeps the runtime's state for unknown callees" } else { "needs no OpenMP runtime" };
    rewrite.made("OF100", kernel.value(), format!("kernel rewritten; it {state}"));
    Ok(())
}

fn count_finished_teams(rewrite: &mut Rewrite) {
    for exit in rewrite.draft.function.with_op(Op::Return) {
        let b = Builder::before(exit);
        Marker::Barrier.get(&b);
        b.if_then(b.is_zero(Marker::Thread.get(&b)), |b| _ = rewrite.count(b, LaunchCounter::Finished));
    }
    // libomptarget provides the counters only along with scratch memory.
    let bytes = &mut rewrite.draft.configuration.scratch_bytes;
    *bytes = (*bytes).max(1);
}

/// One variable for each slot in shared memory, with room for `copies` teams.
fn shared_variables(rewrite: &Rewrite, threads: u32, copies: u32) -> Vec<Option<(Value, u64)>> {
    let module = rewrite.draft.function.module();
    let slots = rewrite.frame.slots.iter().map(|slot| {
        let bytes = slot.team_bytes(threads).filter(|_| slot.home != Home::Scratch)?;
        let total = if slot.home == Home::Shared { bytes * u64::from(copies) } else { bytes };
        let contents = module.int(8).array(total.max(1)).undef();
        let variable =
            module.add_global(&format!("{}.team", slot.name), contents, SHARED_ADDRESS_SPACE).value();
        variable.set_alignment(slot.alignment);
        Some((variable, if slot.home == Home::Shared { bytes } else { 0 }))
    });
    slots.collect()
}

/// Returns whether the version keeps the runtime's state.
fn bind_version(
    rewrite: &mut Rewrite,
    function: Function,
    shape: Shape,
    shared: &[Option<(Value, u64)>],
) -> Result<bool, Refusal> {
    let (target, b) = (rewrite.target, function.prologue());
    let mut teams = Teams::of(rewrite, &b, shape);
    if shape == Shape::Block(None) {
        teams.drop_idle_threads(function, &b)?;
    }
    let in_scratch = scratch::place(rewrite, function, &b, &mut teams)?;
    crate::loops::settle_unrolling(function, shape == Shape::Warp);
    let observers = Observers::find(&rewrite.draft, function);
    let team_in_block =
        if shape == Shape::Warp { b.udiv(target.thread_id(&b), teams.size) } else { b.i32(0) };
    let start = b.position();

    for (call, marker) in Marker::all_in(function) {
        let b = Builder::before(call);
        match marker {
            Marker::Thread => call.replace_uses(teams.thread),
            Marker::Size => call.replace_uses(teams.size),
            Marker::Team => call.replace_uses(teams.team),
            Marker::Teams => call.replace_uses(teams.count),
            Marker::Memory => {
                let slot = call.operand(0).as_int().expect("a slot number") as usize;
                let address =
                    shared[slot].map(|(variable, stride)| b.element(variable, team_in_block, stride));
                call.replace_uses(b.generic(address.unwrap_or_else(|| in_scratch[&slot])));
            }
            Marker::Enter if call.operand(0) == teams.size || Marker::Size.is(call.operand(0)) => {
                call.replace_uses(b.bool(true))
            }
            Marker::Enter => call.replace_uses(b.ult(teams.thread, call.operand(0))),
            Marker::Barrier if shape == Shape::Warp => target.warp_barrier(&b),
            Marker::Barrier if shape != Shape::Thread => target.block_barrier(&b),
            _ => {}
        }
    }
    let keeps_state = observers.run_through_runtime(rewrite, start, [teams.thread, teams.size])?;
    Marker::all_in(function).into_iter().for_each(|(call, _)| call.erase());
    function.remove_unreachable_blocks();
    Ok(keeps_state)
}

impl Teams {
    fn of(rewrite: &Rewrite, b: &Builder, shape: Shape) -> Teams {
        let target = rewrite.target;
        let (thread, team, mut count) = (target.thread_id(b), target.block_id(b), target.block_count(b));
        if let Some(useful) = rewrite.useful_teams.filter(|_| rewrite.may_drop_teams) {
            count = b.umin(count, b.i32(useful));
            // A second, partial round of equal teams would take as long as the first.
            if let Some(resident) =
                rewrite.registers.and_then(|registers| target.resident_blocks(b, registers))
            {
                count = b.umin(count, resident);
            }
            b.return_if(b.ule(count, team), |_| {});
        }
        match shape {
            Shape::Block(None) => Teams { thread, size: target.block_size(b), team, count },
            Shape::Block(Some(size)) => {
                b.intrinsic("llvm.assume", &[], &[b.ult(thread, b.i32(size))]);
                Teams { thread, size: b.i32(size), team, count }
            }
            Shape::Thread => {
                b.return_if(b.not(b.is_zero(thread)), |_| {});
                Teams { thread: b.i32(0), size: b.i32(1), team, count }
            }
            Shape::Warp => {
                let size = b.i32(target.warp_size);
                let warps = b.udiv(target.block_size(b), size);
                let warp = b.add(b.mul(b.widen(team), b.widen(warps)), b.widen(b.udiv(thread, size)));
                if rewrite.draft.configuration.names_teams() {
                    // The named number of teams fills the first few blocks.
                    b.return_if(b.ule(b.widen(count), warp), |_| {});
                } else {
                    count = b.mul(count, warps);
                }
                Teams { thread: b.urem(thread, size), size, team: b.narrow(warp), count }
            }
        }
    }

    fn drop_idle_threads(&mut self, function: Function, b: &Builder) -> Result<(), Refusal> {
        let Some(call) = Marker::MostThreads.first_in(function) else { return Ok(()) };
        let request = Expression::of_arguments(call.operand(0));
        let request =
            request.ok_or_else(|| Obstacle::UnknownShape("a num_threads clause").at(call))?.build(b);
        self.size = b.select(b.is_zero(request), self.size, b.umin(request, self.size));
        b.return_if(b.ule(self.size, self.thread), |_| {});
        Ok(())
    }
}
