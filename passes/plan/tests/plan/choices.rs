//! What the cost model picks for typical kernels.

use crate::examples::*;
use ompforge_abi::{Architecture, LaunchShape, Observes, Vendor};
use ompforge_plan::Card;
use ompforge_plan::cost::{self, RecordTooLarge, TooLittleSharedMemory};
use ompforge_plan::facts::*;
use ompforge_plan::plan::{
    ArrayStrategy, Dealing, Launch, Missed, Reductions, Registers, Settings, Shape, Strategy,
};

#[test]
fn a_light_combined_loop_is_one_grid() {
    let (kernel, plan) = (combined(), plan(&combined()));
    assert!(matches!(
        plan.loops[..],
        [Strategy::FusedOuter(_, Dealing::OneForEachThread), Strategy::FusedInner { fastest: None, .. }]
    ));
    assert_eq!(
        (plan.launch.configure(kernel.configuration).usual_team(), plan.launch.registers),
        (256, Registers::Few)
    );
    assert!(matches!(
        plan.launch.advice(kernel.configuration)[..],
        [LaunchShape::Fill { threads: 256, iterations: 4, .. }]
    ));
}

#[test]
fn a_sum_fills_the_card_once_and_no_team_waits() {
    let kernel =
        with(combined(), |it| it.reductions = vec![Reduction { across_teams: true, items: vec![DOUBLE] }]);
    let launch = plan(&kernel).launch;
    let Some((_, LaunchShape::Grid(grid))) = launch.grid else { panic!("{launch:?}") };
    assert_eq!((launch.registers, grid.threads, grid.most_teams * 8), (Registers::AtMost(64), 256, 8192));
}

#[test]
fn iterations_overlap_while_their_loads_and_code_stay_small() {
    let card = Card::of(&Architecture::new(Vendor::Nvidia, "sm_90", ""));
    let counts = [(0, 9), (4, 9), (16, 9), (20, 9), (36, 9), (8, 100), (8, 200)]
        .map(|(bytes, instructions)| cost::iterations_in_flight(bytes, instructions, &card));
    assert_eq!(counts, [None, Some(4), Some(4), Some(2), None, Some(2), None]);
}

#[test]
fn thresholds_follow_the_size_of_the_card() {
    let card = |vendor, name| Card::of(&Architecture::new(vendor, name, ""));
    let cards = [
        (Vendor::Nvidia, "sm_80"),
        (Vendor::Nvidia, "sm_90"),
        (Vendor::Amd, "gfx90a"),
        (Vendor::Amd, "gfx942"),
    ];
    let sizes =
        cards.map(|(vendor, name)| card(vendor, name)).map(|it| (it.processors, it.teams.fewest_warp_teams));
    assert_eq!(sizes, [(108, 1024), (132, 1024), (104, 1024), (304, 2048)]);
}

#[test]
fn the_index_that_moves_least_runs_fastest() {
    let fastest = |outer: Vec<Stride>, inner: Vec<Stride>| match plan(&with(combined(), |it| {
        body(it, 1).strides = vec![outer, inner]
    }))
    .loops[1]
    {
        Strategy::FusedInner { fastest, .. } => fastest.map(|(_, index)| index),
        other => panic!("{other:?}"),
    };
    let (near, far) = (Stride::Exactly(8), Stride::Rows);
    assert_eq!(fastest(vec![near, near], vec![far, far]), Some(0));
    assert_eq!(fastest(vec![far, far], vec![near, near]), None);
    assert_eq!(fastest(vec![near, far], vec![far, near]), None);
    assert_eq!(fastest(vec![near], vec![Stride::Unknown]), None);
}

#[test]
fn what_the_program_prevents_is_reported() {
    let missed = |kernel| plan(&kernel).missed;
    assert_eq!(
        missed(with(combined(), |it| body(it, 1).carried = Carried::State)),
        [(0, Missed::ThreadCarriesState)]
    );
    assert_eq!(
        missed(with(sequential(), |it| it.observes = Observes::PROGRESS)),
        [(0, Missed::TeamsAreDistinct)]
    );
    assert_eq!(missed(with(nested(), |it| it.observes = Observes::CROWDING)), [(0, Missed::LaunchMustStay)]);
    assert_eq!(missed(combined()), []);
}

