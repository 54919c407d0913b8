//! A converted generic kernel gets a second version for the launch that it expects, in which a team is one
//! warp or else has a constant size. Any other launch takes the general version.

use super::Shape;
use crate::team::{Home, Rewrite};
use ompforge_llvm::{Builder, Expression, Function, Value};
use ompforge_openmp::Marker;

/// Fewer teams of one warp than this would leave a large GPU partly idle.
pub const FEWEST_WARP_TEAMS: u32 = 1024;
/// Teams of one warp are worthwhile only while a block of them leaves room for others.
const WARP_TEAMS_SHARED_BYTES: u64 = 20 << 10;

pub(super) struct Version {
    pub shape: Shape,
    /// What the kernel's arguments must satisfy.
    suits: Expression,
}

pub(super) fn expected(rewrite: &mut Rewrite) -> Option<Version> {
    let simple = !rewrite.observed.hardware && !rewrite.frame.uses_scratch() && !rewrite.is_sequential();
    let optimized = !rewrite.draft.kernel.function.has_flag("optnone");
    if !(simple && optimized && rewrite.was_generic()) {
        return None;
    }
    warp_teams(rewrite).or_else(|| constant_size(rewrite))
}

fn constant_size(rewrite: &Rewrite) -> Option<Version> {
    let (function, configuration) = (rewrite.draft.function, &rewrite.draft.configuration);
    let threads = (configuration.max_threads > 0).then(|| configuration.usual_team())?;
    let uses_all =
        Marker::MostThreads.first_in(function).map_or(function.module().int(1).constant(1), |call| {
            let b = Builder::before(call);
            // Zero, which asks for all, wraps.
            b.ule(b.i32(threads - 1), b.sub(call.operand(0), b.i32(1)))
        });
    Some(Version { shape: Shape::Block(Some(threads)), suits: Expression::of_arguments(uses_all)? })
}

fn warp_teams(rewrite: &mut Rewrite) -> Option<Version> {
    let configuration = &rewrite.draft.configuration;
    let warps = u64::from(configuration.usual_team() / rewrite.target.warp_size);
    let team_bytes = rewrite.frame.bytes_at(Home::Shared, configuration.largest_team());
    let fits = warps > 1 && team_bytes * warps <= WARP_TEAMS_SHARED_BYTES;
    let preference = Marker::PreferSmallTeams.first_in(rewrite.draft.function).filter(|_| fits)?;
    let suits = Expression::of_arguments(preference.operand(0))?;
    let text = "each team is one warp, several to a block, when there are many short iterations";
    rewrite.made("OF113", preference, text);
    Some(Version { shape: Shape::Warp, suits })
}

impl Version {
    /// Makes the draft run `body`, which is erased, whenever the launch is as expected.
    pub fn put_first(&self, rewrite: &Rewrite, body: Function) {
        let function = rewrite.draft.function;
        let b = function.prologue();
        let as_expected = b.and(self.fits_launch(rewrite, &b), b.freeze(self.suits.build(&b)));
        body.set_calling_convention(0);
        let mut call = None;
        b.return_if(as_expected, |b| call = Some(b.call(body, &function.parameters())));
        assert!(call.is_some_and(Value::inline));
        body.erase();
    }

    fn fits_launch(&self, rewrite: &Rewrite, b: &Builder) -> Value {
        let (target, configuration) = (rewrite.target, &rewrite.draft.configuration);
        let (size, usual) = (target.block_size(b), b.i32(configuration.usual_team()));
        if self.shape != Shape::Warp {
            return b.eq(size, usual);
        }
        // One team runs its iterations in order, and a program that is limited to one may count on that.
        let fewest_blocks = if configuration.names_teams() { FEWEST_WARP_TEAMS } else { 2 };
        let whole_warps = b.and(b.ule(size, usual), b.is_zero(b.urem(size, b.i32(target.warp_size))));
        b.and(whole_warps, b.ule(b.i32(fewest_blocks), target.block_count(b)))
    }
}
