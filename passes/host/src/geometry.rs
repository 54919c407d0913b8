//! Launches a rewritten kernel with the geometry that suits it.
//!
//! libomptarget's own choice stops at 3,200 teams and shrinks blocks to one warp for short loops.
//! What a launch names stays as it is, and libomptarget still applies `OMP_*` limits.

use crate::launch::{FIELDS, Launch};
use crate::runtime::{self, PROCESSORS};
use ompforge_abi::host::{STOCK_FEWEST_THREADS, STOCK_MOST_TEAMS};
use ompforge_abi::{Grid, LaunchShape, MAX_BLOCK_SIZE};
use ompforge_llvm::{Builder, Value};

/// What the launch asks for so far, in 64 bits. Zero leaves a number open.
struct Request {
    teams: Value,
    threads: Value,
    iterations: Value,
}

pub fn set_geometry(launch: &Launch, shape: LaunchShape) {
    let b = Builder::before(launch.call);
    let fields = [FIELDS.teams, FIELDS.threads].map(|field| launch.field(&b, field));
    let [teams, threads] = fields.map(|field| b.widen(b.load(b.module().int(32), field)));
    let iterations = b.load(b.module().int(64), launch.field(&b, FIELDS.iterations));
    // For an empty loop whose bounds are far apart, clang's count wraps to a huge number.
    let iterations = b.select(b.ule(iterations, b.i64(i32::MAX as u64)), iterations, b.i64(0));
    let request = Request { teams, threads, iterations };
    let on_all = |described: u32, on_each: u32| {
        let processors = runtime::call(&b, &PROCESSORS, &[launch.device(), b.i64(described.into())]);
        b.mul(processors, b.i64(on_each.into()))
    };
    let (applies, advised) = match shape {
        LaunchShape::Grid(grid) => request.grid(&b, grid, b.or(teams, threads)),
        LaunchShape::GridOfLoneThreads(grid) => request.grid(&b, grid, teams),
        LaunchShape::Fill { processors, threads_on_each, threads, iterations } => {
            request.fill(&b, on_all(processors, threads_on_each), threads.into(), iterations.into())
        }
        LaunchShape::SpreadOut { processors } => request.spread_out(&b, on_all(processors, 1)),
        LaunchShape::Widen { processors, usual_threads, threads_on_each } => {
            request.widen(&b, usual_threads, on_all(processors, threads_on_each))
        }
    };
    for ((field, old), new) in fields.into_iter().zip([teams, threads]).zip(advised) {
        b.store(b.narrow(b.select(applies, new, old)), field);
    }
}

/// Whether some advice applies, and its teams and threads.
type Choice = (Value, [Value; 2]);

impl Request {
    fn teams_of(&self, b: &Builder, iterations_per_team: Value) -> Value {
        b.udiv(b.add(self.iterations, b.sub(iterations_per_team, b.i64(1))), iterations_per_team)
    }

    fn grid(&self, b: &Builder, grid: Grid, named: Value) -> Choice {
        let teams = self.teams_of(b, b.i64(grid.iterations_per_team.into()));
        let teams = b.umin(teams, b.i64(grid.most_teams.into()));
        // Advice on teams alone only lifts libomptarget's cap.
        let fewest = if grid.threads == 0 { STOCK_MOST_TEAMS } else { 0 };
        (b.and(b.is_zero(named), b.ult(b.i64(fewest), teams)), [teams, b.i64(grid.threads.into())])
    }

    fn fill(&self, b: &Builder, all_threads: Value, usual_threads: u64, iterations: u64) -> Choice {
        // No number wraps, and so gets the usual one.
        let threads = b.add(b.umin(b.sub(self.threads, b.i64(1)), b.i64(usual_threads - 1)), b.i64(1));
        let [one_each, most_each] = [1, iterations].map(|each| self.teams_of(b, b.mul(threads, b.i64(each))));
        let full_load = b.udiv(all_threads, threads);
        // libomptarget's own choice is right for short loops, until its cap.
        let applies =
            b.and(b.is_zero(self.teams), b.ult(b.umin(full_load, b.i64(STOCK_MOST_TEAMS)), one_each));
        (applies, [b.umax(most_each, b.umin(full_load, one_each)), self.threads])
    }

    fn spread_out(&self, b: &Builder, teams: Value) -> Choice {
        let stock =
            self.teams_of(b, b.select(b.is_zero(self.threads), b.i64(STOCK_FEWEST_THREADS), self.threads));
        let teams = b.umin(self.iterations, teams);
        (b.and(b.is_zero(self.teams), b.ult(stock, teams)), [teams, self.threads])
    }

    fn widen(&self, b: &Builder, usual_threads: u32, busy_threads: Value) -> Choice {
        let named_or = |value: Value, other: Value| b.select(b.is_zero(value), other, value);
        // -1 stands for a region without `teams`.
        let teams = b.select(b.eq(self.teams, b.i64(u32::MAX.into())), b.i64(1), self.teams);
        let launched = named_or(teams, b.i64(STOCK_MOST_TEAMS));
        let busy = b.umin(named_or(self.iterations, launched), launched);
        let sizes = std::iter::successors(Some(u64::from(usual_threads)), |size| Some(2 * size));
        let wider = sizes.skip(1).take_while(|&size| size <= MAX_BLOCK_SIZE.into());
        let threads = wider.fold(b.i64(0), |threads, size| {
            b.select(b.ule(b.mul(busy, b.i64(size)), busy_threads), b.i64(size), threads)
        });
        (b.is_zero(self.threads), [self.teams, threads])
    }
}
