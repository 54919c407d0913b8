//! The values that the markers for threads and teams become.

use ompforge_gpu::Target;
use ompforge_llvm::{Builder, Expression, Function, Value};
use ompforge_openmp::{Marker, Obstacle, Refusal};
use ompforge_plan::plan::{Binding, Shape};

pub struct Teams {
    pub thread: Value,
    pub size: Value,
    pub team: Value,
    pub count: Value,
}

impl Teams {
    /// The threads and blocks that are no part of any team return here.
    pub fn of(b: &Builder, target: Target, binding: &Binding, shape: Shape) -> Teams {
        let (thread, team, mut count) = (target.thread_id(b), target.block_id(b), target.block_count(b));
        if let Some(limit) = binding.team_limit {
            count = b.umin(count, b.i32(limit.teams));
            if let Some(resident) =
                limit.resident_threads.and_then(|threads| target.resident_blocks(b, threads))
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
            Shape::Warp(..) => {
                let size = b.i32(target.warp_size);
                let warps = b.udiv(target.block_size(b), size);
                let warp = b.add(b.mul(b.widen(team), b.widen(warps)), b.widen(b.udiv(thread, size)));
                if binding.configuration.names_teams() {
                    // The named number of teams fills the first few blocks.
                    b.return_if(b.ule(b.widen(count), warp), |_| {});
                } else {
                    count = b.mul(count, warps);
                }
                Teams { thread: b.urem(thread, size), size, team: b.narrow(warp), count }
            }
        }
    }

    pub fn drop_idle_threads(&mut self, function: Function, b: &Builder) -> Result<(), Refusal> {
        let Some(call) = Marker::MostThreads.only_in(function) else { return Ok(()) };
        let request = Expression::of_arguments(call.operand(0));
        let request =
            request.ok_or_else(|| Obstacle::unknown_shape("a num_threads clause").at(call))?.build(b);
        self.size = b.select(b.is_zero(request), self.size, b.umin(request, self.size));
        b.return_if(b.ule(self.size, self.thread), |_| {});
        Ok(())
    }
}
