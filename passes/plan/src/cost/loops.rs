//! How each loop's iterations are dealt.

use super::{bodies, records};
use crate::Card;
use crate::facts::{Among, Balance, Carried, Kernel, Loop, Quantity, Schedule};
use crate::freedom::{self, Combined, Denial, MayFuse};
use crate::plan::{Dealing, Missed, Strategy, Unfused};
use ompforge_abi::Observes;

pub fn choose(kernel: &Kernel, card: &Card) -> (Vec<Strategy>, Vec<(usize, Missed)>) {
    let mut strategies: Vec<Strategy> = kernel.loops.iter().map(|each| alone(kernel, card, each)).collect();
    let mut inner_loops = vec![Vec::new(); kernel.loops.len()];
    for (index, inner) in kernel.loops.iter().enumerate() {
        inner.within.inspect(|&outer| inner_loops[outer].push((index, inner)));
    }
    // Neighbouring iterations tend to update the same element, which a thread can then keep in a register.
    let wants_neighbours = records::has_long_arrays(kernel, card);
    let mut missed = Vec::new();
    for (index, it) in kernel.loops.iter().enumerate() {
        // Iterations of like length are balanced by dealing them in turn, unless a thread can wait for another's.
        let is_wanted =
            |balance: &Balance| balance.may_be_uneven || kernel.observes.contains(Observes::PROGRESS);
        match (it.balance.filter(is_wanted), freedom::to_balance(kernel, it)) {
            (Some(_), Some(permission)) => strategies[index] = Strategy::Balanced(permission),
            (Some(balance), None) => {
                missed.push((index, Missed::NotBalanced { for_reduction: balance.reduces_inexactly }))
            }
            (None, _) => {}
        }
    }
    for (index, (outer, inner)) in kernel.loops.iter().zip(&inner_loops).enumerate() {
        let construct = Combined { outer, inner };
        if let Some(permission) = freedom::to_fuse(construct).filter(|_| !wants_neighbours) {
            [strategies[index], strategies[permission.inner()]] = fuse(kernel, card, permission);
            continue;
        }
        match freedom::to_give_one_share(construct) {
            Ok(_) if !wants_neighbours && is_better_in_chunks(kernel, construct) => {}
            Ok(permission) => strategies[index] = Strategy::OneShare(permission),
            Err(Denial::ThreadCarriesState) => {
                missed.push((index, Missed::ThreadCarriesState));
                continue;
            }
            Err(_) => {}
        }
        missed.extend(why_unfused(construct, wants_neighbours).map(|why| (index, Missed::NotFused(why))));
    }
    (strategies, missed)
}

/// `None` for a loop that is not the outer one of a combined construct.
fn why_unfused(construct: Combined, wants_neighbours: bool) -> Option<Unfused> {
    let (_, inner) = construct.inner.first()?;
    let is_open = construct.outer.schedule == Schedule::Open
        && matches!(inner.schedule, Schedule::Cyclic | Schedule::Blocks);
    Some(match construct.carried_by_thread() {
        _ if !is_open => Unfused::Schedule,
        _ if wants_neighbours => Unfused::LongArray,
        Carried::PartialResults => Unfused::PartialResults,
        _ => Unfused::Form,
    })
}

fn alone(kernel: &Kernel, card: &Card, it: &Loop) -> Strategy {
    let Some(body) = &it.body else { return Strategy::Untouched };
    if it.among == Among::Teams || it.schedule != Schedule::Cyclic {
        return Strategy::AsWritten;
    }
    // A trip count that differs from row to row is usually too short for unrolling to pay.
    let has_rows = kernel.is_generic() && kernel.loops.iter().any(|each| each.among == Among::Teams);
    let is_long = it.last != Quantity::Varying || !has_rows;
    Strategy::Strided { unroll: is_long && bodies::gains_from_unrolling(body, card) }
}

fn fuse(kernel: &Kernel, card: &Card, permission: MayFuse) -> [Strategy; 2] {
    let body = kernel.loops[permission.inner()].body.as_ref().expect("fusion needs one");
    // Worth its set-up only where iterations are long.
    let evenly = freedom::to_deal_evenly(kernel, permission).filter(|_| body.runs_a_loop);
    let dealing = evenly.map_or(Dealing::OneForEachThread, |evenly| Dealing::Evenly(evenly, card.processors));
    let unroll = bodies::gains_from_unrolling(body, card);
    let reorder = freedom::to_reorder(kernel, permission);
    let interleave = reorder.filter(|_| kernel.is_optimized && !unroll && !body.runs_a_loop);
    let fastest = reorder.zip(bodies::fastest_index(body, card));
    [Strategy::FusedOuter(permission, dealing), Strategy::FusedInner { dealing, unroll, interleave, fastest }]
}

fn is_better_in_chunks(kernel: &Kernel, construct: Combined) -> bool {
    // A program that looks at team numbers gets the chunks that it is used to.
    let asks_for_team = kernel.observes.contains(Observes::TEAM_NUMBER);
    // In a long share, `schedule(static)` would put neighbouring threads far apart.
    let scatters = construct.carried_by_thread() == Carried::PartialResults
        && construct.inner.iter().any(|(_, inner)| inner.schedule == Schedule::Blocks);
    construct.outer.schedule == Schedule::Open && (asks_for_team || scatters)
}
