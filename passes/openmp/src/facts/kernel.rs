//! The facts that decide a kernel's loops and its launch.

use super::carried::Carriers;
use super::census::Census;
use super::weight::{Scale, is_math};
use super::{balance, strides};
use crate::{
    Body, Effects, Globalized, Handout, Model, Region, Row, Schedule, Workshare, is_team_object,
    of_arguments_alone, runtime,
};
use ompforge_abi::{Construct, LoopCall, Lowering, Observes, Query};
use ompforge_gpu::architecture_of;
use ompforge_llvm::{Block, Expression, Op, Value, has_cycle};
use ompforge_plan::facts::{self, Among, Carried, Quantity};
use std::collections::{HashMap, HashSet};

pub fn of_kernel(model: &Model) -> facts::Kernel {
    let (draft, kernel) = (model.draft, model.draft.kernel);
    let instructions = draft.function.instructions();
    let mut reader = BodyReader {
        model,
        by_teams: Carriers::of(model, Among::Teams),
        by_threads: Carriers::of(model, Among::Threads),
        acts_of_teams: Census::of(
            instructions.iter().copied().filter(|&each| acts_once_in_each_team(model, each)),
        ),
        region_starts: Census::of(model.regions.outermost.iter().map(|(region, _)| region.enter)),
        scale: Scale::default(),
    };
    let is_threads_own =
        |each: &Value| each.has_op(Op::Alloca) && each.has_tag(Globalized::TAG) && !is_team_object(*each);
    let stock_size = architecture_of(kernel.function).vendor.stock_block_size();
    let mut requests = HashMap::new();
    facts::Kernel {
        configuration: kernel.configuration,
        has_stock_size: kernel.configuration.max_threads == stock_size.into(),
        is_optimized: !kernel.function.has_flag("optnone"),
        observes: instructions.iter().map(|&each| observed_by(model, each)).collect(),
        is_sequential: draft.fork.is_none(),
        regions: model.program_regions.iter().map(|&region| of_region(region, &mut requests)).collect(),
        loops: model.loops.iter().map(|each| of_loop(each, &mut reader)).collect(),
        reductions: model.reductions.iter().map(|each| each.facts()).collect(),
        carried_by_threads: carried_by_threads(model, &reader.by_threads),
        has_globalized_thread_locals: instructions.iter().any(is_threads_own),
        has_observers: !model.observers.is_empty(),
    }
}

fn observed_by(model: &Model, instruction: Value) -> Observes {
    const SEEN_THROUGH: [(Effects, Observes); 4] = [
        (Effects::WATCHES, Observes::PROGRESS),
        (Effects::SCARCE, Observes::CROWDING),
        (Effects::HARDWARE.union(Effects::OBSERVES), Observes::HARDWARE),
        (Effects::BLOCK_MEMORY, Observes::BLOCK_MEMORY),
    ];
    if let Some(row) = runtime::row(instruction).filter(|row| row.lowering.needs_state()) {
        return row.observes;
    }
    let effects = model.draft.program.effects(instruction);
    SEEN_THROUGH
        .into_iter()
        .filter(|&(these, _)| effects.intersects(these))
        .map(|(_, observes)| observes)
        .collect()
}

fn quantity(value: Value) -> Quantity {
    match value.as_int() {
        Some(number) => Quantity::Constant(number),
        None if of_arguments_alone(value).is_some() => Quantity::Argument,
        None if Expression::of_arguments(value).is_some() => Quantity::Geometric,
        None => Quantity::Varying,
    }
}

/// `requests` numbers the distinct values of `num_threads` clauses.
fn of_region(region: Region, requests: &mut HashMap<Value, usize>) -> facts::Region {
    let Some(value) = region.requested_threads() else {
        return if region.has_whole_team() { facts::Region::WholeTeam } else { facts::Region::Conditional };
    };
    let next = requests.len();
    facts::Region::Requested(facts::Request {
        identity: *requests.entry(value).or_insert(next),
        value: quantity(value),
    })
}

