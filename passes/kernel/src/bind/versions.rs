//! A converted generic kernel gets a second version for the launch that it expects, in which a team is one
//! warp or else has a constant size. Any other launch takes the general version.

use crate::team::Rewrite;
use ompforge_llvm::{Builder, Expression, Function, Value};
use ompforge_openmp::Marker;
use ompforge_plan::plan::{Binding, Shape};

pub struct Version {
    pub shape: Shape,
    /// What the kernel's arguments must satisfy.
    suits: Expression,
}

impl Version {
    pub fn read(rewrite: &mut Rewrite, shape: Shape) -> Option<Version> {
        let function = rewrite.function;
        if let Shape::Block(Some(threads)) = shape {
            let uses_all =
                Marker::MostThreads.only_in(function).map_or(function.module().int(1).constant(1), |call| {
                    let b = Builder::before(call);
                    // Zero, which asks for all, wraps.
                    b.ule(b.i32(threads - 1), b.sub(call.operand(0), b.i32(1)))
                });
            return Some(Version { shape, suits: Expression::of_arguments(uses_all)? });
        }
        let preference = Marker::PreferSmallTeams.only_in(function)?;
        let suits = Expression::of_arguments(preference.operand(0))?;
        let text = "each team is one warp, several to a block, when there are many short iterations";
        rewrite.made("OF113", preference, text);
        Some(Version { shape, suits })
    }

    /// Makes the draft run `body`, which is erased, whenever the launch is as expected.
    pub fn put_first(&self, rewrite: &Rewrite, binding: &Binding, body: Function) {
        let b = rewrite.function.prologue();
        let as_expected = b.and(self.fits_launch(rewrite, binding, &b), b.freeze(self.suits.build(&b)));
        b.return_from(as_expected, body, &rewrite.function.parameters());
    }

    fn fits_launch(&self, rewrite: &Rewrite, binding: &Binding, b: &Builder) -> Value {
        let target = rewrite.target;
        let (size, usual) = (target.block_size(b), b.i32(binding.configuration.usual_team()));
        let Shape::Warp(_, fewest_blocks) = self.shape else { return b.eq(size, usual) };
        let whole_warps = b.and(b.ule(size, usual), b.is_zero(b.urem(size, b.i32(target.warp_size))));
        b.and(whole_warps, b.ule(b.i32(fewest_blocks), target.block_count(b)))
    }
}
