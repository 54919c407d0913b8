//! Launches a rewritten kernel with the geometry that suits it.
//!
//! libomptarget's own choice stops at 3,200 teams and shrinks blocks to one warp for short loops.
//! What a launch names stays as it is, and libomptarget still applies `OMP_*` limits.

use crate::launch::{FIELDS, Launch};
use ompforge_abi::host::{STOCK_FEWEST_THREADS, STOCK_MOST_TEAMS};
use ompforge_abi::{Grid, LaunchShape};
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
    let (applies, advised) = match shape {
        LaunchShape::Grid(grid) => request.grid(&b, grid, b.or(teams, threads)),
        LaunchShape::GridOfLoneThreads(grid) => request.grid(&b, grid, teams),
        LaunchShape::SpreadOut { teams } => request.spread_out(&b, teams.into()),
        LaunchShape::Widen { usual_threads, most_threads, busy_threads } => {
            request.widen(&b, usual_threads, most_threads, busy_threads)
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

    fn spread_out(&self, b: &Builder, teams: u64) -> Choice {
        let stock =
            self.teams_of(b, b.select(b.is_zero(self.threads), b.i64(STOCK_FEWEST_THREADS), self.threads));
        let teams = b.umin(self.iterations, b.i64(teams));
        (b.and(b.is_zero(self.teams), b.ult(stock, teams)), [teams, self.threads])
    }

    fn widen(&self, b: &Builder, usual_threads: u32, most_threads: u32, busy_threads: u32) -> Choice {
        let named_or = |value: Value, other: Value| b.select(b.is_zero(value), other, value);
        // -1 stands for a region without `teams`.
        let teams = b.select(b.eq(self.teams, b.i64(u32::MAX.into())), b.i64(1), self.teams);
        let launched = named_or(teams, b.i64(STOCK_MOST_TEAMS));
        let busy = b.umin(named_or(self.iterations, launched), launched);
        let sizes = std::iter::successors(Some(u64::from(usual_threads)), |size| Some(2 * size));
        let wider = sizes.skip(1).take_while(|&size| size <= most_threads.into());
        let threads = wider.fold(b.i64(0), |threads, size| {
            b.select(b.ule(busy, b.i64(u64::from(busy_threads) / size)), b.i64(size), threads)
        });
        (b.is_zero(self.threads), [self.teams, threads])
    }
}
