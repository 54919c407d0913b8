//! Answers `omp_get_*` and lowers `barrier`, `single`, `master` and `critical` from where they stand.
//!
//! In a draft, the nesting level of every call is known. Only the outermost region has several threads.

use super::{locks, scan};
use crate::team::Rewrite;
use ompforge_abi::{Construct, Query};
use ompforge_llvm::{Builder, Value};
use ompforge_openmp::{Marker, Model, Place, Region, runtime};
use std::collections::HashSet;

pub fn lower_constructs(rewrite: &mut Rewrite, model: &Model) {
    let observed: HashSet<Region> = model.observers.iter().map(|observer| observer.region).collect();
    for &(call, construct, place) in &model.constructs {
        let (b, target) = (Builder::before(call), rewrite.target);
        let stays = match construct {
            // clang's `critical` lets the lanes of a warp take turns. These two need no state.
            Construct::SyncLanes | Construct::Query(Query::ActiveLanes) => place.level > 0,
            // An unknown callee may have called `omp_set_num_threads`, and the runtime's state is kept for it.
            Construct::Query(Query::MaxThreads | Query::ThreadLimit) => {
                place.region.is_some_and(|region| observed.contains(&region))
            }
            _ => false,
        };
        if stays {
            call.retarget(runtime::real_callee(call));
            continue;
        }
        match construct {
            Construct::Barrier => {
                _ = place.active_region().inspect(|&region| rewrite.synchronize(&b, region))
            }
            // Only one lane of a warp asks at a time, so this is safe where lanes run in lockstep.
            Construct::EnterCritical => locks::acquire(&b, target, call.operand(2)),
            Construct::LeaveCritical => locks::release(&b, target, call.operand(2)),
            Construct::SyncLanes => {}
            Construct::Scan => scan::combine_tile(rewrite, call, place),
            // The team needs only one thread, but a region that opened here would get the whole block.
            Construct::Query(Query::MaxThreads | Query::ThreadLimit) if model.draft.fork.is_none() => {
                call.replace_uses(target.block_size(&b))
            }
            Construct::Query(Query::HardwareThread) if place.level > 0 => {
                call.replace_uses(b.urem(Marker::Thread.get(&b), b.i32(target.warp_size)))
            }
            Construct::Query(Query::HardwareThreads) if place.level > 0 => {
                call.replace_uses(b.i32(target.warp_size))
            }
            Construct::Query(query) => call.replace_uses(b.resize(answer(&b, call, query, place), call.ty())),
        }
        call.erase();
    }
}

fn answer(b: &Builder, call: Value, query: Query, place: Place) -> Value {
    let (thread, width) = place.thread_and_width(b);
    let (outer_thread, outer_width) = Place { level: place.level.min(1), ..place }.thread_and_width(b);
    let at_level = |outermost: Value, other: u32| {
        let level = call.operand(0);
        let inside = b.select(b.eq(level, b.i32(1)), outermost, b.i32(other));
        b.select(b.ule(level, b.i32(place.level)), inside, b.i32(u32::MAX))
    };
    match query {
        Query::ThreadNum | Query::HardwareThread => thread,
        Query::NumThreads => width,
        Query::MaxThreads | Query::ThreadLimit | Query::HardwareThreads => Marker::Size.get(b),
        Query::TeamNum => Marker::Team.get(b),
        Query::NumTeams => Marker::Teams.get(b),
        Query::Level => b.i32(place.level),
        Query::ActiveLevel => b.ult(b.i32(1), outer_width),
        Query::AncestorThreadNum => at_level(outer_thread, 0),
        Query::TeamSize => at_level(outer_width, 1),
        Query::FirstThread => b.is_zero(thread),
        Query::Masked => b.eq(thread, call.operand(2)),
        Query::ActiveLanes => b.i32(1),
    }
}