fn of_loop(it: &Workshare, reader: &mut BodyReader) -> facts::Loop {
    let schedule = match (&it.handout, it.schedule) {
        (Handout::Requests(_), _) | (_, Schedule::Ordered) => facts::Schedule::Dynamic,
        (_, Schedule::Open(_)) => facts::Schedule::Open,
        (_, Schedule::Blocks) => facts::Schedule::Blocks,
        (_, Schedule::Chunks(size)) if size.as_int() == Some(1) => facts::Schedule::Cyclic,
        (_, Schedule::Chunks(_)) => facts::Schedule::Chunks,
    };
    facts::Loop {
        among: it.among,
        schedule,
        last: it.last.map_or(Quantity::Varying, quantity),
        within: it.within,
        has_fixed_width: it
            .place
            .active_region()
            .is_some_and(|region| quantity(region.width()) != Quantity::Varying),
        body: it.body.as_ref().map(|body| reader.read(it, body)),
        balance: balance::of_loop(reader.model, it, &mut reader.scale),
    }
}

struct BodyReader<'a> {
    model: &'a Model<'a>,
    by_teams: Carriers,
    by_threads: Carriers,
    acts_of_teams: Census,
    region_starts: Census,
    scale: Scale,
}

impl BodyReader<'_> {
    fn read(&mut self, it: &Workshare, body: &Body) -> facts::Body {
        let (blocks, all) = (&body.shape.blocks, body.shape.instructions());
        let instructions = || all.iter().copied();
        let is_local = |store: Value| store.operand(1).underlying_object().has_op(Op::Alloca);
        let is_outer_load =
            |each: &Value| each.has_op(Op::Load) && !each.operand(0).underlying_object().has_op(Op::Alloca);
        let (has_inner_loop, program) = (has_cycle(&blocks[1..]), self.model.draft.program);
        facts::Body {
            carried: if it.among == Among::Teams { &self.by_teams } else { &self.by_threads }
                .through(&[body]),
            is_all_that_teams_do: self.acts_of_teams.are_all_in(blocks),
            holds_every_region: self.region_starts.are_all_in(blocks),
            instructions: instructions().filter(|each| !each.callee_starts_with("llvm.lifetime.")).count(),
            stores_only_to_locals: instructions().filter(|each| each.has_op(Op::Store)).all(is_local),
            loaded_bytes: instructions()
                .filter(is_outer_load)
                .map(|load| load.module().size_of(load.ty()))
                .sum(),
            weight: self.scale.weigh(instructions()),
            weight_without_math: self.scale.weigh(instructions().filter(|&each| !is_math(each))),
            has_inner_loop,
            runs_a_loop: has_inner_loop || instructions().any(|each| self.scale.calls_a_loop(each, program)),
            row: (has_inner_loop.then(|| Row::of(self.model, it)).flatten())
                .filter(|row| quantity(row.bound).is_uniform())
                .map(|row| strides::in_row(body, &row)),
            strides: strides::of_accesses(body),
        }
    }
}

fn acts_once_in_each_team(model: &Model, instruction: Value) -> bool {
    let starts_loop = || {
        use Lowering::*;
        matches!(
            runtime::lowering(instruction),
            Some(Loop(LoopCall::Static { .. }) | Construct(self::Construct::Query(Query::HardwareThreads)))
        )
    };
    model.regions.is_sequential(instruction) && writes(model, instruction) && !starts_loop()
}

fn writes(model: &Model, instruction: Value) -> bool {
    model.draft.program.effects(instruction).contains(Effects::WRITES)
}

fn carried_by_threads(model: &Model, carriers: &Carriers) -> Option<Carried> {
    let inner = model.loops.iter().filter(|each| each.place.active_region().is_some());
    let loops: Vec<&Body> = inner.map(|each| each.body.as_ref()).collect::<Option<_>>()?;
    let in_loops = loops.iter().flat_map(|each| &each.shape.blocks);
    let shared_out: HashSet<Block> =
        in_loops.chain(model.reductions.iter().flat_map(|each| &each.combination)).copied().collect();

    let leaves_no_trace = |each: Value| match runtime::lowering(each) {
        Some(
            Lowering::Loop(LoopCall::Static { .. })
            | Lowering::Reduce { .. }
            | Lowering::Construct(Construct::Barrier | Construct::Scan),
        ) => true,
        Some(_) => false,
        None => !writes(model, each),
    };
    let blocks = model.regions.parallel_blocks().filter(|block| !shared_out.contains(block));
    let mut in_each_thread = blocks.flat_map(Block::instructions);
    (!loops.is_empty() && in_each_thread.all(leaves_no_trace)).then(|| carriers.through(&loops))
}
