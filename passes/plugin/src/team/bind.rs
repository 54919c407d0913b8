//! Replaces a draft's markers by the hardware's registers, barriers and memory.
//!
//! A converted generic kernel gets a second version for the launch that it expects, in which the
//! team's size is a constant or a team is one warp. Any other launch takes the general version.

mod scratch;

use super::runtime_state::Observers;
use super::{Home, Rewrite, shared_budget};
use ompforge_gpu::SHARED_ADDRESS_SPACE;
use ompforge_llvm::{Builder, Expression, Function, Op, Value};
use ompforge_openmp::{LaunchCounter, Marker, Mode, Obstacle, Refusal};

/// Teams of one warp are worthwhile only while a block of them leaves room for others.
const SMALL_TEAMS_SHARED_BYTES: u64 = 20 << 10;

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
    if !rewrite.frame.settle_homes(budget, threads) {
        return Err(Obstacle::Memory("it has too little shared memory left; shrink its team variables")
            .at(kernel.value()));
    }
    rewrite.counts_finished_teams |= rewrite.frame.uses_scratch() && !rewrite.may_drop_teams;
    if rewrite.counts_finished_teams {
        count_finished_teams(rewrite);
    }

    rewrite.draft.let_barriers_order_parameters();

    let expected = expected_launch(rewrite, threads);
    let copies =
        if matches!(expected, Some((Shape::Warp, _))) { threads / rewrite.target.warp_size } else { 1 };
    let shared = shared_variables(rewrite, threads, copies);
    let special = expected.as_ref().map(|_| function.duplicate());
    let general = if one_thread { Shape::Thread } else { Shape::Block(None) };
    let keeps_state = bind_version(rewrite, function, general, &shared)?;
    if let Some(((shape, suits), special)) = expected.zip(special) {
        bind_version(rewrite, special, shape, &shared)?;
        choose_version(rewrite, special, shape, threads, &suits);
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

/// The shape of the second version, and what the kernel's arguments must satisfy for it.
fn expected_launch(rewrite: &mut Rewrite, threads: u32) -> Option<(Shape, Expression)> {
    let (draft, function) = (&rewrite.draft, rewrite.draft.function);
    let simple = !rewrite.observed.hardware && !rewrite.frame.uses_scratch() && !rewrite.is_sequential();
    let optimized = !draft.kernel.function.has_flag("optnone");
    if !(simple && optimized && rewrite.was_generic() && draft.configuration.max_threads > 0) {
        return None;
    }
    let warps = u64::from(threads / rewrite.target.warp_size);
    let fits = rewrite.frame.bytes_at(Home::Shared, threads) * warps <= SMALL_TEAMS_SHARED_BYTES;
    let preference =
        function.calls().into_iter().find(|&call| Marker::PreferSmallTeams.is(call)).filter(|_| fits);
    if let Some(suits) = preference.and_then(|call| Expression::of_arguments(call.operand(0))) {
        let text = "each team is one warp, several to a block, when there are many short iterations";
        rewrite.made("OF113", preference?, text);
        return Some((Shape::Warp, suits));
    }
    Some((Shape::Block(Some(threads)), Expression::of_arguments(function.module().int(1).constant(1))?))
}

fn choose_version(rewrite: &Rewrite, special: Function, shape: Shape, threads: u32, suits: &Expression) {
    let (function, target) = (rewrite.draft.function, rewrite.target);
    let b = function.prologue();
    let as_expected = b.and(b.eq(target.block_size(&b), b.i32(threads)), b.freeze(suits.build(&b)));
    // One team runs its iterations in order, and a program that is limited to one may count on that.
    let as_expected = if shape == Shape::Warp {
        b.and(as_expected, b.ult(b.i32(1), target.block_count(&b)))
    } else {
        as_expected
    };
    special.set_calling_convention(0);
    let mut call = None;
    b.return_if(as_expected, |b| call = Some(b.call(special, &function.parameters())));
    assert!(call.is_some_and(Value::inline));
    special.erase();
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
    let in_scratch = scratch::place(rewrite, function, &b, &mut teams)?;
    let observers = Observers::find(&rewrite.draft, function);
    let team_in_block =
        if shape == Shape::Warp { b.udiv(target.thread_id(&b), teams.size) } else { b.i32(0) };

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
    let keeps_state = observers.run_through_runtime(rewrite, teams.thread)?;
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
            Shape::Block(Some(size)) => Teams { thread, size: b.i32(size), team, count },
            Shape::Thread => {
                b.return_if(b.not(b.is_zero(thread)), |_| {});
                Teams { thread: b.i32(0), size: b.i32(1), team, count }
            }
            Shape::Warp => {
                let size = b.i32(target.warp_size);
                let warps = b.i32(rewrite.draft.configuration.largest_team() / target.warp_size);
                let team = b.add(b.mul(team, warps), b.udiv(thread, size));
                Teams { thread: b.urem(thread, size), size, team, count: b.mul(count, warps) }
            }
        }
    }
}
