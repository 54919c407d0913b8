//! One kernel's way: read, plan, emit.
//!
//! Loops and the launch are planned from the kernel as it was written. Private copies, locals and slots are
//! planned once the step before has been emitted, because simplification dissolves most of them.

use crate::team::{Rewrite, ScratchMemory};
use crate::{bind, finish, loops, memory, queueing, races, reduce, spmd};
use ompforge_abi::{Advice, Configuration, symbol};
use ompforge_gpu::{Target, architecture_of};
use ompforge_llvm::Op;
use ompforge_openmp::{
    Copies, Draft, Kernel, Model, Obstacle, Program, Progress, Refusal, facts, flatten, load_fields,
    overwritten, verify,
};
use ompforge_options::{Options, Pass};
use ompforge_plan::Card;
use ompforge_plan::cost::{self, RecordTooLarge, TooLittleSharedMemory};
use ompforge_plan::plan::{Registers, Settings};

/// Replaces the kernel, or else leaves it untouched. Returns its largest block, if that is no longer what clang said.
pub fn rewrite(program: &Program, kernel: &Kernel, options: &Options) -> Result<Option<u32>, Refusal> {
    let here = kernel.function.value();
    let target = Target::of(kernel.function)
        .ok_or_else(|| Obstacle::unknown_shape("its code object version").at(here))?;
    let mut card = Card::of(&architecture_of(kernel.function));
    let named_threads = options.threads.find(|pattern| symbol::matches(pattern, &kernel.function.name()));
    card.launch.block_size = named_threads.unwrap_or(card.launch.block_size);
    let card = &card;
    let settings = Settings { tunes_loops: options.enabled(Pass::Loops), may_round: !options.no_fp_atomics };

    let mut draft = flatten(program, kernel, card)?;
    check(&draft, Progress::Flattened, 0, options)?;
    let model = Model::read(&draft)?;
    let known = facts::of_kernel(&model);
    let overwrites = overwritten(&model);
    races::warn_of_shared_writes(&model);
    let plan = cost::plan_kernel(&known, card, settings);
    log::debug!("{}: {known:#?}\n{plan:#?}", kernel.function.name());

    let configuration = plan.launch.configure(kernel.configuration);
    let rewrite = &mut Rewrite::new(&draft, target, configuration);
    loops::emit(rewrite, &model, &plan);
    spmd::lower_constructs(rewrite, &model);
    draft.simplify();
    check(&draft, Progress::LoopsLowered, rewrite.frame.len(), options)?;

    let copies = Copies::read(&draft)?;
    let of_copies = facts::of_copies(&copies);
    let reductions = cost::plan_reductions(&of_copies, &configuration, card, settings);
    let reductions = reductions.map_err(|RecordTooLarge(index)| {
        let why = "has over 4096 bytes of items that are not arrays; reduce arrays instead";
        Obstacle::Reduction(why).at(copies.reductions[index].call)
    })?;
    // Where scratch memory is laid out by the number of teams, helpers would not find it.
    let spare_blocks = plan.launch.may_drop_teams.filter(|_| !ScratchMemory::GROWS_WITH_TEAMS);
    let helped = spare_blocks.map(|drop| cost::choose_helped(&of_copies, &reductions.arrays, drop, card));
    reduce::emit(rewrite, &copies, &reductions, &helped.unwrap_or_default(), &plan.launch)?;
    draft.simplify();
    check(&draft, Progress::ReductionsLowered, rewrite.frame.len(), options)?;

    let locals = draft.function.with_op(Op::Alloca);
    memory::emit(rewrite, &locals, &cost::place_locals(&known, &facts::of_locals(&draft, &locals), card))?;
    spmd::guard_sequential_parts(rewrite, &draft);
    if known.has_observers {
        // Their regions are about to become functions of their own.
        load_fields(draft.function);
    }
    check(&draft, Progress::Guarded, rewrite.frame.len(), options)?;

    let binding = cost::bind(&known, &plan.launch, &reductions, &rewrite.frame.facts(&draft), card);
    let binding = binding.map_err(|TooLittleSharedMemory| {
        Obstacle::Memory("it has too little shared memory left; shrink its team variables").at(here)
    })?;
    bind::emit(rewrite, &mut draft, &binding)?;
    let rows = plan.rows.as_ref().filter(|_| loops::share_rows(rewrite, &draft));
    memory::load_descriptors(rewrite, &draft);
    let launch = rows.map_or(&plan.launch, |rows| &rows.launch);
    check(&draft, Progress::Bound, 0, options)?;

    let is_resized = configuration.max_threads != kernel.configuration.max_threads;
    // A call that stays may need more.
    let registers = match plan.launch.registers {
        Registers::AtMost(_) if !cost::is_light(facts::heaviest_call(draft.function), card) => {
            Registers::Many
        }
        planned => planned,
    };
    let shapes = launch.advice(kernel.configuration).into_iter().map(Advice::Shape);
    // Each further team would take another share of scratch memory.
    let shapes = shapes.filter(|_| binding.scratch.is_none() || !ScratchMemory::GROWS_WITH_TEAMS);
    let results = reductions.mailbox.map(|mailbox| Advice::Results(mailbox.parameters()));
    shapes.chain(results).for_each(|advice| kernel.advise_host(advice));
    let scratch_bytes = rewrite.scratch.request(binding.configuration.scratch_bytes, binding.teams_in_block);
    draft.commit(&Configuration { scratch_bytes, ..binding.configuration });
    if options.enabled(Pass::Queue) {
        queueing::nominate(kernel.function, cost::brief_iterations(&known, card), &overwrites);
    }
    if settings.tunes_loops {
        finish::note_registers(kernel.function, registers);
    }
    rewrite.report(kernel);
    Ok(is_resized.then(|| configuration.largest_team()))
}

/// LLVM's verifier is the dearer one, and outside tests sees only the finished draft.
fn check(draft: &Draft, progress: Progress, slots: usize, options: &Options) -> Result<(), Refusal> {
    let (function, kernel) = (draft.function, draft.kernel.function);
    log::trace!("draft of {} at {progress:?}:\n{:?}", kernel.name(), function.value());
    let invalid = |whose: &str, complaint| {
        let text = format!("the rewritten code fails {whose} verifier: {complaint} (at step {progress:?})");
        Obstacle::InvalidDraft(text).at(kernel.value())
    };
    if options.fatal_faults || progress == Progress::Bound {
        function.verify().map_err(|complaint| invalid("LLVM's", complaint))?;
    }
    verify(function, progress, slots).map_err(|complaint| invalid("the draft's", complaint))
}