#[test]
fn warp_teams_need_room_for_a_block_of_them() {
    let (kernel, launch) = (nested(), plan(&nested()).launch);
    let expected = |bytes| {
        let frame = Frame { slots: vec![Slot::shared(bytes)], ..Frame::default() };
        cost::bind(&kernel, &launch, &Reductions::default(), &frame, &card())
            .map(|binding| binding.expected.unwrap())
    };
    assert!(matches!(expected(1 << 10), Ok(Shape::Warp(..))));
    assert_eq!(expected(8 << 10), Ok(Shape::Block(Some(256))));
    assert_eq!(expected(49 << 10), Err(TooLittleSharedMemory));
}

#[test]
fn limits_follow_the_architecture() {
    let frame =
        Frame { slots: vec![Slot { home: Home::Either, ..Slot::shared(60 << 10) }], ..Frame::default() };
    let home = |vendor, processor| {
        let card = Card::of(&Architecture::new(vendor, processor, ""));
        cost::bind(&nested(), &Launch::default(), &Reductions::default(), &frame, &card).unwrap().slots[0]
            .home
    };
    assert_eq!([home(Vendor::Nvidia, "sm_90"), home(Vendor::Amd, "gfx90a")], [Home::Scratch, Home::Shared]);
}

#[test]
fn an_array_that_is_only_updated_has_no_private_copies() {
    use ArrayStrategy::*;
    let arrays = |copies: &Copies, settings| {
        cost::plan_reductions(copies, &combined().configuration, &card(), settings).unwrap().arrays
    };
    assert!(matches!(
        arrays(&histogram(), DEFAULTS)[..],
        [ThreadAtomics { early: Some(_), .. }, TeamAtomics { shared_bytes: Some(800), .. }]
    ));
    let beside_dynamic = with(histogram(), |it| it.may_use_dynamic_memory = true);
    assert!(matches!(arrays(&beside_dynamic, DEFAULTS)[1], TeamAtomics { shared_bytes: None, .. }));
    let exact = Settings { may_round: false, ..DEFAULTS };
    assert_eq!(arrays(&histogram(), exact), [ThreadCopies, TeamCopies { through_total: false }]);
}

#[test]
fn a_record_that_no_registers_hold_is_refused() {
    let copies = |items| Copies {
        reductions: vec![Reduction { across_teams: false, items: vec![DOUBLE; items] }],
        ..Copies::default()
    };
    let refusal =
        |items| cost::plan_reductions(&copies(items), &combined().configuration, &card(), DEFAULTS).err();
    assert_eq!([refusal(512), refusal(513)], [None, Some(RecordTooLarge(0))]);
}

#[test]
fn a_stretch_gets_one_guard_if_that_saves_several_for_little_memory() {
    let is_whole = |guards, broadcast_bytes| {
        cost::guard_whole(&Stretch { guards, broadcast_bytes, broadcasts_own_values: false }, &card())
            .is_some()
    };
    assert_eq!([is_whole(4, 64), is_whole(3, 0), is_whole(2000, 65)], [true, false, false]);
}

#[test]
fn long_sequential_code_has_no_version_for_a_constant_size() {
    let expected = |sequential_instructions| {
        let frame = Frame { sequential_instructions, ..Frame::default() };
        cost::bind(&nested(), &Launch::default(), &Reductions::default(), &frame, &card()).unwrap().expected
    };
    assert!(matches!([expected(4000), expected(4001)], [Some(Shape::Block(Some(_))), None]));
}

#[test]
fn only_a_body_with_an_inner_loop_keeps_many_registers() {
    let registers = |change: fn(&mut Body)| {
        let mut kernel = combined();
        change(body(&mut kernel, 1));
        plan(&kernel).launch.registers
    };
    assert_eq!(registers(|body| body.weight = None), Registers::Few);
    assert_eq!(registers(|body| body.loaded_bytes = 112), Registers::Few);
    assert_eq!(registers(|body| (body.has_inner_loop, body.runs_a_loop) = (true, true)), Registers::Many);
}

#[test]
fn a_search_gives_up_registers_unless_it_needs_far_more() {
    let card = Card::of(&Architecture::new(Vendor::Nvidia, "sm_90", ""));
    let revised =
        |live| cost::revise_registers(Registers::Many, Optimized { live_registers_in_search: live }, &card);
    let all = [None, Some(20), Some(68), Some(90), Some(150)].map(revised);
    use Registers::*;
    assert_eq!(all, [Many, Few, AtMost(48), AtMost(64), Few]);
}
