//! The host's half of `omp-loops`: launches a rewritten kernel with the geometry that suits it.
//!
//! libomptarget's own choice stops at 3,200 teams and shrinks blocks to one warp for short loops.
//! A launch that names teams or threads stays as it is, and libomptarget still applies `OMP_*` limits.

use ompforge_llvm::{Builder, Module};
use ompforge_openmp::{Advice, Launch, LaunchField};

const DONE: &str = "ompforge.advised";
const STOCK_MOST_TEAMS: u32 = 3200;

/// Returns whether the module changed.
pub fn follow_advice(module: Module) -> bool {
    let launches: Vec<Launch> =
        Launch::all(module).into_iter().filter(|launch| !launch.call.has_tag(DONE)).collect();
    if launches.is_empty() {
        return false;
    }
    let advice = Advice::all(module);
    let advised: Vec<_> =
        launches.iter().filter_map(|launch| Some((launch, *advice.get(&launch.kernel)?))).collect();
    advised.iter().for_each(|&(launch, advice)| set_geometry(launch, advice));
    !advised.is_empty()
}

fn set_geometry(launch: &Launch, advice: Advice) {
    let b = Builder::before(launch.call);
    let [teams, threads] = [LaunchField::Teams, LaunchField::Threads].map(|field| launch.field(&b, field));
    let [named_teams, named_threads] = [teams, threads].map(|field| b.load(b.module().int(32), field));
    let iterations = b.load(b.module().int(64), launch.field(&b, LaunchField::Iterations));
    let each = u64::from(advice.iterations_per_team);
    let wanted = b.udiv(b.add(iterations, b.i64(each - 1)), b.i64(each));
    let wanted = b.narrow(b.umin(wanted, b.i64(advice.most_teams.into())));

    // Advice on teams alone only lifts libomptarget's cap.
    let fewest = if advice.threads == 0 { STOCK_MOST_TEAMS } else { 0 };
    let named = if advice.whatever_thread_limit { named_teams } else { b.or(named_teams, named_threads) };
    // For an empty loop whose bounds are far apart, clang's count wraps to a huge number.
    let credible = b.ule(iterations, b.i64(i32::MAX as u64));
    let applies = b.and(b.and(b.is_zero(named), credible), b.ult(b.i32(fewest), wanted));
    b.store(b.select(applies, wanted, named_teams), teams);
    b.store(b.select(applies, b.i32(advice.threads), named_threads), threads);
    launch.call.set_tag(DONE, true);
}
