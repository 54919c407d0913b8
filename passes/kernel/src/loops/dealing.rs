//! Deals the iterations of a loop to the threads of all teams.

use super::bounds::Range;
use super::quotient::divide;
use ompforge_gpu::Target;
use ompforge_llvm::{Builder, Value};
use ompforge_openmp::Marker;
use ompforge_plan::plan::Dealing;

/// How many of a region's `width` threads get iterations.
pub fn lanes(b: &Builder, dealing: Dealing, range: &Range, width: Value, target: Target) -> Value {
    let Dealing::Evenly(_, described) = dealing else { return width };
    let (processors, warp) = (target.processors(b).unwrap_or(b.i32(described)), target.warp_size);
    let teams = b.umin(Marker::Teams.get(b), processors);
    let last = b.narrow(b.umin(b.widen(range.last), b.i64(i32::MAX as u64)));
    let share = b.add(b.udiv(last, teams), b.i32(1));
    // Whole warps keep their accesses aligned.
    let rounded = b.and(b.add(share, b.i32(warp - 1)), b.i32(!(warp - 1)));
    b.umin(b.select(b.ult(share, b.i32(warp)), share, rounded), width)
}

/// A thread's first iteration and its stride.
pub fn progression(
    b: &Builder,
    dealing: Dealing,
    range: &Range,
    [thread, width]: [Value; 2],
    target: Target,
) -> [Value; 2] {
    let (team, teams) = (Marker::Team.get(b), Marker::Teams.get(b));
    let lanes = lanes(b, dealing, range, width, target);
    let [team, teams, thread, lanes] = [team, teams, thread, lanes].map(|value| b.widen(value));
    let mut first = b.add(b.mul(team, lanes), thread);
    if dealing != Dealing::OneForEachThread {
        first = b.select(b.ult(thread, lanes), first, b.i64(u64::MAX));
    }
    [first, b.mul(teams, lanes)]
}

/// A thread's first iteration and its stride. Few iterations go to different blocks rather than to the
/// lanes of one warp, and a launch that is limited to one team still runs them in order.
pub fn spread(b: &Builder, range: &Range, [thread, size]: [Value; 2]) -> [Value; 2] {
    let [thread, size, team, teams] =
        [thread, size, Marker::Team.get(b), Marker::Teams.get(b)].map(|value| b.widen(value));
    let (one, beyond_any_range) = (b.i64(1), b.i64(u64::MAX));
    let needed = b.add(divide(b, b.widen(range.last), teams), one);
    let lanes = b.select(b.eq(teams, one), one, b.umin(needed, size));
    [b.select(b.ult(thread, lanes), b.add(b.mul(team, lanes), thread), beyond_any_range), b.mul(teams, lanes)]
}
