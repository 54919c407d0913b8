//! `omp-loops`: worksharing loops without the runtime.
//!
//! ```text
//! for (chunk of this team)                      for (i = team * threads + thread; i <= last;
//!   parallel for (i in chunk) body(i);    =>         i += teams * threads) body(i);
//! ```
//!
//! A loop whose shape is not the usual one keeps that shape, and only has its bounds computed inline.

mod bounds;
mod counted;
mod dealing;
mod dispatch;
mod division;
mod interchange;
mod quotient;
mod rows;
mod stride_loop;
mod team_size;

pub use rows::share_rows;

use crate::team::{Rewrite, unrolling};
use bounds::Range;
use ompforge_llvm::{Builder, Expression, Loop, Value};
use ompforge_openmp::{Handout, Marker, Model, Slots, Workshare};
use ompforge_plan::facts::Among;
use ompforge_plan::plan::{Missed, Plan, Strategy, Unfused};
use rows::Lanes;

pub fn emit(rewrite: &mut Rewrite, model: &Model, plan: &Plan) {
    for &(index, missed) in &plan.missed {
        let (id, text) = explain(missed);
        rewrite.missed(id, model.loops[index].start, text);
    }
    team_size::emit(model, &plan.launch, rewrite.target.warp_size);
    let loops = || model.loops.iter().zip(plan.loops.iter().copied());
    let lanes = plan.rows.as_ref().and_then(|rows| {
        Lanes::open(model, &model.loops[rows.permission.outer()], rewrite.target, rows.shortest)
    });
    for (each, strategy) in loops() {
        if let Handout::Slots(slots) = &each.handout {
            deal(rewrite, model, each, slots, strategy, lanes.as_ref());
        }
    }
    lanes.inspect(Lanes::finish);
    // Control flow changes last, since the model holds lists of blocks.
    loops().filter_map(|(each, strategy)| loop_over_chunks(each, strategy)).for_each(stride_loop::run_once);
    counted::emit(rewrite, model, plan);
    for (each, strategy) in loops().filter(|(each, _)| !matches!(each.handout, Handout::Counted)) {
        match (&each.handout, strategy) {
            (Handout::Requests(requests), Strategy::Balanced(permission)) => {
                dispatch::as_they_come(rewrite, each, requests, permission)
            }
            (Handout::Requests(requests), _) => dispatch::in_turn(rewrite, each, requests),
            _ => {}
        }
        each.start.erase();
    }
}

fn explain(missed: Missed) -> (&'static str, &'static str) {
    match missed {
        Missed::ThreadCarriesState => (
            "OF116",
            "the loops are not fused, because a thread carries a firstprivate value from one iteration to the \
             next; declare the variable inside the loop",
        ),
        Missed::TeamsAreDistinct => (
            "OF116",
            "each team keeps one thread, because the program could tell teams apart: they act outside the \
             loop, carry a value between iterations, or watch each other through atomics or locks",
        ),
        Missed::NotFused(why) => (
            "OF119",
            match why {
                Unfused::Schedule => {
                    "the loops are not fused, because a schedule or dist_schedule clause says how iterations are dealt; remove it"
                }
                Unfused::LongArray => {
                    "the loops are not fused, so that a thread's neighbouring updates of the reduction's array stay in registers"
                }
                Unfused::PartialResults => {
                    "the loops are not fused, because the body could see a thread's partial result; only update the reduction's variable"
                }
                Unfused::Form => {
                    "the loops are not fused, because they are not in the form that clang gives a combined construct, or their team's size varies"
                }
            },
        ),
        Missed::NotBalanced { for_reduction: true } => (
            "OF135",
            "the loop balances no load, so that its floating-point or user-defined reduction gives the same bits on every run; \
             add into an array, and reduce that in a second loop",
        ),
        Missed::NotBalanced { for_reduction: false } => (
            "OF135",
            "the loop balances no load, because it starts again within its region, where threads may wait for each other; \
             open the region inside the outer loop",
        ),
        Missed::LaunchMustStay => (
            "OF117",
            "the launch keeps its stock size, because more threads at once could exhaust the heap or wait \
             longer for the runtime's locks; use local arrays and atomics instead",
        ),
    }
}

