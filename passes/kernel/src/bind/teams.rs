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
    /// Whether the threads and blocks that are no part of any team stay for now, as they may become helpers.
    keeps_idle: bool,
}

impl Teams {
    pub fn of(b: &Builder, target: Target, binding: &Binding, shape: Shape, keeps_idle: bool) -> Teams {
        let (thread, team, count) = (target.thread_id(b), target.block_id(b), target.block_count(b));
        let mut teams = Teams { thread, size: b.i32(1), team, count, keeps_idle };
        if let Some(limit) = binding.team_limit {
            let limited = b.umin(count, b.i32(limit.teams));
            let resident = limit.resident_threads.and_then(|threads| target.resident_blocks(b, threads));
            teams.set_count(b, resident.map_or(limited, |resident| b.umin(limited, resident)));
        }
        match shape {
            Shape::Block(None) => Teams { size: target.block_size(b), ..teams },
            Shape::Block(Some(size)) => {
                b.intrinsic("llvm.assume", &[], &[b.ult(thread, b.i32(size))]);
                Teams { size: b.i32(size), ..teams }
            }
            Shape::Thread => {
                teams.dismiss(b, b.not(b.is_zero(thread)));
                Teams { thread: b.i32(0), ..teams }
            }
            Shape::Warp(..) => {
                let size = b.i32(target.warp_size);
                let warps = b.udiv(target.block_size(b), size);
                let warp = b.add(b.mul(b.widen(team), b.widen(warps)), b.widen(b.udiv(thread, size)));
                if binding.configuration.names_teams() {
                    // The named number of teams fills the first few blocks.
                    teams.dismiss(b, b.ule(b.widen(teams.count), warp));
                } else {
                    teams.count = b.mul(teams.count, warps);
                }
                Teams { thread: b.urem(thread, size), size, team: b.narrow(warp), ..teams }
            }
        }
    }

    pub fn set_count(&mut self, b: &Builder, count: Value) {
        self.count = count;
        self.dismiss(b, b.ule(count, self.team));
    }

    pub fn set_size(&mut self, b: &Builder, size: Value) {
        self.size = size;
        self.dismiss(b, b.ule(size, self.thread));
    }

    fn dismiss(&self, b: &Builder, is_idle: Value) {
        if !self.keeps_idle {
            b.return_if(is_idle, |_| {});
        }
    }

    pub fn drop_idle_threads(&mut self, function: Function, b: &Builder) -> Result<(), Refusal> {
        let Some(call) = Marker::MostThreads.only_in(function) else { return Ok(()) };
        let request = Expression::of_arguments(call.operand(0));
        let request =
            request.ok_or_else(|| Obstacle::unknown_shape("a num_threads clause").at(call))?.build(b);
        self.set_size(b, b.select(b.is_zero(request), self.size, b.umin(request, self.size)));
        Ok(())
    }
}
