//! Answers `omp_get_*` and lowers `barrier`, `single`, `master` and `critical` from where they stand.
//!
//! In a draft, the nesting level of every call is known. Only the outermost region has several threads.

use super::locks;
use crate::team::{Rewrite, regions_with_observers};
use ompforge_llvm::{Builder, Value};
use ompforge_openmp::{Marker, Place, Region, Runtime};

pub fn lower_constructs(rewrite: &mut Rewrite) {
    let regions = rewrite.draft.regions();
    let calls = rewrite.draft.runtime_calls();
    let placed: Vec<_> =
        calls.into_iter().map(|(call, runtime)| (call, runtime, regions.place(call))).collect();
    let observed: Vec<Region> = regions_with_observers(&rewrite.draft, rewrite.draft.function)
        .into_iter()
        .map(|(_, region, _)| region)
        .collect();
    for (call, runtime, place) in placed {
        let b = Builder::before(call);
        match runtime {
            Runtime::Reduce { .. } => {}
            Runtime::Barrier => {
                place.crew().inspect(|&region| rewrite.synchronize(&b, region));
                call.erase();
            }
            // Only one lane of a warp asks at a time, so this is safe where lanes run in lockstep.
            Runtime::EnterCritical => {
                locks::acquire(&b, rewrite.target, call.operand(2));
                call.erase();
            }
            Runtime::LeaveCritical => {
                locks::release(&b, rewrite.target, call.operand(2));
                call.erase();
            }
            // clang's `critical` lets the lanes of a warp take turns. These two need no state.
            Runtime::ActiveLanes | Runtime::SyncLanes if place.level > 0 => {
                call.retarget(Runtime::real_callee(call))
            }
            Runtime::SyncLanes => call.erase(),
            Runtime::HardwareThread if place.level > 0 => {
                call.replace_and_erase(b.urem(Marker::Thread.get(&b), b.i32(rewrite.target.warp_size)));
            }
            // An unknown callee may have called `omp_set_num_threads`, and the runtime's state is kept for it.
            Runtime::MaxThreads if place.region.is_some_and(|region| observed.contains(&region)) => {
                call.retarget(Runtime::real_callee(call))
            }
            // The team needs only one thread, but a region that opened here would get the whole block.
            Runtime::MaxThreads if rewrite.is_sequential() => {
                call.replace_and_erase(rewrite.target.block_size(&b))
            }
            Runtime::HardwareThreads if place.level > 0 => {
                call.replace_and_erase(b.i32(rewrite.target.warp_size))
            }
            _ => call.replace_and_erase(b.resize(answer(&b, call, runtime, place), call.ty())),
        }
    }
}

fn answer(b: &Builder, call: Value, runtime: Runtime, place: Place) -> Value {
    let (thread, width) = place.thread_and_width(b);
    let (outer_thread, outer_width) = Place { level: place.level.min(1), ..place }.thread_and_width(b);
    let at_level = |outermost: Value, other: u32| {
        let level = call.operand(0);
        let inside = b.select(b.eq(level, b.i32(1)), outermost, b.i32(other));
        b.select(b.ule(level, b.i32(place.level)), inside, b.i32(u32::MAX))
    };
    match runtime {
        Runtime::ThreadNum | Runtime::HardwareThread => thread,
        Runtime::NumThreads => width,

        Runtime::MaxThreads | Runtime::HardwareThreads => Marker::Size.get(b),
        Runtime::TeamNum => Marker::Team.get(b),
        Runtime::NumTeams => Marker::Teams.get(b),
        Runtime::Level => b.i32(place.level),
        Runtime::ActiveLevel => b.ult(b.i32(1), outer_width),
        Runtime::AncestorThreadNum => at_level(outer_thread, 0),
        Runtime::TeamSize => at_level(outer_width, 1),
        Runtime::FirstThread => b.is_zero(thread),
        Runtime::Masked => b.eq(thread, call.operand(2)),
        Runtime::ActiveLanes => b.i32(1),
        _ => unreachable!("{runtime:?} was lowered or refused earlier"),
    }
}
