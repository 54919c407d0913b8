//! Where the parts of a launch's scratch memory lie, and the launch's counters.
//!
//! The plan gives each part an offset and a size. A libomptarget that allocates a number of bytes *for each block*
//! cannot provide that, since a launch may have one block or millions. Each part then has a share for each team:
//!
//! ```text
//! | first part: its share x teams | second part: its share x teams | ...
//! ```
//!
//! A part never serves more teams than there are, so this is enough under any geometry.
//!
//! Its launch record also has one counter instead of two. The second then lies in scratch memory, which starts out as
//! garbage. The first team clears it and then sets the first counter's top bit, for which every use waits.

use ompforge_abi::Abi;
use ompforge_gpu::{Scope, Target};
use ompforge_llvm::{AtomicRMWBinOp, Builder, LLVM_VERSION, Value};
use ompforge_openmp::{Kernel, LaunchCounter, Marker};
use std::cell::Cell;

const ABI: &Abi = Abi::of(LLVM_VERSION);
const IS_SHARED_OUT: bool = ABI.configuration.has_scratch_for_each_block();
const HAS_ONE_COUNTER: bool = ABI.launch_record.counters.len() == 1;
/// No launch has that many teams.
const SECOND_IS_CLEAR: u32 = 1 << 31;

#[derive(Default)]
pub struct ScratchMemory {
    /// The sum of one team's shares so far.
    bytes_of_team: Cell<u64>,
    /// The sum of those in front of the second counter.
    second_counter: Cell<Option<u64>>,
}

impl ScratchMemory {
    /// Whether a launch with more teams takes more of it.
    pub const GROWS_WITH_TEAMS: bool = IS_SHARED_OUT;

    /// The start of a part that the plan has at `offset`, and of which each of `teams` needs at most `share`.
    pub fn part(&self, b: &Builder, offset: u64, share: Share, teams: Value) -> Value {
        if !IS_SHARED_OUT {
            return b.offset(Kernel::scratch(b), b.i64(offset));
        }
        after_shares(b, self.reserve(share), teams)
    }

    /// How many of the `planned` rows a table with at most a row for each team has.
    pub fn rows(b: &Builder, planned: u32, teams: Value) -> Value {
        if IS_SHARED_OUT { b.umin(teams, b.i32(planned)) } else { b.i32(planned) }
    }

    /// The bytes of a part whose teams pool their shares.
    pub fn capacity(b: &Builder, planned: u64, share: Share, teams: Value) -> Value {
        let planned = b.i64(planned);
        if IS_SHARED_OUT { b.umin(planned, b.mul(b.i64(share.bytes), b.widen(teams))) } else { planned }
    }

    /// What a kernel prints if one team needs more than that.
    pub fn shortage(planned: u64, share: Share) -> String {
        let or_share = match IS_SHARED_OUT && share.bytes < planned {
            true => format!(
                ", or than {} KiB for each team that is launched; name a small constant num_teams",
                share.bytes >> 10
            ),
            false => String::new(),
        };
        format!("ompforge: a team's private arrays need more than {} MiB{or_share}\n", planned >> 20)
    }

    /// What the kernel's configuration must ask for.
    pub fn request(&self, planned_bytes: u64, teams_in_block: u32) -> u64 {
        if !IS_SHARED_OUT || planned_bytes == 0 {
            return planned_bytes;
        }
        self.bytes_of_team.get().max(1) * u64::from(teams_in_block)
    }

    fn reserve(&self, Share { bytes, alignment }: Share) -> u64 {
        let start = self.bytes_of_team.get().next_multiple_of(alignment);
        self.bytes_of_team.set(start + bytes);
        start
    }

    /// Goes at the start of a kernel that counts its finished teams, before any team can wait.
    pub fn clear_second_counter(&self, b: &Builder, target: Target) {
        if HAS_ONE_COUNTER {
            b.if_then(b.is_zero(b.or(Marker::Team.get(b), Marker::Thread.get(b))), |b| {
                b.store(b.i32(0), self.second_counter(b));
                target.fence(b, Scope::Device);
                b.atomic(
                    AtomicRMWBinOp::Or,
                    first_counter(b),
                    b.i32(SECOND_IS_CLEAR),
                    target.scope(Scope::Device),
                );
            });
        }
    }

    /// Emits `wait` for the address of a counter that is to reach `count`.
    pub(super) fn wait(
        &self,
        b: &Builder,
        target: Target,
        counter: LaunchCounter,
        count: Value,
        wait: impl Fn(&Builder, Value),
    ) {
        let wait = |b: &Builder| wait(b, self.counter(b, target, counter));
        // The first team waits for nothing, perhaps before it has cleared the counter.
        if HAS_ONE_COUNTER { b.if_then(b.not(b.is_zero(count)), wait) } else { wait(b) }
    }

    /// The address of a counter, once it may be used.
    pub(super) fn counter(&self, b: &Builder, target: Target, counter: LaunchCounter) -> Value {
        counter.address(b).unwrap_or_else(|| {
            let (first, clear) = (first_counter(b), b.i32(SECOND_IS_CLEAR));
            b.repeat([], |b, []| {
                (b.ult(b.atomic_load(clear.ty(), first, target.scope(Scope::Device)), clear), [])
            });
            target.fence(b, Scope::Device);
            self.second_counter(b)
        })
    }

    /// The count in a counter's `word`.
    pub(super) fn count_in(b: &Builder, word: Value) -> Value {
        if HAS_ONE_COUNTER { b.and(word, b.i32(!SECOND_IS_CLEAR)) } else { word }
    }

    fn second_counter(&self, b: &Builder) -> Value {
        let start =
            self.second_counter.get().unwrap_or_else(|| self.reserve(Share { bytes: 4, alignment: 4 }));
        self.second_counter.set(Some(start));
        after_shares(b, start, Marker::Teams.get(b))
    }
}

/// What one team needs of a part.
#[derive(Clone, Copy)]
pub struct Share {
    pub bytes: u64,
    pub alignment: u64,
}

fn after_shares(b: &Builder, bytes_of_team: u64, teams: Value) -> Value {
    b.offset(Kernel::scratch(b), b.mul(b.i64(bytes_of_team), b.widen(teams)))
}

fn first_counter(b: &Builder) -> Value {
    LaunchCounter::Deposits.address(b).expect("every launch record has it")
}
