//! What the emitters are to do. They only read these.

use crate::facts::Slot;
use crate::freedom::*;
use ompforge_abi::{Configuration, Grid, LaunchShape, MAX_BLOCK_SIZE};

/// The user's options.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// Otherwise loops only have their bounds computed inline, and the launch stays.
    pub tunes_loops: bool,
    /// Whether atomics may order floating-point operations.
    pub may_round: bool,
}

#[derive(Clone, Debug)]
pub struct Plan {
    pub loops: Vec<Strategy>,
    pub launch: Launch,
    pub rows: Option<Rows>,
    /// With the loop that each is about.
    pub missed: Vec<(usize, Missed)>,
}

/// Warps share rows of at least `shortest` iterations, if the code before the row turns out to allow it.
#[derive(Clone, Debug)]
pub struct Rows {
    pub permission: MayShareRows,
    pub shortest: u32,
    /// In place of the plan's own.
    pub launch: Launch,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Strategy {
    /// The front end's loops stay untouched, on bounds computed inline.
    Untouched,
    /// The same, with sums that cannot wrap and divisions moved out.
    AsWritten,
    OneShare(MayGiveOneShare),
    /// Hands the whole range to the inner loop.
    FusedOuter(MayFuse, Dealing),
    /// Strides over the threads of all teams. `fastest` is the index of a nest that now runs fastest.
    FusedInner {
        dealing: Dealing,
        unroll: bool,
        /// A thread may start an iteration before it has ended the last.
        interleave: Option<MayReorder>,
        fastest: Option<(MayReorder, usize)>,
    },
    /// Strides over the threads of one region.
    Strided {
        unroll: bool,
    },
    /// Strides over threads, each acting as a team.
    Spread(MayMakeThreadsTeams),
    /// Each thread takes the next chunk when it is free.
    Balanced(MayBalance),
}

/// How many iterations of a fused loop a team takes at a time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dealing {
    OneForEachThread,
    /// Fewer, if that would leave some of these processors idle.
    Evenly(MayDealEvenly, u32),
}

/// Speed that the program keeps from the kernel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Missed {
    ThreadCarriesState,
    TeamsAreDistinct,
    LaunchMustStay,
    NotFused(Unfused),
    NotBalanced { for_reduction: bool },
}

/// Why a combined construct keeps its two loops.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unfused {
    Schedule,
    /// Its threads keep neighbouring updates of a long array in registers.
    LongArray,
    PartialResults,
    Form,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Launch {
    pub threads_as_teams: Option<(MayMakeThreadsTeams, Grid)>,
    pub warp_teams: Option<WarpTeams>,
    pub block: Option<(MayResizeBlock, u32)>,
    pub grid: Option<(MayAddTeams, LaunchShape)>,
    /// Even a few iterations get a team on each of the card's processors.
    pub spread_out: Option<(MayAddTeams, u32)>,
    pub widened: Option<(MayWidenTeams, Busy)>,
    pub drops_idle_threads: Option<MayDropIdleThreads>,
    pub may_drop_teams: Option<MayDropTeams>,
    /// More teams than this would only cost time.
    pub useful_teams: Option<u32>,
    pub registers: Registers,
}

/// The threads that keep a card's loads in flight.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Busy {
    pub processors: u32,
    pub threads_on_each: u32,
}

/// For each thread.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Registers {
    /// As many as fit, so that an inner loop keeps many loads in flight.
    #[default]
    Many,
    /// As few as the back end finds enough, where more threads at once are worth more.
    Few,
    /// So that a known number of threads run at once.
    AtMost(u32),
}

impl Registers {
    pub fn limit(self) -> Option<u32> {
        if let Registers::AtMost(most) = self { Some(most) } else { None }
    }
}

/// When the kernel's arguments suit teams of one warp.
#[derive(Clone, Debug, PartialEq)]
pub struct WarpTeams {
    pub permission: MayMakeWarpsTeams,
    /// Of the loop among teams.
    pub fewest_iterations: u32,
    /// These loops may have at most `longest` iterations.
    pub short_loops: Vec<usize>,
    pub longest: u32,
}