fn deal(
    rewrite: &mut Rewrite,
    model: &Model,
    it: &Workshare,
    slots: &Slots,
    strategy: Strategy,
    lanes: Option<&Lanes>,
) {
    let (b, target) = (Builder::before(it.start), rewrite.target);
    let range = Range::load(&b, slots, it.signed);
    let (team, teams) = (Marker::Team.get(&b), Marker::Teams.get(&b));
    let (thread, width) = it.place.thread_and_width(&b);
    let (member, members) = if it.among == Among::Teams { (team, teams) } else { (thread, width) };
    let body = it.body.as_ref().filter(|_| strategy != Strategy::Untouched);
    let groups = lanes.filter(|lanes| lanes.outer.start == it.start);
    let in_groups =
        |threads: [Value; 2]| threads.map(|each| groups.map_or(each, |lanes| lanes.in_groups(&b, each)));
    let edited = || body.expect("the plan edits only loops that have one");
    let mut repeats = b.bool(true);
    match (strategy, it.schedule.chunk_size()) {
        (Strategy::FusedOuter(fusion, dealing), _) => {
            let region = model.loops[fusion.inner()].place.active_region();
            let width = region.and_then(|region| Expression::of_arguments(region.width()));
            let width = width.expect("fusion needs a fixed width").build(&b);
            bounds::whole_range(
                &b,
                slots,
                &range,
                dealing::lanes(&b, dealing, &range, width, target),
                team,
                teams,
            );
        }
        (Strategy::FusedInner { dealing, unroll, interleave, fastest }, _) => {
            let progression = dealing::progression(&b, dealing, &range, in_groups([thread, width]), target);
            if let Some((_, fastest)) = fastest {
                interchange::renumber(edited(), &range, fastest);
                let text = "loop order changed, so that neighbouring threads touch neighbouring elements";
                rewrite.made("OF115", it.start, text);
            }
            repeats = b.ule(progression[1], b.widen(range.last));
            stride_loop::stride(&b, slots, edited(), &range, progression, unroll);
            if interleave.is_some() {
                unrolling::note_independent_iterations(edited().shape.latch.terminator());
            }
            rewrite.made("OF110", it.start, "distribute and parallel for fused into one grid-stride loop");
        }
        (Strategy::Strided { unroll }, _) => {
            let shared = lanes.filter(|lanes| lanes.row.start == Some(it.start));
            let progression =
                shared.map_or_else(|| [b.widen(thread), b.widen(width)], |lanes| lanes.progression(&b));
            stride_loop::stride(&b, slots, edited(), &range, progression, unroll);
        }
        (Strategy::Spread(_), _) => {
            let threads = in_groups([Marker::Thread.get(&b), Marker::Size.get(&b)]);
            stride_loop::stride(&b, slots, edited(), &range, dealing::spread(&b, &range, threads), false);
            rewrite.made(
                "OF114",
                it.start,
                "every thread acts as a team, since the loop opens no parallel region",
            );
        }
        (Strategy::AsWritten | Strategy::Untouched, Some(size)) => {
            let stride = bounds::chunks(&b, slots, &range, size, member, members);
            let chunk_loop = body.and_then(|body| body.chunk_loop.as_ref());
            chunk_loop.inspect(|shape| bounds::stop_at_end(slots, &range, stride, shape));
        }
        (Strategy::AsWritten | Strategy::Untouched, None) | (Strategy::OneShare(_), _) => {
            bounds::blocks(&b, slots, &range, member, members)
        }
        (Strategy::Balanced(_), _) => unreachable!("its threads ask for their chunks"),
    }
    if body.is_some_and(|body| division::replace(&body.shape, body.counter, it.signed, repeats)) {
        rewrite.made("OF111", it.start, "divisions of the loop counter moved out of the loop");
    }
}

/// The front end's loop that a strategy leaves with only one round.
fn loop_over_chunks(it: &Workshare, strategy: Strategy) -> Option<&Loop> {
    let body = it.body.as_ref().filter(|_| !matches!(it.handout, Handout::Counted))?;
    match strategy {
        Strategy::FusedOuter(..) | Strategy::OneShare(_) => Some(&body.shape),
        Strategy::FusedInner { .. } | Strategy::Strided { .. } | Strategy::Spread(_) => {
            body.chunk_loop.as_ref()
        }
        Strategy::AsWritten | Strategy::Untouched | Strategy::Balanced(_) => None,
    }
}
