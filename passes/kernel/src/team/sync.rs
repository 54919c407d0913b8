//! Waiting: among the threads of a region, and for earlier teams.

use super::{Frame, Rewrite, ScratchMemory};
use ompforge_gpu::{Scope, Target};
use ompforge_llvm::{AtomicRMWBinOp, Builder, Value};
use ompforge_openmp::{LaunchCounter, Marker, Region};
use ompforge_plan::facts::Slot;

impl Rewrite {
    /// A barrier for the threads of `region`.
    pub fn synchronize(&mut self, b: &Builder, region: Region) {
        if region.has_whole_team() {
            Marker::Barrier.get(b);
            return;
        }
        let (counter, target) = (self.barrier_counter(region), self.target);
        let hardware = |b: &Builder| {
            Marker::Barrier.get(b);
            []
        };
        b.if_else(b.eq(region.width(), Marker::Size.get(b)), hardware, |b| {
            counting_barrier(b, target, Frame::address(b, counter, b.i64(0)), region.width());
            []
        });
    }

    fn barrier_counter(&mut self, region: Region) -> Value {
        *self.barrier_counters.entry(region).or_insert_with(|| {
            let b = Builder::before(region.enter);
            let slot = self.frame.add(&b, "arrivals", Slot::shared(8));
            b.store(b.i64(0), Frame::address(&b, slot, b.i64(0)));
            slot
        })
    }

    /// Waits until a launch counter reaches `count`. Only teams with lower numbers may be waited
    /// for: like the stock runtime, this relies on the hardware starting those first.
    pub fn wait_for(&self, b: &Builder, counter: LaunchCounter, count: Value) {
        self.scratch.wait(b, self.target, counter, count, |b, address| {
            spin(b, self.target, Scope::Device, address, count, ScratchMemory::count_in)
        });
    }

    /// Publishes this thread's writes and adds one to a launch counter. Returns its old value.
    pub fn count(&self, b: &Builder, counter: LaunchCounter) -> Value {
        let address = self.scratch.counter(b, self.target, counter);
        ScratchMemory::count_in(b, arrive(b, self.target, Scope::Device, address, b.i32(1)))
    }
}

/// The hardware's barrier would also wait for the threads that sit this region out.
fn counting_barrier(b: &Builder, target: Target, counter: Value, width: Value) {
    let (ticket, width) = (arrive(b, target, Scope::Block, counter, b.i64(1)), b.widen(width));
    spin(b, target, Scope::Block, counter, b.add(b.sub(ticket, b.urem(ticket, width)), width), |_, word| {
        word
    });
}

fn arrive(b: &Builder, target: Target, scope: Scope, counter: Value, one: Value) -> Value {
    target.fence(b, scope);
    b.atomic(AtomicRMWBinOp::Add, counter, one, target.scope(scope))
}

fn spin(
    b: &Builder,
    target: Target,
    scope: Scope,
    counter: Value,
    count: Value,
    read: fn(&Builder, Value) -> Value,
) {
    b.repeat([], |b, []| {
        (b.ult(read(b, b.atomic_load(count.ty(), counter, target.scope(scope))), count), [])
    });
    target.fence(b, scope);
}