impl Launch {
    /// The kernel's configuration, given the one that clang emitted.
    pub fn configure(&self, original: Configuration) -> Configuration {
        let size = self.block.map(|(_, size)| size).or(self.threads_as_teams.map(|(_, grid)| grid.threads));
        let sized = |least: u32, most: u32| Configuration {
            min_threads: least.into(),
            max_threads: most.into(),
            ..original
        };
        match self.widened {
            Some(_) => sized(size.unwrap_or(original.usual_team()), MAX_BLOCK_SIZE),
            None => size.map_or(original, |size| sized(size, size)),
        }
    }

    /// For the host.
    pub fn advice(&self, original: Configuration) -> Vec<LaunchShape> {
        let usual_threads = self.configure(original).usual_team();
        let all = [
            self.threads_as_teams.map(|(_, grid)| LaunchShape::GridOfLoneThreads(grid)),
            self.grid.map(|(_, shape)| shape),
            self.spread_out.map(|(_, processors)| LaunchShape::SpreadOut { processors }),
            self.widened.map(|(_, Busy { processors, threads_on_each })| LaunchShape::Widen {
                processors,
                usual_threads,
                threads_on_each,
            }),
        ];
        all.into_iter().flatten().collect()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Reductions {
    /// For each reduction, where teams leave the items that are in no array.
    pub deposits: Vec<Option<Deposits>>,
    pub arrays: Vec<ArrayStrategy>,
    pub mailbox: Option<MayUseMailbox>,
    pub useful_teams: Option<u32>,
    pub scratch_bytes: u64,
}

/// A table in the launch's scratch memory.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Deposits {
    pub offset: u64,
    pub places: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ArrayStrategy {
    /// Threads update the outer copy, or if not `early`, one that the region shares. Each holds back
    /// so many `runs` of updates to one element.
    ThreadAtomics {
        permission: MayUseAtomics,
        early: Option<MayUpdateEarly>,
        runs: usize,
    },
    /// A team updates a copy of so many bytes in shared memory if the array fits, and else the original.
    TeamAtomics {
        permission: MayUseAtomics,
        shared_bytes: Option<u64>,
    },
    ThreadCopies,
    /// Teams fold their copies in turn: into the original, or into a total that the last one adds in.
    TeamCopies {
        through_total: bool,
    },
}

#[derive(Clone, Debug, Default)]
pub struct Placement {
    pub on_stack: Vec<(MayUseStack, usize)>,
    /// A slot of team memory for each.
    pub of_team: Vec<Overlay>,
    /// A slot with a part for every thread.
    pub of_threads: Vec<usize>,
}

/// Locals that use the same memory in turn.
#[derive(Clone, Debug)]
pub struct Overlay {
    pub first: usize,
    pub later: Vec<MayOverlay>,
}

impl Overlay {
    pub fn members(&self) -> impl Iterator<Item = usize> {
        std::iter::once(self.first).chain(self.later.iter().map(|each| each.local()))
    }
}

/// How teams map to the hardware.
#[derive(Clone, Debug)]
pub struct Binding {
    pub configuration: Configuration,
    /// For any launch.
    pub general: Shape,
    /// A second version of the kernel, for the launch that it expects.
    pub expected: Option<Shape>,
    /// With their final homes.
    pub slots: Vec<Slot>,
    /// The most threads in a team, and the most teams in a block.
    pub threads: u32,
    pub teams_in_block: u32,
    pub team_limit: Option<TeamLimit>,
    pub scratch: Option<Scratch>,
    /// Whether some team waits until those before it have ended.
    pub counts_finished_teams: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    /// A team is a block, of this size if that is known.
    Block(Option<u32>),
    /// A team is a warp, in a launch of at least so many blocks.
    Warp(MayMakeWarpsTeams, u32),
    /// A team is the first thread of a block.
    Thread,
}

#[derive(Clone, Copy, Debug)]
pub struct TeamLimit {
    pub permission: MayDropTeams,
    pub teams: u32,
    /// Nor more than run at once, at so many threads for each processor. A second, partial round of equal
    /// teams would take as long as the first.
    pub resident_threads: Option<u32>,
}

/// The part of the launch's scratch memory that holds slots.
#[derive(Clone, Copy, Debug)]
pub struct Scratch {
    pub offset: u64,
    pub capacity: u64,
    /// No more is ever taken, even if the slots need it.
    pub most_bytes: u64,
    /// Without this, teams that find no room wait for it.
    pub may_drop_teams: Option<MayDropTeams>,
}
