//! Deals the loops that a draft has built itself, which count from zero and have no bounds to fill in.
//!
//! Unless the plan says otherwise, iterations go round the teams, the threads or both, as the runtime deals them.

use super::bounds::Range;
use super::quotient::split;
use super::{dealing, division, interchange, stride_loop};
use crate::team::{Rewrite, unrolling};
use ompforge_llvm::Builder;
use ompforge_openmp::{Handout, Marker, Model, Workshare};
use ompforge_plan::facts::Among;
use ompforge_plan::plan::{Dealing, Plan, Strategy};

pub fn emit(rewrite: &mut Rewrite, model: &Model, plan: &Plan) {
    let loops = model.loops.iter().zip(&plan.loops).filter(|(it, _)| matches!(it.handout, Handout::Counted));
    let mut loops: Vec<_> = loops.rev().collect();
    // The two loops of a combined construct are one here.
    loops.dedup_by_key(|(it, _)| it.start);
    for (it, &strategy) in loops.into_iter().rev() {
        deal(rewrite, it, strategy, it.within.map(|outer| plan.loops[outer]));
    }
}

fn deal(rewrite: &mut Rewrite, it: &Workshare, strategy: Strategy, outer: Option<Strategy>) {
    let (b, target) = (Builder::before(it.start), rewrite.target);
    let body = it.body.as_ref().expect("the reader refuses a loop without one");
    // Another loop's emission may have replaced what the model holds.
    let last = b.resize(it.start.operand(1), body.counter.ty());
    let mut range = Range { first: last.ty().zero(), last, signed: false };
    let (thread, width) = it.place.thread_and_width(&b);
    let over_all_threads = |dealing| dealing::progression(&b, dealing, &range, [thread, width], target);
    let progression = match (strategy, outer) {
        (Strategy::FusedInner { dealing, fastest, .. }, _) => {
            if let Some((_, fastest)) = fastest {
                interchange::renumber(body, &range, fastest);
                let text = "loop order changed, so that neighbouring threads touch neighbouring elements";
                rewrite.made("OF115", it.start, text);
            }
            rewrite.made("OF110", it.start, "distribute and parallel do run as one grid-stride loop");
            over_all_threads(dealing)
        }
        (Strategy::Spread(_), _) => {
            let text = "every thread acts as a team, since the loop opens no parallel region";
            rewrite.made("OF114", it.start, text);
            dealing::spread(&b, &range, [Marker::Thread, Marker::Size].map(|each| each.get(&b)))
        }
        (_, Some(Strategy::OneShare(_))) => {
            range = share_of_team(&b, &range);
            [thread, width].map(|each| b.widen(each))
        }
        (_, Some(_)) => over_all_threads(Dealing::OneForEachThread),
        _ if it.among == Among::Teams => [Marker::Team, Marker::Teams].map(|each| b.widen(each.get(&b))),
        _ => [thread, width].map(|each| b.widen(each)),
    };
    let unroll =
        matches!(strategy, Strategy::FusedInner { unroll: true, .. } | Strategy::Strided { unroll: true });
    let repeats = b.ule(progression[1], b.widen(range.last));
    stride_loop::walk(&b, body, &range, progression, unroll);
    if matches!(strategy, Strategy::FusedInner { interleave: Some(_), .. }) {
        unrolling::note_independent_iterations(body.shape.latch.terminator());
    }
    if strategy != Strategy::Untouched
        && division::replace(&body.shape.refreshed(), body.counter, false, repeats)
    {
        rewrite.made("OF111", it.start, "divisions of the loop counter moved out of the loop");
    }
    drop(b);
    it.start.replace_and_erase(it.start.ty().zero());
}

/// One contiguous share for each team, the first few longer by one.
fn share_of_team(b: &Builder, whole: &Range) -> Range {
    let ty = whole.last.ty();
    let [team, teams] = [Marker::Team, Marker::Teams].map(|marker| b.resize(marker.get(b), ty));
    let (each, extra) = split(b, whole.end(b), teams);
    let first = b.add(b.mul(team, each), b.umin(team, extra));
    let length = b.add(each, b.resize(b.ult(team, extra), ty));
    Range { first, last: b.sub(b.add(first, length), ty.constant(1)), signed: false }
}
